"""Under a cap on memory a call raises MemoryError, or else gives its usual result."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hard_use.catalogue import chosen
from hard_use.heavy import HEAVY

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="it needs RLIMIT_AS and /proc"),
    pytest.mark.unsanitized,  # a sanitizer's allocator ends the process at the cap
]


def test_every_cap_gives_memory_error_or_the_result():
    sized = chosen([], thorough=lambda case: case.size.unit and not case.is_slow)
    paths = [str(Path(__file__).parents[1]), *sys.path]
    capped = subprocess.run(
        [sys.executable, "-m", "hard_use.capped", *(case.name for case in HEAVY + sized)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        capture_output=True,
        text=True,
    )
    assert (capped.stdout, capped.returncode) == ("", 0), capped.stderr
