"""``load`` on damaged bytes: the file is refused, or it holds what was saved."""

import tempfile
from functools import cache
from pathlib import Path

import rlfast as rl
from rlfast._archive import fingerprint

SAVED = Path(__file__).parents[1] / "saved"
FILES = [SAVED / f"{name}-v1.rlfast" for name in ("evaluation", "log", "mdp", "solution")]


def seeds():
    return [path.read_bytes() for path in FILES]


@cache
def originals():
    return {fingerprint(rl.load(path)) for path in FILES}


def read(data):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "damaged.rlfast")).write_bytes(data)
        try:
            loaded = rl.load(path)
        except ValueError:
            return
    assert fingerprint(loaded) in originals()
