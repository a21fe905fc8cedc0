"""What the results that hold a value for each state have in common."""

from typing import TYPE_CHECKING, Any

from rlfast._extras import import_extra
from rlfast._types import Floats, Integers, Label
from rlfast.mdp import Labels

NO_ACTION = -1


class StateValues:
    """Answers in the user's labels from ``v`` and ``policy``.

    In every result an illegal action's Q is the worst possible, an infinity; a terminal state's
    row of Q is 0, and its entry in ``policy`` is -1.
    """

    if TYPE_CHECKING:

        @property
        def states(self) -> Labels: ...
        @property
        def actions(self) -> Labels: ...
        @property
        def v(self) -> Floats: ...
        @property
        def policy(self) -> Integers: ...

    def value(self, state: Label) -> float:
        """The value of a state."""
        return float(self.v[self.states.locate("state", state)])

    def action(self, state: Label) -> Any:
        """The label of the best action in a state, or None if the state is terminal."""
        return self._action_label(int(self.policy[self.states.locate("state", state)]))

    def to_frame(self) -> Any:
        """A pandas data frame with a row per state: its label, value and best action."""
        pandas = import_extra("pandas", "frames")
        frame = pandas.DataFrame({"state": list(self.states), "value": self.v})
        if hasattr(self, "policy"):  # a prediction has none
            actions = list(map(self._action_label, self.policy.tolist()))
            frame["action"] = pandas.Series(actions, dtype=object)
        return frame

    def _action_label(self, index: int) -> Any:
        return None if index == NO_ACTION else self.actions[index]
