"""The iterative methods. Each yields its iterates; others judge when they are good enough.

``goal`` is the Bellman residual that is expected to be small enough.
"""

import math
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rlfast._core.plan import GaussSeidel, Greedy
from rlfast._types import Flags, Floats, Integers
from rlfast.planning._linear import ChainSolver
from rlfast.planning._problem import NO_PAIR, Backup, Problem, Sweep, back_up, is_live
from rlfast.planning.errors import EndlessLoop

# Actions tie within this share of the goal. A greedy method's residual may stop falling there.
TIE_SHARE = 0.25
_PATIENCE = 30  # sweeps that Gauss-Seidel may spend over-relaxing with no progress, at the least
_MOST_LOOKS = 32  # backups between two evaluations of policy iteration
_COST_OF_CALL = 5000  # of a kernel from Python, in the units of `Problem.backup_cost`
# Sweeps that leave more than this share of the residual are extrapolated, so many at a time.
_SLOW, _MOVES = 0.7, 6


class Step(NamedTuple):
    """An iterate."""

    method: str
    values: Callable[[], Floats]
    residual: float
    size: float  # of the values, for the reach of rounding
    work: float = 0  # so far, in the units of `Problem.backup_cost`
    backup: Backup | None = None  # of the values, where the method has it anyway
    choice: Integers | None = None  # the policy whose values these are, if there is one
    iterations: int = 1  # since the last step
    gains: Floats | None = None  # each state's, where no one average fits them all


def contraction(problem: Problem) -> float:
    """The factor by which the Bellman operator is sure to shrink errors, or 1 if it is no use."""
    factor = problem.gamma * problem.most_mass
    return factor if factor < 1 - 1e-7 else 1


def remaining_range(problem: Problem, backup: Backup | Sweep) -> tuple[float, float]:
    """The bounds of MacQueen and Porteus on v* − Tv, for a contraction."""
    least, most = problem.gamma * problem.least_mass, contraction(problem)
    near, far = least / (1 - least), most / (1 - most)
    return min(backup.low * near, backup.low * far), max(backup.high * near, backup.high * far)


def best_shift(lower: float, upper: float) -> tuple[float, float]:
    """What to add to values that are off by between two bounds, and the error then left."""
    if lower <= 0 <= upper:  # leaves exact values, and tiny ones, as they are
        return 0, max(-lower, upper)
    return (lower + upper) / 2, (upper - lower) / 2


def residual_of(problem: Problem, backup: Backup | Sweep) -> float:
    """The size of Tv − v, less what a shift of all values would mend."""
    if contraction(problem) == 1:
        return max(-backup.low, backup.high, 0)
    return best_shift(*remaining_range(problem, backup))[1] * (1 - contraction(problem))


def value_iteration(
    problem: Problem, v0: Floats | None, goal: float, linear: ChainSolver
) -> Iterator[Step]:
    """v ← Tv, with every state updated from the old values."""
    v = np.zeros(problem.n_states) if v0 is None else v0
    while True:
        backup = back_up(problem, v)
        yield Step("value_iteration", v.view, residual_of(problem, backup), backup.size)
        v = backup.v


def modified_policy_iteration(
    problem: Problem, v0: Floats | None, goal: float, linear: ChainSolver
) -> Iterator[Step]:
    """After each backup, cheap sweeps over the greedy pairs: more of them as those settle."""
    v = np.zeros(problem.n_states) if v0 is None else v0
    most_sweeps = 16 + 4 * len(problem.reward) // problem.n_states
    tie = TIE_SHARE * goal if contraction(problem) < 1 else 0
    greedy, work = Greedy(problem), 0.0
    while True:
        backup = Backup(*greedy.backup(v, tie))
        residual = residual_of(problem, backup)
        work += problem.backup_cost + _COST_OF_CALL
        yield Step("modified_policy_iteration", v.view, residual, backup.size, work, backup)

        changed = greedy.n_changed / problem.n_states
        enough = max(residual * min(0.03, changed), TIE_SHARE * goal)
        v, sweeps = _sweep_choice(problem, greedy, backup.v, enough, most_sweeps)
        work += sweeps * (problem.chain_cost + _COST_OF_CALL)


