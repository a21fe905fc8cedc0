"""The ways in which planning can fail."""

from typing import Any

from rlfast.mdp import MDP


class _WithPartial(Exception):
    def __init__(self, message: str, partial: Any = None) -> None:
        super().__init__(message)
        self.partial = partial


class ConvergenceError(_WithPartial, RuntimeError):
    """``tol`` was not reached. ``partial`` is the result so far, with its own ``error_bound``."""


class UnboundedError(_WithPartial, ValueError):
    """No one number is the answer: a total has no finite limit, or the gain differs by state.

    ``partial`` holds the answer for each state if that is known, and is None otherwise.
    """


class EndlessLoop(Exception):
    """An undiscounted total without a limit, as found by code that knows no labels."""

    def __init__(self, state: int, reason: str) -> None:
        self.state, self.reason = state, reason

    def labelled(self, mdp: MDP, partial: Any = None) -> UnboundedError:
        """The error that users see."""
        return UnboundedError(
            f"at gamma=1 the total from state {mdp.states[self.state]!r} {self.reason}; pass "
            "average=True for the reward per step, horizon= to stop the count, or a gamma below 1",
            partial,
        )
