"""The average reward per step. An episode that has ended earns 0 from then on."""

from collections.abc import Iterator

import numpy as np

from rlfast._types import Floats, Integers
from rlfast.planning._converge import Answer
from rlfast.planning._linear import gain_and_bias
from rlfast.planning._methods import TIE_SHARE, Pace, Step
from rlfast.planning._problem import (
    NO_PAIR,
    Backup,
    Problem,
    back_up,
    ending_chances,
    expectations,
    is_live,
    pair_states,
)

# Each sweep moves the values only this share of the way, so that periodic chains settle too.
_DAMPING = 0.8


class Average:
    """For any h, the optimal gain of every state lies within the range of Th − h (Odoni)."""

    def __init__(self, problem: Problem, target: float) -> None:
        self._problem = problem
        self._live = is_live(problem)
        self._ending = ending_chances(problem) if problem.least_mass < 1 else None
        self.goal = max(target / 2, 1e-300)
        self.floor = TIE_SHARE * self.goal

    def steps(self, method: str, v0: Floats | None) -> Iterator[Step]:
        """The iterates of a method."""
        h = np.zeros(self._problem.n_states) if v0 is None else v0
        if method == "policy_iteration":
            return self._policy_iteration(h)
        return self._automatic(h) if method == "auto" else self._relative_iteration(h, method)

    def certify(self, step: Step) -> Answer:
        """The middle of the range, and the step's relative values."""
        problem, h = self._problem, step.values()
        backup = step.backup or back_up(problem, h, self.floor)
        low, high = self._gain_range(backup)
        error = (high - low) / 2 + 2 * problem.rounding * backup.size + problem.reward_noise
        if step.gains is not None and np.ptp(step.gains[self._live]) > 4 * self.goal:
            assert step.choice is not None
            return Answer(h, step.choice, error, gain=step.gains)
        return Answer(h, backup.choice, error, self.floor, gain=(low + high) / 2)

    def _gain_range(self, backup: Backup) -> tuple[float, float]:
        if self._ending is None:
            return backup.low, backup.high
        can_end = self._ending[backup.choice[self._live]].any()
        return min(backup.low, 0) if can_end else backup.low, max(backup.high, 0)

    def _step(self, method: str, h: Floats, work: float = 0) -> tuple[Step, Backup]:
        backup = back_up(self._problem, h, self.floor)
        low, high = self._gain_range(backup)
        return Step(method, h.view, (high - low) / 2, backup.size, work, backup), backup

    def _damped(self, h: Floats, backup: Backup) -> Floats:
        moved = h + _DAMPING * (backup.v - h)
        return moved - moved[0] * self._live if self._ending is None else moved

    def _relative_iteration(self, h: Floats, method: str) -> Iterator[Step]:
        problem, work = self._problem, 0.0
        most_sweeps = 0 if method == "value_iteration" else 16
        while True:
            work += problem.n_outcomes
            step, backup = self._step(method, h, work)
            yield step
            h = self._damped(h, backup)
            if most_sweeps:
                chain = problem.follow(backup.choice)
            for _ in range(most_sweeps):
                backup = back_up(chain, h)
                h = self._damped(h, backup)
                work += chain.n_outcomes
                if backup.high - backup.low < 0.05 * step.residual:
                    break

    def _automatic(self, h: Floats) -> Iterator[Step]:
        sweep = self._problem.n_outcomes
        pace = Pace(8 * sweep, self.goal)
        for step in self._relative_iteration(h, "modified_policy_iteration"):
            yield step
            if pace.remaining(step) > 1000 * sweep:
                break
        yield from self._policy_iteration(step.values())

    def _policy_iteration(self, h: Floats) -> Iterator[Step]:
        """Howard's method for any number of closed classes: the gain first, then the bias."""
        problem = self._problem
        choice = back_up(problem, h, 0).choice
        seen = set()  # rounding could otherwise lead round a circle of equal policies
        while (key := hash(choice.tobytes())) not in seen:
            seen.add(key)
            gains, bias = gain_and_bias(problem.follow(choice))
            step, _ = self._step("policy_iteration", self._lifted(bias, gains))
            yield step._replace(choice=choice, gains=gains)
            choice = self._improved(choice, gains, bias)

    def _improved(self, choice: Integers, gains: Floats, bias: Floats) -> Integers:
        problem = self._problem
        margin = 1e-12 * np.abs(problem.reward[choice[choice != NO_PAIR]]).max(initial=0)
        rise = expectations(problem, gains) - gains[pair_states(problem)]
        by_gain = back_up(problem.with_rewards(rise), np.zeros(problem.n_states), 0)
        if by_gain.high > margin:
            return np.where(by_gain.v > margin, by_gain.choice, choice)
        keeping_gain = problem.with_rewards(np.where(rise >= -margin, problem.reward, -np.inf))
        by_bias = back_up(keeping_gain, bias, 0)
        noise = margin + 4 * problem.rounding * np.abs(bias)
        return np.where(by_bias.v - gains - bias > noise, by_bias.choice, choice)

    def _lifted(self, bias: Floats, gains: Floats) -> Floats:
        """Where going on always gains, the bias raised until no pair that can end is greedy."""
        if self._ending is None or gains[self._live].min() <= self.floor:
            return bias
        problem, ends = self._problem, self._ending > 0
        advantage = problem.pair_values(bias) - bias[pair_states(problem)]
        lifted: Floats = bias + self._live * np.max(advantage[ends] / self._ending[ends], initial=0)
        return lifted
