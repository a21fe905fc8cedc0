import io
import json
import os
import pickle
import signal
import subprocess
import sys
import zipfile
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import rlfast as rl
from rlfast._archive import KINDS, Saveable, fingerprint

SAVED = Path(__file__).parents[1] / "saved"


def model(labels=("a", "b")):
    here, there = labels
    return rl.MDP.from_outcomes(
        [here] * 2, [1, 1], [here, there], [0.3, 0.7], [1, -2], reward_std=0.5, time_limit=4
    )


def rewrite(path, change=lambda members: None, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.fixture
def path(tmp_path):
    model().save(tmp_path / "model.rlfast")
    return tmp_path / "model.rlfast"


@pytest.mark.parametrize(
    "labels",
    [
        (0, 1),
        (3, 10**12),
        (1, 10**30),
        ("007", "é\ud800"),
        ((0, "a"), (1, "b")),
        ((), ((1, 2), 3)),
        (None, True),
        (0.5, np.inf),
        (b"\xff", frozenset([1, 2])),
    ],
)
def test_a_model_returns_with_the_same_bits_and_labels(path, labels):
    mdp = model(labels)
    mdp.save(path)
    loaded = rl.load(path)
    assert (repr(loaded), repr(loaded.states)) == (repr(mdp), repr(mdp.states))
    for own, found in zip(mdp.dynamics, loaded.dynamics, strict=True):
        assert (own.dtype, own.tobytes()) == (found.dtype, found.tobytes())


def test_files_of_version_1_open():
    mdp, log = rl.load(SAVED / "mdp-v1.rlfast"), rl.load(SAVED / "log-v1.rlfast")
    assert mdp.outcomes((0, 1), "right") == [(0.75, (0, 2), 10, True), (0.25, (0, 0), -0.1, False)]
    assert (mdp.grid, mdp.time_limit) == (("S.G",), 5)
    assert log.to_mdp().outcomes(10, "go") == [(1, 20, 1.5, False)]
    assert pickle.loads(pickle.dumps(log)).summary() == log.summary()


def test_every_kind_can_be_found():
    for place in KINDS.values():
        kind = resolve_name(place)
        assert issubclass(kind, Saveable)
        assert f"{kind.__module__}:{kind.__qualname__}" == place


def test_any_cut_or_changed_byte_is_refused_or_harmless(path):
    whole = path.read_bytes()
    for place in range(0, len(whole), 29):
        path.write_bytes(whole[:place])
        with pytest.raises(ValueError, match=r"cut short|not a file that rlfast saved"):
            rl.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            loaded = rl.load(path)
        except ValueError:
            continue
        assert loaded.outcomes("a", 1) == model().outcomes("a", 1)


def test_foreign_files(path):
    arrays = io.BytesIO()
    np.savez(arrays, q=np.zeros(3))
    for content in pickle.dumps(model()), arrays.getvalue(), b"state,action\n":
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a file that rlfast saved"):
            rl.load(path)


def in_document(old, new):
    def change(members):
        assert old in members["rlfast.json"]
        members["rlfast.json"] = members["rlfast.json"].replace(old, new)

    return change


def with_array(name, array):
    def change(members):
        number = json.loads(members["rlfast.json"])["content"]["MDP"]["dynamics"]["dict"]
        np.save(content := io.BytesIO(), array)
        members[f"{dict(zip(*number, strict=True))[name]['array']}.npy"] = content.getvalue()

    return change


def with_huge_shape(members):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(content := io.BytesIO(), header)
    members["1.npy"] = content.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (in_document(b'"version":1', b'"version":2'), "format 2, from a newer rlfast"),
        (in_document(b'"MDP"', b'"os:system"'), "only a newer rlfast knows"),
        (in_document(b'{"tuple":["a","b"]}', b"1000000000000"), "number of labels"),
        (in_document(b'["a","b"]', b'["a","a"]'), "occurs twice"),
        (in_document(b'["a","b"]', b"[" * 10**5), "damaged"),
        (with_array("next_state", np.int32([0, 2])), "do not agree"),
        (with_array("probability", np.ones(2)), "do not agree"),
        (with_array("terminated", np.zeros(2, bool)), "do not agree"),
        (with_array("reward", np.array([None, print])), "damaged"),
        (with_array("action", np.int64([0])), "not an array of int32"),
        (with_huge_shape, "does not hold an array of shape"),
    ],
)
def test_a_forged_file_is_refused(path, change, message):
    rewrite(path, change)
    with pytest.raises(ValueError, match=message):
        rl.load(path)


def test_nothing_is_unpacked(path):
    rewrite(path, compression=zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="unpacks to more than its size"):
        rl.load(path)


def test_a_refused_save_leaves_the_old_file_whole(path):
    before = path.read_bytes()
    with pytest.raises(TypeError, match="cannot save a object"):
        model((object(), 1)).save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.parametrize("room", [0, 100, 5000])
def test_a_full_disk_leaves_the_old_file_whole(path, room):
    resource = pytest.importorskip("resource")
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    larger = rl.envs.cliff_walking()
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match=r"too large.*model\.rlfast'"):
            larger.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.unsanitized
@pytest.mark.skipif(os.name != "posix", reason="needs a signal at the size limit")
def test_a_kill_during_a_save_leaves_the_old_file_whole(path):
    killed_after_5000_bytes = """if True:
        import resource, signal, sys, rlfast
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        rlfast.envs.cliff_walking().save(sys.argv[1])"""
    before = path.read_bytes()
    child = subprocess.run([sys.executable, "-B", "-c", killed_after_5000_bytes, path], check=False)
    (draft,) = path.parent.glob("*.part")
    assert (child.returncode, draft.stat().st_size) == (-signal.SIGXFSZ, 5000)
    assert path.read_bytes() == before


def test_equal_sets_are_saved_alike():
    one, other = frozenset([0, 8]), frozenset([8, 0])
    assert list(one) != list(other)
    assert fingerprint(model((one, 1))) == fingerprint(model((other, 1)))


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_links_and_permissions(path):
    path.chmod(0o600)
    (link := path.with_name("link")).symlink_to(path)
    model((1, 2)).save(link)
    assert (rl.load(path).states, path.stat().st_mode & 0o777) == ([1, 2], 0o600)
