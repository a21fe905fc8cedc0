"""Where a sweep's parts run: on this process's threads, or through joblib's active backend."""

import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._progress import Progress
from rlfast._types import Integers
from rlfast.learning.parts import Plan, Records, run_part

_JOBS_PER_THREAD = 32  # as many as one thread's vector lanes hold


def count_remote_workers() -> int:
    """The workers of the joblib backend that the user has switched on, or 0 if there is none."""
    joblib: Any = sys.modules.get("joblib")
    if joblib is None:
        return 0
    backend, _ = joblib.parallel.get_active_backend()
    workers: int = joblib.effective_n_jobs(None)
    is_cluster = hasattr(backend, "client")  # which is worth using even with one worker so far
    return max(workers, 1) if workers > 1 or is_cluster else 0


def run_parts(
    plan: Plan, jobs: Integers, threads: int | None, watch: Progress
) -> Iterator[Records]:
    """Run the jobs in parts, and yield each as it ends. Only an interrupted one is incomplete."""
    workers = count_remote_workers()
    if workers:
        yield from _through_joblib(plan, _split(jobs, workers, threads or 1), threads or 1, watch)
        return
    threads = _checks.threads(threads)
    for part in _split(jobs, 1, threads):
        yield run_part(plan, part, threads, watch)
        if watch.error is not None:
            return
        watch.bank(len(part) * plan.amount)


def _split(jobs: Integers, workers: int, threads: int) -> list[Integers]:
    """Parts that fill the lanes if they can, and are many enough that losing one costs little."""
    full = _JOBS_PER_THREAD * threads
    size = max(math.ceil(len(jobs) / max(2 * workers, 4)), threads)
    if size > full:
        size = full * math.ceil(len(jobs) / (full * 32 * workers))
    return np.split(jobs, range(size, len(jobs), size)) if len(jobs) else []


def _through_joblib(
    plan: Plan, parts: list[Integers], threads: int, watch: Progress
) -> Iterator[Records]:
    import joblib

    backend, _ = joblib.parallel.get_active_backend()
    streams = backend.supports_return_generator
    parallel = joblib.Parallel(batch_size=1, return_as="generator_unordered" if streams else "list")
    for part in parallel(joblib.delayed(_run_quietly)(plan, jobs, threads) for jobs in parts):
        yield part
        watch.bank(len(part.jobs) * plan.amount)


def _run_quietly(plan: Plan, jobs: Integers, threads: int) -> Records:
    with Progress(None, plan.unit, show=False) as watch:
        return watch.deliver(run_part(plan, jobs, threads, watch))
