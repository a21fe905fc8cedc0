"""The total reward with no discount, or too little of one to bound the error.

Loops that pay nothing are first merged into single states that may stop. What is left is a
stochastic shortest-path problem, in which the Bellman equation has one solution.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from rlfast._types import Flags, Floats, Indices, Integers
from rlfast.planning._automatic import METHODS
from rlfast.planning._converge import Answer, Effort, can_refine, converge
from rlfast.planning._discounted import Discounted
from rlfast.planning._linear import ChainSolver
from rlfast.planning._methods import Step, contraction, first_policy, policy_iteration
from rlfast.planning._problem import (
    NO_PAIR,
    Problem,
    back_up,
    ending_chances,
    is_live,
    pair_states,
)
from rlfast.planning.errors import EndlessLoop

_MOST_TIMING_ROUNDS = 200


def solve_total(problem: Problem, v0: Floats | None, effort: Effort) -> Answer:
    """The best expected total reward, at any discount."""
    if contraction(problem) < 1:
        return _contract(problem, v0, effort)
    if problem.gamma < 1:
        return converge(Episodic, problem, v0, effort)
    if (is_free := problem.reward == 0).any():
        loops, component = problem.end_components(is_free)
        if loops.any():
            merged = _Merged(problem, loops, component)
            start = None if v0 is None else v0 * is_live(merged.problem)
            return merged.unfold(_shortest_paths(merged.problem, start, effort))
    return _shortest_paths(problem, v0, effort)


def _contract(problem: Problem, v0: Floats | None, effort: Effort) -> Answer:
    answer = converge(Discounted, problem, v0, effort)
    if answer.error <= effort.tol or not can_refine(answer, effort):
        return answer
    # That bound charges every step the worst rounding of any pair; this one charges each its own.
    finer = converge(Episodic, problem, answer.v, effort._replace(method="policy_iteration"))
    finer = finer._replace(iterations=answer.iterations + finer.iterations)
    return finer if finer.error < answer.error else answer


def _shortest_paths(problem: Problem, v0: Floats | None, effort: Effort) -> Answer:
    if contraction(problem) < 1:  # every pair can end the episode
        return _contract(problem, v0, effort)
    for state in np.flatnonzero((problem.toward_goals() == NO_PAIR) & is_live(problem))[:1]:
        raise EndlessLoop(
            state, "is unbounded or has no limit: no policy ends the episode from there"
        )
    if effort.method != "policy_iteration" and _can_loop_through_a_gain(problem):
        # Sweeps would rise for ever in an unbounded problem; policy iteration finds the loop.
        vetted = _converge(problem, v0, effort._replace(method="policy_iteration"))
        if effort.method == "auto" or effort.watch.error is not None:
            return vetted
    return _converge(problem, v0, effort)


def _converge(problem: Problem, v0: Floats | None, effort: Effort) -> Answer:
    answer = converge(Episodic, problem, v0, effort)
    if answer.loop is not None and answer.iterations < effort.max_iterations:
        raise answer.loop
    return answer


def _can_loop_through_a_gain(problem: Problem) -> bool:
    pays = problem.reward > 0
    if not pays.any() or not (pays & (goes_on := ending_chances(problem) == 0)).any():
        return False
    return bool((pays & problem.end_components(goes_on)[0]).any())


class Episodic:
    """Bounds the error by a multiple of a time to the end, w: if no pair gains more than c times
    the fall in w that it brings, then v + c·w is above the optimal values, and likewise below.
    """

    floor = 0.0

    def __init__(self, problem: Problem, target: float, linear: ChainSolver) -> None:
        self._problem, self._target, self._linear = problem, target, linear
        self._time: Floats | None = None  # the last w that gave a bound
        self.goal = max(target / 100, 1e-300)

    def steps(self, method: str, v0: Floats | None) -> Iterator[Step]:
        """The iterates of a method."""
        return METHODS[method](self._problem, v0, self.goal, self._linear)

    def certify(self, step: Step) -> Answer:
        """The step's values, with a policy that ends and earns them."""
        problem, v = self._problem, step.values()
        if not np.isfinite(v).all():
            return Answer(v, back_up(problem, v, 0).choice, math.inf)
        if self._time is not None:
            answer = self._bracket(v, self._time)
        else:
            # Where every step costs, the values themselves measure the time left.
            answer = self._bracket(v, is_live(problem) * (v.max() + np.ptp(v) / 1024 - v))
        if answer.error <= self._target:
            return answer

        # States all but at the most that any episode can pay need no other upper bound. That
        # matters where a policy can dawdle among them for an astronomical time at no loss.
        ceiling = _ceiling(problem)
        capped = ceiling - self._target / 4
        try:
            time = self._longest_time(v, step.choice, v >= capped)
        except EndlessLoop as loop:
            reason = "has no limit: the rewards around a loop there cancel, or all but cancel"
            if answer.error < math.inf:
                return answer
            return answer._replace(loop=EndlessLoop(loop.state, reason))
        timed = self._bracket(v, time, capped)
        timed = timed._replace(error=timed.error + np.max(ceiling - v[v >= capped], initial=0))
        self._time = time
        return timed if timed.error < answer.error else answer

    def _bracket(self, v: Floats, time: Floats, capped: float = math.inf) -> Answer:
        longest = float(time.max())
        slack = self._target / longest if longest > 0 else 0
        factor, choice = self._problem.bracket(v, time, capped, slack)
        error = factor * longest if factor < math.inf else math.inf
        return Answer(v, choice, error, min(self._target, 1e-7 * np.abs(v).max()))

    def _longest_time(self, v: Floats, choice: Integers | None, is_capped: Flags) -> Floats:
        """The longest time to the end by pairs that are nearly greedy: each step counts 1, less
        what its pair loses in units of a few residuals.
        """
        problem = self._problem
        choice = first_policy(problem, v) if choice is None else choice
        shaped, states = problem.shaped(v), pair_states(problem)
        advantage = shaped.reward
        best = back_up(shaped, np.zeros(problem.n_states)).v
        residual = np.maximum(np.abs(best)[states], np.abs(advantage[choice[states]]))
        rounding = 2 * problem.rounding * np.abs(v).max() + problem.reward_noise
        unit = 4 * (residual.max(initial=0) + rounding) or 1e-200
        is_refinement = len(problem.pair_noise) > 0
        if is_refinement:  # the last chance: count errors only where they are
            least = 1e-6
            bonus = least + 4 * (residual + shaped.pair_noise) / unit
        else:
            least, bonus = 1.0, np.ones(1)
        never = -1e30
        pay = bonus + np.maximum(advantage, never * unit) / unit
        pay[is_capped[states] & (choice[states] != np.arange(len(pay)))] = never
        timing = policy_iteration(problem.with_rewards(pay), None, 0, self._linear, choice)
        for step in islice(timing, _MOST_TIMING_ROUNDS):
            if step.residual < least / 10:
                break
        return step.values()


