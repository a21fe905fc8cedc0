"""The verb ``sweep``."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._budget import Budget
from rlfast._fitting import table_shape
from rlfast._pairing import replaying
from rlfast._progress import Progress
from rlfast._types import PathLike
from rlfast.learning.experiments import checked_truth, experiment_of, problem_of
from rlfast.learning.parts import Plan, Records, run_part
from rlfast.learning.reinforced import require_q_tables
from rlfast.learning.run import DIVERGED
from rlfast.learning.study import Sweep
from rlfast.learning.workers import count_remote_workers, run_parts
from rlfast.mdp import MDP

_DEFAULT_BINS = {"episodes": 500, "steps": 100}


def sweep(
    problem: Any,
    learners: Any,
    *,
    runs: int,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    keep_q: bool = False,
    bins: int | None = None,
    truth: Any = None,
    greedy_value: bool = False,
    sampling: str = "episodes",
    checkpoint: PathLike | None = None,
    progress: bool | None = None,
) -> Sweep:
    """Run each learner many times, in vector lanes and across threads.

    Each run has the bits of ``train`` with its seed, however the work is divided. Inside
    ``joblib.parallel_config(...)`` the parts of the sweep go to that backend's workers.

    Args:
        problem: What to learn.
        learners: A learner, or a sequence of them such as ``grid`` makes.
        runs: The number of runs of each learner.
        episodes: Each run's budget in episodes.
        steps: Each run's budget in steps.
        seed: The seed from which the runs' seeds follow. None draws one, and records it.
        threads: By default every core, or one for each of joblib's workers.
        keep_q: Whether to keep each run's final table.
        bins: The points on each curve: by default up to 500 for episodes and 100 for steps.
        truth: Record the largest error against this table, as in ``train``.
        greedy_value: Record the exact start value of the greedy policy, on an MDP.
        sampling: As in ``train``.
        checkpoint: A folder for finished parts, from which the same call carries on later.
        progress: As in ``train``.

    Raises:
        Interrupted: On Ctrl-C. Its ``partial`` is the sweep so far, with NaN for what is missing.
    """
    budget = Budget.of(episodes, steps, least=1)
    greedy_value, keep_q = (
        _checks.flag("greedy_value", greedy_value),
        _checks.flag("keep_q", keep_q),
    )
    are_many = isinstance(learners, Iterable) and not isinstance(learners, str | Mapping)
    learners = tuple(learners) if are_many else (learners,)
    if not learners:
        raise ValueError("a sweep needs at least one learner")
    problem, sampling = replaying(problem_of(problem, learners), learners, sampling)
    for learner in learners:
        experiment_of(problem, learner, budget, sampling)
    if greedy_value and (not isinstance(problem, MDP) or any(one.predicts for one in learners)):
        raise ValueError("greedy_value needs an MDP, and learners that seek the best policy")
    if keep_q:
        require_q_tables(learners, "keep_q")
    if (keep_q or truth is not None) and len({one.predicts for one in learners}) > 1:
        raise ValueError("keep_q and truth need learners that all predict V, or all learn Q")
    bins = _DEFAULT_BINS[budget.unit] if bins is None else _checks.integer("bins", bins, 1)
    plan = Plan(
        problem,
        learners,
        _checks.integer("runs", runs, 1),
        *budget,
        min(bins, budget.amount),
        _checks.seed(seed),
        sampling,
        None if truth is None else checked_truth(truth, problem, learners),
        greedy_value,
        table_shape(problem, learners[0]) if keep_q else (0,),
    )
    threads = None if threads is None else _checks.threads(threads)

    with Progress(plan.n_jobs * budget.amount, budget.unit, show=progress) as watch:
        if checkpoint is None and not count_remote_workers():
            records = run_part(plan, np.arange(plan.n_jobs), _checks.threads(threads), watch)
        else:
            plan, records = _in_parts(plan, threads, checkpoint, seed is None, watch)
    study = watch.deliver(Sweep(plan, records))
    _report_divergence(study)
    return study


def _in_parts(
    plan: Plan, threads: int | None, folder: PathLike | None, is_seed_free: bool, watch: Progress
) -> tuple[Plan, Records]:
    from rlfast.learning.checkpoint import Checkpoint

    records, checkpoint = Records.blank(plan, np.arange(plan.n_jobs)), None
    if folder is not None:
        checkpoint = Checkpoint(folder, plan, is_seed_free=is_seed_free)
        checkpoint.restore(records)
        plan = checkpoint.plan
    watch.bank(int(np.count_nonzero(records.steps)) * plan.amount)
    try:
        for part in run_parts(plan, np.flatnonzero(records.steps == 0), threads, watch):
            records.absorb(part)
            if checkpoint is not None and part.steps.all():
                checkpoint.keep(part)
    except KeyboardInterrupt as interrupt:
        watch.error = interrupt
    return plan, records


def _report_divergence(study: Sweep) -> None:
    """A warning and not an error, since a grid is meant to include settings that fail."""
    failed = np.flatnonzero(study.has_diverged.any(axis=1))
    if len(failed):
        warnings.warn(
            f"{study.has_diverged.sum():,} runs diverged, the first with "
            f"{study.learners[failed[0]]!r}: {DIVERGED}. See has_diverged",
            RuntimeWarning,
            stacklevel=3,
        )
