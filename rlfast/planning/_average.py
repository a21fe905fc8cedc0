"""The average reward per step. An episode that has ended earns 0 from then on."""

import math
from collections.abc import Iterator

import numpy as np

from rlfast._core.plan import Greedy
from rlfast._types import Floats
from rlfast.planning._automatic import METHODS, Pace
from rlfast.planning._converge import Answer
from rlfast.planning._linear import ChainSolver
from rlfast.planning._methods import TIE_SHARE, Step
from rlfast.planning._problem import (
    Backup,
    Problem,
    Sweep,
    back_up,
    ending_chances,
    is_live,
)

# Each sweep moves the values only this share of the way, so that periodic chains settle too.
_DAMPING = 0.8
# The range has stalled if it keeps this share of its width over this many sweeps.
_STALL_SHARE, _STALL_SWEEPS = 0.999, 500
# Values of 1 − γ for the discounted problems that stand in where sweeps are slow.
_WIDEST_GAP, _GAP_FOR_GAINS, _NARROWEST_GAP = 2.0**-16, 2.0**-28, 2.0**-40


class Average:
    """For any h, the optimal gain of every state lies within the range of Th − h (Odoni)."""

    def __init__(self, problem: Problem, target: float, linear: ChainSolver) -> None:
        self._problem, self._linear = problem, linear
        self._live = is_live(problem)
        self._ending = ending_chances(problem) if problem.least_mass < 1 else None
        self.goal = max(target / 2, 1e-300)
        self.floor = TIE_SHARE * self.goal

    def steps(self, method: str, v0: Floats | None) -> Iterator[Step]:
        """The iterates of a method."""
        h = np.zeros(self._problem.n_states) if v0 is None else v0
        if method == "policy_iteration":
            return self._by_discounting(h, method)
        return self._automatic(h) if method == "auto" else self._by_sweeps(h, method)

    def certify(self, step: Step) -> Answer:
        """The middle of the range, and the step's relative values."""
        problem, backup = self._problem, step.backup
        assert backup is not None
        low, high = self._gain_range(backup)
        error = (high - low) / 2 + 2 * problem.rounding * backup.size + problem.reward_noise
        gain = (low + high) / 2 if step.gains is None else step.gains
        return Answer(step.values(), backup.choice, error, self.floor, gain)

    def _can_end(self, backup: Backup) -> bool:
        return self._ending is not None and bool(self._ending[backup.choice[self._live]].any())

    def _gain_range(self, backup: Backup) -> tuple[float, float]:
        low = min(backup.low, 0) if self._can_end(backup) else backup.low
        return low, backup.high if self._ending is None else max(backup.high, 0)

    def _step(self, method: str, h: Floats, backup: Backup, work: float = 0) -> Step:
        low, high = self._gain_range(backup)
        return Step(method, h.view, (high - low) / 2, backup.size, work, backup)

    def _relative(self, h: Floats) -> Floats:
        """With the first state at 0, unless the end of an episode already fixes the level."""
        return h - h[0] * self._live if self._ending is None else h

    def _relative_iteration(self, h: Floats, method: str) -> Iterator[Step]:
        greedy, work = Greedy(self._problem), 0.0
        while True:
            backup = Backup(*greedy.backup(h, self.floor))
            work += self._problem.backup_cost
            yield (step := self._step(method, h, backup, work))
            h = h + _DAMPING * (backup.v - h)
            for _ in range(0 if method == "value_iteration" else 16):
                swept = Sweep(*greedy.sweep(h))
                h = h + _DAMPING * (swept.v - h)
                work += self._problem.chain_cost
                if swept.high - swept.low < 0.05 * step.residual:
                    break
            h = self._relative(h)

    def _by_sweeps(self, h: Floats, method: str) -> Iterator[Step]:
        """Sweeps never close the range where gains differ, so once it stalls that is checked."""
        steps, earlier = self._relative_iteration(h, method), math.inf
        for count, step in enumerate(steps):
            yield step
            if count % _STALL_SWEEPS == 0:
                if step.residual > _STALL_SHARE * earlier:
                    break
                earlier = step.residual
        for exact in self._by_discounting(h, "policy_iteration"):
            if exact.residual <= self.goal:
                break
            if exact.gains is not None:
                yield exact
                return
        yield from steps

    def _automatic(self, h: Floats) -> Iterator[Step]:
        sweep = self._problem.backup_cost
        pace = Pace(8 * sweep, self.goal)
        for step in self._relative_iteration(h, "modified_policy_iteration"):
            yield step
            if pace.remaining(step) > 1000 * sweep:
                break
        yield from self._by_discounting(h, "auto")

    def _by_discounting(self, h: Floats, method: str) -> Iterator[Step]:
        """Corrects h by the values u of a barely discounted problem whose rewards are its
        advantages. Th − h then becomes (1 − γ) u, whose range shrinks by about 1 − γ times the time
        to mix. Unlike the undiscounted equations, these are never singular.
        """
        problem, gap = self._problem, _WIDEST_GAP
        backup = back_up(problem, h, self.floor)
        yield (step := self._step("policy_iteration", h, backup))
        while True:
            shaped = problem.shaped(h)
            gain = self._gain_to_remove(backup)
            centred = shaped.with_rewards(shaped.reward - gain).with_gamma(1 - gap)
            inner = self._discounted(centred, method, max(1e-6 * step.residual, self.floor))
            method = inner.method if inner.method == "policy_iteration" else method
            moved = self._relative(h + (1 - gap) * inner.values())
            backup = back_up(problem, moved, self.floor)
            new = self._step(inner.method, moved, backup)
            if gap == _NARROWEST_GAP and not new.residual < step.residual / 2:
                break
            h, gap = moved, max(gap * 2**-12, _NARROWEST_GAP)
            yield (step := new)

        # The range will not close, so states differ in their gain.
        discounted = problem.with_gamma(1 - _GAP_FOR_GAINS)
        v = self._discounted(discounted, "policy_iteration", 0).values()
        gains = _GAP_FOR_GAINS * v
        if np.ptp(gains[self._live]) > 2 * self.goal:
            yield self._step(step.method, v, back_up(problem, v, 0))._replace(gains=gains)

    def _gain_to_remove(self, backup: Backup) -> float:
        """Taking the gain out keeps u small, but would change the worth of ending an episode."""
        if self._ending is None:
            return backup.high  # an absorbing goal is then worth 0, as Gauss-Seidel's start assumes
        goes_on = backup.low > self.goal and not self._can_end(backup)
        return (backup.low + backup.high) / 2 if goes_on else 0

    def _discounted(self, problem: Problem, method: str, goal: float) -> Step:
        for step in METHODS[method](problem, None, goal, self._linear):
            if step.residual <= goal:
                break
        return step
