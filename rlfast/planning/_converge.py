"""Running a method until its error is proved small enough."""

import math
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from rlfast._progress import Progress
from rlfast._types import Floats, Integers
from rlfast.planning._linear import ChainSolver
from rlfast.planning._methods import Step
from rlfast.planning._problem import Problem, back_up
from rlfast.planning.errors import EndlessLoop


class Answer(NamedTuple):
    """Values and a policy in the kernels' terms, and what is proved of them."""

    v: Floats
    choice: Integers
    error: float
    tie: float = 0  # how far the chosen pairs may be from the best
    gain: float | Floats | None = None
    loop: EndlessLoop | None = None  # what stood in the way of a proof
    iterations: int = 0
    method: str = ""


class Criterion(Protocol):
    """A kind of objective on one problem: its methods, and its proof of accuracy."""

    goal: float  # the residual at which a proof is first worth trying
    floor: float  # the residual that ties alone can leave

    def steps(self, method: str, v0: Floats | None) -> Iterator[Step]: ...
    def certify(self, step: Step) -> Answer: ...


class Effort(NamedTuple):
    """How a call was asked to work."""

    method: str
    tol: float
    max_iterations: int
    watch: Progress
    linear: ChainSolver


def converge(
    criterion: Callable[[Problem, float, ChainSolver], Criterion],
    problem: Problem,
    v0: Floats | None,
    effort: Effort,
) -> Answer:
    """The best answer within the effort, which the caller compares with ``tol``.

    Where rounding stops progress, the error is itself solved for, as a problem whose rewards are
    the advantages. Ctrl-C is left in ``effort.watch``.
    """
    reward = problem.reward
    scale = max(reward.max(initial=0), -reward.min(initial=0))
    target = effort.tol * min(1, scale or 1)  # tiny rewards still deserve the right policy
    with np.errstate(all="ignore"):  # overflow shows in the error bound
        answer = _iterate(criterion(problem, target, effort.linear), problem, v0, target, effort, 0)
        while not answer.error <= effort.tol and can_refine(answer, effort):
            last_place = sys.float_info.epsilon * np.abs(answer.v).max() * (answer.gain is None)
            aim = max(target - last_place, target / 16)
            shaped = problem.shaped(answer.v)
            zeros = np.zeros(problem.n_states)
            # More sweeps suit only an answer that they brought close.
            is_close = answer.method != "policy_iteration" and answer.error < 1e3 * effort.tol
            by_algebra = effort.method == "auto" and not is_close
            again = effort._replace(method="policy_iteration") if by_algebra else effort
            fix = _iterate(
                criterion(shaped, aim, effort.linear), shaped, zeros, aim, again, answer.iterations
            )
            finer = fix._replace(v=answer.v + fix.v, error=fix.error + last_place)
            if not finer.error <= answer.error:
                return answer._replace(iterations=fix.iterations)
            if not finer.error < answer.error / 2:
                return finer
            answer = finer
    return answer


def can_refine(answer: Answer, effort: Effort) -> bool:
    """Whether only rounding stands between an answer and a smaller error."""
    is_stopped = effort.watch.error is not None or answer.iterations >= effort.max_iterations
    has_one_answer = not isinstance(answer.gain, np.ndarray)
    return not is_stopped and has_one_answer and bool(np.isfinite(answer.v).all())


class _Stall:
    """Tells when a method can do no better: it has overflowed, or is down to rounding."""

    def __init__(self, problem: Problem, floor: float) -> None:
        self._rounding, self._floor = problem.rounding, floor
        self._least, self._waited = math.inf, 0
        self._patience = 100 + 2 * problem.n_states**0.5

    def is_reached(self, step: Step) -> bool:
        noise = self._rounding * step.size
        self._waited = 0 if step.residual < self._least else self._waited + 1
        self._least = min(self._least, step.residual)
        # Rounding errors can build up around a periodic chain, and then circle it for ever.
        is_circling = self._waited > self._patience and step.residual < 1e6 * noise
        return is_circling or not max(noise, self._floor) < step.residual < math.inf


def _iterate(
    criterion: Criterion,
    problem: Problem,
    v0: Floats | None,
    target: float,
    effort: Effort,
    done: int,
) -> Answer:
    threshold, step, stall = criterion.goal, None, _Stall(problem, criterion.floor)
    try:
        for step in criterion.steps(effort.method, v0):
            done += step.iterations
            effort.watch.report(done)
            is_last = stall.is_reached(step) or done >= effort.max_iterations
            if is_last or step.residual <= threshold:
                answer = criterion.certify(step)
                if is_last or answer.error <= target:
                    break
                shortfall = target / answer.error if answer.error < math.inf else 0.01
                threshold = step.residual * shortfall / 2
        else:
            assert step is not None
            answer = criterion.certify(step)
    except KeyboardInterrupt as interrupt:
        if step is None:
            raise
        effort.watch.error = interrupt
        v = step.values()
        answer = Answer(v, back_up(problem, v, 0).choice, math.inf)
    error = math.inf if math.isnan(answer.error) else answer.error
    return answer._replace(error=error, iterations=done, method=step.method)