def _sweep_choice(
    problem: Problem, greedy: Greedy, v: Floats, enough: float, most: int
) -> tuple[Floats, int]:
    """Sweep until the residual is small enough. Returns the values and the count of sweeps."""
    moves: Floats | None = None  # kept only while progress is slow
    last, next_try, count = math.inf, 0, 0
    for sweep in range(1, most + 1):
        swept = Sweep(*greedy.sweep(v))
        before, v, residual = v, swept.v, residual_of(problem, swept)
        if residual <= enough:
            return v, sweep
        if moves is None and sweep >= next_try and _SLOW * last < residual < math.inf:
            moves = np.empty((_MOVES, len(v) - 1))
        if moves is not None:
            np.subtract(v[:-1], before[:-1], out=moves[count])
            count = (count + 1) % _MOVES
            if count == 0 and not _extrapolate(problem, v[:-1], moves, swept.size):
                moves, next_try = None, 3 * sweep
        last = residual
    return v, most


def _extrapolate(problem: Problem, v: Floats, moves: Floats, size: float) -> bool:
    """Move v to the mixture of a chain's iterates whose residual is least, if that beats a sweep.

    This is reduced-rank extrapolation, which removes a few slow modes as GMRES would. ``moves``
    are the steps that led to v, and are overwritten.
    """
    # Where no episode ends, a move of all values alike does no harm.
    shifts = moves.mean(axis=1) * (problem.least_mass == 1)
    moves -= shifts[:, None]
    unit = np.abs(moves[-1]).max()
    moves /= unit
    products = moves @ moves.T * (1 + 1e-14 * np.eye(len(moves)))
    try:
        weights = np.linalg.solve(products, np.ones(len(moves)))
    except np.linalg.LinAlgError:
        return False
    weights /= weights.sum()
    noise = sys.float_info.epsilon * size * np.abs(weights).sum()
    if not np.abs(weights @ moves).max() + noise / unit < _SLOW:
        return False
    undone = np.cumsum(weights) - weights  # of each move, by the iterates before it
    v -= unit * undone @ moves + undone @ shifts
    return True


def gauss_seidel(
    problem: Problem, v0: Floats | None, goal: float, linear: ChainSolver
) -> Iterator[Step]:
    """Sweeps in place, outward from the goals and up from pessimistic values."""
    sweeper, negligible = GaussSeidel(problem), goal / 16
    if v0 is None:
        worst = min(back_up(problem, np.zeros(problem.n_states)).low, 0)
        steps = 1 / max(1 - problem.gamma, 0.25 / problem.n_states)
        sweeper.restart(np.where(is_live(problem), worst * steps, 0.0), 1)
        sweeper.sweep(1, negligible)
        v0 = sweeper.values()
    # Threads share a group of sweeps. Its size must not depend on them, or the result would.
    count = 1 if problem.n_outcomes < 200_000 else 4 if problem.n_outcomes < 5_000_000 else 8
    work = 0.0
    for boldness in 0.5, 0:
        if not boldness and contraction(problem) == 1:
            # From above, values fall by one loop's cost a sweep, however small. These are below.
            v0 = linear.values(problem.follow(first_policy(problem, None)))
        sweeper.restart(v0, boldness)
        least, waited = math.inf, 0
        while True:
            move, size = sweeper.sweep(count, negligible)
            work += count * problem.backup_cost
            least, waited = (move, 0) if move < least else (least, waited + count)
            if boldness and (waited > _PATIENCE + problem.n_states**0.5 or not move <= 1e3 * least):
                break
            yield Step("gauss_seidel", sweeper.values, move, size, work, iterations=count)


