"""A part of a sweep: some of its runs, done in one call of the kernel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, Self

import numpy as np

from rlfast import _checks, _core
from rlfast._archive import Saveable, saved_array
from rlfast._budget import Budget
from rlfast._pairing import SAMPLINGS, require_learner
from rlfast._progress import Progress
from rlfast._types import Flags, Floats, Integers
from rlfast.learning.defaults import rates_in_use, with_rates
from rlfast.learning.experiments import experiment_of, require_problem
from rlfast.planning import UnboundedError, evaluate

MAX_RECORDED = 2**31  # numbers in all of a sweep's arrays: 16 GiB


@dataclass(frozen=True, eq=False)
class Plan(Saveable):
    """All that determines a sweep. Its jobs are numbered ``learner * runs + run``."""

    problem: Any
    learners: tuple[Any, ...]
    runs: int
    unit: str
    amount: int
    bins: int
    seed: int
    sampling: str
    truth: Floats | None
    greedy_value: bool
    q_shape: tuple[int, ...]  # of each table to keep, or (0,)

    def __post_init__(self) -> None:
        numbers = self.n_jobs * (8 + sum(self.columns()) + math.prod(self.q_shape))
        if numbers > MAX_RECORDED:
            raise ValueError(
                f"the sweep would record {numbers:,} numbers, past the limit of {MAX_RECORDED:,}; "
                "ask for fewer runs or bins, or leave out keep_q"
            )

    @property
    def budget(self) -> Budget:
        return Budget(self.unit, self.amount)

    @property
    def n_jobs(self) -> int:
        return len(self.learners) * self.runs

    def columns(self) -> list[int]:
        """The bins of returns, lengths, errors and values; 0 for a metric that is not wanted."""
        return [self.bins * wanted for wanted in (1, 1, self.truth is not None, self.greedy_value)]

    def edges(self) -> Integers:
        """The episodes or steps done at the end of each bin."""
        whole, rest = divmod(self.amount, self.bins)
        count = np.arange(1, self.bins + 1)
        return count * whole + count * rest // self.bins

    def seeds(self) -> Any:
        """Each run's seed. The learners share them, which sharpens comparisons."""
        return np.random.SeedSequence(self.seed).generate_state(self.runs, np.uint64)

    def experiments(self, indices: Sequence[int]) -> list[_core.learn.Experiment]:
        return [
            experiment_of(self.problem, self.learners[index], self.budget, self.sampling)
            for index in indices
        ]

    def _to_record(self) -> dict[str, Any]:
        rates = [rates_in_use(self.problem, one, self.sampling) for one in self.learners]
        return super()._to_record() | {"rates": rates}

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        problem, learners = require_problem(record["problem"]), record["learners"]
        sampling = _checks.one_of("sampling", record["sampling"], SAMPLINGS)
        budget = Budget.named(record["unit"], record["amount"])
        _checks.integer("bins", record["bins"], 1, budget.amount)
        _checks.integer("runs", record["runs"], 1)
        _checks.integer("seed", record["seed"], 0, _checks.MAX_SEED)
        for learner in learners:
            require_learner(learner)
        rates = zip(learners, record.pop("rates", [None] * len(learners)), strict=True)
        record["learners"] = tuple(with_rates(problem, one, sampling, rate) for one, rate in rates)
        return cls(**record)


@dataclass(frozen=True, eq=False)
class Records(Saveable):
    """What some jobs recorded, a row each. A metric that was not asked for has no columns."""

    jobs: Integers
    returns: Floats
    lengths: Floats
    errors: Floats
    values: Floats
    q: Floats
    steps: Integers  # 0 until the job is complete
    has_diverged: Flags

    @classmethod
    def blank(cls, plan: Plan, jobs: Integers) -> Records:
        returns, lengths, errors, values = (
            np.full((len(jobs), bins), np.nan) for bins in plan.columns()
        )
        q = np.full((len(jobs), *plan.q_shape), np.nan)
        steps, has_diverged = np.zeros(len(jobs), np.int64), np.zeros(len(jobs), bool)
        return cls(jobs, returns, lengths, errors, values, q, steps, has_diverged)

    def require_fit(self, plan: Plan, n_jobs: int) -> None:
        """Raise an error unless these loaded records are what so many of the plan's jobs make."""
        model = Records.blank(plan, np.empty(0, np.int64))
        for field in fields(self):
            wanted = getattr(model, field.name)
            shape = n_jobs, *wanted.shape[1:]
            saved_array(field.name, getattr(self, field.name), wanted.dtype, shape)

    def absorb(self, part: Records) -> None:
        """Copy a part into the records of all the jobs."""
        for field in fields(self):
            getattr(self, field.name)[part.jobs] = getattr(part, field.name)


def run_part(plan: Plan, jobs: Integers, threads: int, watch: Progress) -> Records:
    """Run some jobs in this process. If ``watch`` stops them, the unfinished ones stay blank."""
    records = Records.blank(plan, jobs)
    indices, experiment_of_job = np.unique(jobs // plan.runs, return_inverse=True)

    # Runs soon settle on a few policies, so most are already known.
    @lru_cache(
        maxsize=max(2**23 // getattr(plan.problem, "n_states", 1), 1) if plan.greedy_value else 0
    )
    def start_value(gamma: float, policy: bytes) -> float:
        return _greedy_value(plan.problem, np.frombuffer(policy, np.int64), gamma)

    try:
        _core.learn.sweep(
            plan.experiments(indices.tolist()),
            experiment_of_job,
            plan.seeds()[jobs % plan.runs],
            plan.unit == "steps",
            plan.edges().astype(np.uint64),
            np.empty(0) if plan.truth is None else plan.truth,
            lambda index, policy: start_value(plan.learners[indices[index]].gamma, policy),
            records.returns,
            records.lengths,
            records.errors,
            records.values,
            records.q,
            records.steps,
            records.has_diverged,
            1 if getattr(plan.problem, "is_live", False) else threads,  # which the GIL allows
            watch,
        )
    except KeyboardInterrupt as interrupt:  # in Python code that the kernel called
        watch.error = interrupt
    return records


def _greedy_value(mdp: Any, policy: Integers, gamma: float) -> float:
    try:
        return evaluate(mdp, policy, gamma=gamma).start_value
    except UnboundedError as error:  # at gamma=1 an early policy often walks in circles
        return math.nan if error.partial is None else float(error.partial.start_value)
