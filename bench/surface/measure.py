"""The time and the peak memory of a case. It needs Linux and glibc."""

import ctypes
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from bench.harness import best_time
from bench.surface.case import Case

_REPEAT_SECONDS = 0.03  # calls are repeated for this long, preparation included
_ONCE_SECONDS = 0.5  # a call that takes longer is not repeated


class Measurement(NamedTuple):
    seconds: float
    peak_bytes: int


def status_bytes(field: str, status: str | None = None) -> int:
    """A figure from /proc/self/status, or from the text of another process's."""
    status = status or Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"^{field}:\s*(\d+) kB", status, re.MULTILINE)[-1])


def measure(case: Case, n: int) -> Measurement:
    """The shortest of some calls, each on new inputs, and the memory that the first one added."""
    call = case.prepare(n)
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")  # restarts VmHWM, the peak of resident memory
    before, modules = status_bytes("VmRSS"), len(sys.modules)
    seconds, result = best_time(call, repeats=1)
    if len(sys.modules) > modules:  # an import would fall on whichever case came first
        return measure(case, n)
    if isinstance(result, subprocess.CompletedProcess):
        peak = status_bytes("VmHWM", result.stderr)
    else:
        peak = max(status_bytes("VmHWM") - before, 0)
    del call, result

    deadline = time.perf_counter() + _REPEAT_SECONDS
    while seconds < _ONCE_SECONDS and time.perf_counter() < deadline:
        seconds = min(seconds, best_time(case.prepare(n), repeats=1).seconds)
    return Measurement(seconds, peak)