def _ceiling(problem: Problem) -> float:
    """The least constant that no backup raises; infinite if a pair pays and cannot end."""
    if problem.reward_noise:  # any pair might pay
        return math.inf
    pays = problem.reward > 0
    with np.errstate(divide="ignore"):
        most = np.max(problem.reward[pays] / ending_chances(problem)[pays], initial=0)
    return float(most * (1 + 2 * problem.rounding))


class _Merged:
    """A problem in which each set of states joined by free loops is one state, which may stop."""

    def __init__(self, problem: Problem, loops: Flags, component: Indices) -> None:
        self._original, self._loops = problem, np.flatnonzero(loops)
        self._states = pair_states(problem)
        members = np.unique(self._states[self._loops])
        _, first, which = np.unique(component[members], return_index=True, return_inverse=True)
        self._renamed = np.arange(problem.n_states, dtype=np.int32)
        self._renamed[members] = members[first][which]
        self.problem, self._pairs = self._regroup(
            np.flatnonzero(~loops), members[first], self._renamed
        )

    def unfold(self, answer: Answer) -> Answer:
        """The answer for the original, in which a loop's states walk to the one that leaves it."""
        choice = np.full(self._original.n_states, NO_PAIR)
        loops = self._loops
        choice[self._states[loops[::-1]]] = loops[::-1]  # right for the loops that are never left

        leaving = self._pairs[answer.choice[answer.choice != NO_PAIR]]
        leaving = leaving[leaving != NO_PAIR]
        exits = self._states[leaving]
        same = np.arange(self._original.n_states, dtype=np.int32)
        routes, pairs = self._regroup(loops[~np.isin(self._states[loops], exits)], exits, same)
        toward = routes.toward_goals()
        choice[toward != NO_PAIR] = pairs[toward[toward != NO_PAIR]]
        choice[exits] = leaving
        return answer._replace(v=answer.v[self._renamed], choice=choice)

    def _regroup(
        self, kept: Integers, stopping: Integers, renamed: Indices
    ) -> tuple[Problem, Integers]:
        """The problem of some pairs and of a stop in some states, and its pairs' old indices."""
        owners = np.concatenate([renamed[self._states[kept]], stopping])
        pairs = np.concatenate([kept, np.full(len(stopping), NO_PAIR)])[
            np.argsort(owners, kind="stable")
        ]
        first = np.append(0, np.cumsum(np.bincount(owners, minlength=len(renamed))))
        return self._original.regroup(first, pairs, renamed), pairs
