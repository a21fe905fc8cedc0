"""Choosing a method by a model's shape, and changing it by the pace of its progress."""

import math
from collections.abc import Iterator

import numpy as np

from rlfast._types import Floats
from rlfast.planning._linear import ChainSolver, krylov_iterates
from rlfast.planning._methods import (
    Step,
    contraction,
    evaluated,
    first_policy,
    gauss_seidel,
    modified_policy_iteration,
    policy_iteration,
    value_iteration,
)
from rlfast.planning._problem import Problem, back_up

_HEAD_START = 16  # backups before a small model's first policy


def _is_small(problem: Problem) -> bool:
    return problem.n_states <= 128 and problem.n_outcomes <= 8192


def _spread(problem: Problem) -> int:
    """How many states lie near each one, at the least, in a model that mixes fast."""
    return min(4096, problem.n_states // 2)


def mixes_fast(problem: Problem) -> bool:
    """Whether a few steps reach so many states that sweeps are likely to beat elimination."""
    return not _is_small(problem) and problem.neighbourhood(_spread(problem)) == _spread(problem)


def automatic(
    problem: Problem, v0: Floats | None, goal: float, linear: ChainSolver
) -> Iterator[Step]:
    """The method that suits the model's shape."""
    if _is_small(problem):
        if v0 is None and contraction(problem) < 1 and not problem.has_goal():
            # Some sweeps in one call cost less than the improvements that they save.
            rows, _, _ = problem.induct(np.zeros(problem.n_states), _HEAD_START, math.inf)
            v0 = np.append(rows[0], 0)
        yield from policy_iteration(problem, v0, goal, linear)
        return
    spread = _spread(problem)
    near = problem.neighbourhood(spread)
    if near < min(spread, 64) and problem.gamma > 0.9:  # like a queue, whose chains are banded
        choice = first_policy(problem, v0)
        if found := linear.eliminate(problem.follow(choice)):
            yield from policy_iteration(
                problem, v0, goal, linear, choice, found[0], looks_ahead=True
            )
            return
    method = gauss_seidel if near < spread and problem.has_goal() else modified_policy_iteration
    yield from _sweeps_then_algebra(problem, method(problem, v0, goal, linear), goal, linear)


def _sweeps_then_algebra(
    problem: Problem, sweeps: Iterator[Step], goal: float, linear: ChainSolver
) -> Iterator[Step]:
    """The sweeps, until their pace shows that linear algebra is cheaper."""
    sweep, is_chain = problem.backup_cost, np.diff(problem.first_pair).max() == 1
    rounds, patience = (2, 40) if is_chain else (6, 128)  # of policy iteration, and in sweeps
    least_cost = rounds * (sweep + 20 * problem.chain_cost)  # before elimination's arithmetic
    pace = Pace(least_cost / 6, goal)
    # The budget that elimination last refused. On a huge model, even a trial takes much memory.
    refused = 0.0 if problem.n_states < 2**20 else math.inf
    for step in sweeps:
        yield step
        if (remaining := pace.remaining(step)) > 2 * least_cost:
            budget = min(remaining / 2 - least_cost, 16 * step.work) / rounds
            is_hopeless = step.work > patience * sweep and remaining > 16 * patience * sweep
            if not is_hopeless and budget < 4 * refused:
                continue
            v = step.values()
            choice = first_policy(problem, v)
            found = None if is_hopeless else linear.eliminate(problem.follow(choice), budget)
            if is_hopeless or found:
                break
            refused = budget
    del step, sweeps  # they hold the method's copy of the problem
    if is_chain and not found:
        for near_v in krylov_iterates(problem, v, goal):
            yield evaluated(problem, near_v, back_up(problem, near_v), choice)
    linear.budget = 2 * budget
    known = found[0] if found else None
    yield from policy_iteration(problem, v, goal, linear, choice, known, looks_ahead=True)


class Pace:
    """Forecasts the work that a method still needs, each time that its work has doubled."""

    def __init__(self, first_look: float, goal: float) -> None:
        self._goal = goal
        self._next_look = first_look
        self._last: tuple[float, float] | None = None

    def remaining(self, step: Step) -> float:
        """The forecast, or 0 between looks."""
        if step.work < self._next_look:
            return 0
        last, self._last = self._last, (step.work, step.residual)
        self._next_look = 2 * step.work
        if last is None or step.residual <= 0:
            return 0
        if step.residual >= last[1]:
            return math.inf
        rate = math.log(last[1] / step.residual) / (step.work - last[0])
        # The goal is a guess where there is no discount, so some way is always left to go.
        return math.log(max(step.residual / self._goal, 100)) / rate


METHODS = {
    "auto": automatic,
    "value_iteration": value_iteration,
    "gauss_seidel": gauss_seidel,
    "policy_iteration": policy_iteration,
    "modified_policy_iteration": modified_policy_iteration,
}
