"""The discounted criterion, where the Bellman operator is a contraction."""

from collections.abc import Iterator

from rlfast._types import Floats
from rlfast.planning._automatic import METHODS
from rlfast.planning._converge import Answer
from rlfast.planning._linear import ChainSolver
from rlfast.planning._methods import TIE_SHARE, Step, best_shift, contraction, remaining_range
from rlfast.planning._problem import Problem, back_up, is_live


class Discounted:
    """One backup bounds the optimal values from both sides."""

    def __init__(self, problem: Problem, target: float, linear: ChainSolver) -> None:
        self._problem, self._linear = problem, linear
        self.goal = max(target * (1 - contraction(problem)), 1e-300)
        self.floor = TIE_SHARE * self.goal

    def steps(self, method: str, v0: Floats | None) -> Iterator[Step]:
        """The iterates of a method."""
        return METHODS[method](self._problem, v0, self.goal, self._linear)

    def certify(self, step: Step) -> Answer:
        """The backup of the step's values, moved to between the bounds."""
        problem = self._problem
        backup = step.backup or back_up(problem, step.values(), self.floor)
        lower, upper = remaining_range(problem, backup)
        shift, error = best_shift(lower, upper)
        size = backup.size + max(-lower, upper)
        rounding = (2 * problem.rounding * size + problem.reward_noise) / (1 - contraction(problem))
        v = backup.v + shift * is_live(problem) if shift else backup.v
        return Answer(v, backup.choice, error + rounding, self.floor)