def policy_iteration(
    problem: Problem,
    v0: Floats | None,
    goal: float,
    linear: ChainSolver,
    choice: Integers | None = None,
    v: Floats | None = None,
    *,
    looks_ahead: bool = False,
) -> Iterator[Step]:
    """Evaluate exactly, then change only the actions that are beaten by more than rounding.

    It starts from ``choice`` and its values ``v``, where they are known. With ``looks_ahead`` it
    chooses after some more backups, which save evaluations where those are much dearer.
    """
    choice = first_policy(problem, v0) if choice is None else choice
    v = linear.values(problem.follow(choice), v0) if v is None else v
    while True:
        backup = back_up(problem, v, 0)
        yield evaluated(problem, v, backup, choice)

        noise = 2 * (problem.rounding * backup.size + max(-backup.low, 0))
        improved = np.where(backup.v - v > noise, backup.choice, choice)
        if problem.gamma == 1:
            improved = np.where(_endless_states(problem, improved), choice, improved)
        if np.array_equal(improved, choice):
            return
        if looks_ahead := looks_ahead and problem.gamma < 1:
            looks = linear.last_cost / (2 * problem.backup_cost + _COST_OF_CALL)
            for _ in range(min(int(looks), _MOST_LOOKS)):
                backup = back_up(problem, backup.v, 0)
            improved = np.where(backup.v - v > noise, backup.choice, choice)
        better = linear.values(problem.follow(improved), v)
        if (better - v).sum() > 0:
            choice, v = improved, better
        elif looks_ahead:  # rounding misled it
            looks_ahead = False
        else:
            return


def evaluated(problem: Problem, v: Floats, backup: Backup, choice: Integers) -> Step:
    """The iterate for a policy's own values."""
    residual = residual_of(problem, backup)
    return Step("policy_iteration", v.view, residual, backup.size, choice=choice)


def first_policy(problem: Problem, v: Floats | None) -> Integers:
    """Greedy in ``v``, or else heading for a goal; without a discount, one that always ends."""
    greedy = back_up(problem, np.zeros(problem.n_states) if v is None else v, 0).choice
    if v is None and problem.has_goal():
        toward = problem.toward_goals()
        return np.where(toward == NO_PAIR, greedy, toward)
    if problem.gamma == 1 and (is_endless := never_ends(problem.follow(greedy))).any():
        return np.where(is_endless, problem.toward_goals(), greedy)
    return greedy


def never_ends(chain: Problem) -> Flags:
    """Whether each state may lead into a closed class."""
    totals, _ = chain.with_rewards(np.ones(len(chain.reward))).endless_totals()
    return np.isinf(totals)


def _endless_states(problem: Problem, improved: Integers) -> Flags:
    """Where an improved policy fails to end through rounding. A loop that gains is an error."""
    chain = problem.follow(improved)
    is_endless = never_ends(chain)
    if is_endless.any():
        totals, closed_class = chain.endless_totals()
        for state in np.flatnonzero((signed_totals(chain, totals) > 0) & (closed_class >= 0))[:1]:
            raise EndlessLoop(state, "is unbounded: a policy can gain there for ever")
    return is_endless


def signed_totals(chain: Problem, totals: Floats) -> Floats:
    """Settle the totals that ``endless_totals`` left open, where the gain has a clear sign."""
    if not np.isnan(totals).any():
        return totals
    # As γ nears 1, (1 − γ) v tends to the gain: it holds steady unless that is 0.
    rough, gain = (
        gap * ChainSolver().values(chain.with_gamma(1 - gap)) for gap in (2**-34, 2**-40)
    )
    is_clear = np.isnan(totals) & (np.abs(gain - rough) < np.abs(gain) / 8)
    is_clear &= np.abs(gain) > chain.rounding * np.abs(chain.reward).max() + chain.reward_noise
    return np.where(is_clear, np.copysign(np.inf, gain), totals)
