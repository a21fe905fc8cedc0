"""The time, the peak memory and the wait for Ctrl-C of a case. It needs Linux and glibc."""

import ctypes
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from bench.harness import best_time
from bench.surface.case import Case

_REPEAT_SECONDS = 0.02  # calls are repeated for this long, preparation included
_ONCE_SECONDS = 0.25  # a call that takes longer is not repeated
_SIGNAL_SECONDS = 0.01


class Measurement(NamedTuple):
    seconds: float
    peak_bytes: int
    wait_seconds: float | None  # the longest for Ctrl-C; None for another process


def status_bytes(field: str, status: str | None = None) -> int:
    """A figure from /proc/self/status, or from the text of another process's."""
    status = status or Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"^{field}:\s*(\d+) kB", status, re.MULTILINE)[-1])


@contextmanager
def signals_heard() -> Iterator[list[float]]:
    """The start and end of a block, and each time in between at which Ctrl-C would have acted."""
    times = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: times.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, _SIGNAL_SECONDS, _SIGNAL_SECONDS)
    try:
        yield times
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        times.append(time.perf_counter())


def measure(case: Case, n: int) -> Measurement:
    """The shortest of some calls, each on new inputs, and the memory and wait of the first."""
    call = case.prepare(n)
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")  # restarts VmHWM, the peak of resident memory
    before, modules = status_bytes("VmRSS"), len(sys.modules)
    with signals_heard() as times:
        seconds, result = best_time(call, repeats=1)
    if len(sys.modules) > modules:  # an import would fall on whichever case came first
        return measure(case, n)
    if isinstance(result, subprocess.CompletedProcess):
        peak, wait = status_bytes("VmHWM", result.stderr), None
    else:
        peak = max(status_bytes("VmHWM") - before, 0)
        wait = max(later - earlier for earlier, later in pairwise(times))
    del call, result

    deadline = time.perf_counter() + _REPEAT_SECONDS
    while seconds < _ONCE_SECONDS and time.perf_counter() < deadline:
        seconds = min(seconds, best_time(case.prepare(n), repeats=1).seconds)
    return Measurement(seconds, peak, wait)
