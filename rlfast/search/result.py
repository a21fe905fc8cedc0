"""What a tree search found at its root."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rlfast import _checks
from rlfast._archive import Saveable, saved_array
from rlfast._extras import import_extra
from rlfast._types import Flags, Floats, Integers
from rlfast.mdp import Labels


@dataclass(frozen=True, eq=False, repr=False)
class SearchResult(Saveable):
    """The root of a search. Arrays have an entry for every action, legal or not.

    Attributes:
        action: The action to take: the most visited, unless a proof shows a better one.
        actions: The action labels in index order. A game's are its moves, 0, 1, 2 and so on.
        visits: The simulations that began with each action, those of a kept subtree included.
        q: Each action's value for the player to move; -inf if it is illegal or was never tried.
        proven: Whether each entry of ``q`` is exact.
        is_proven: Whether ``action`` is certain to be a best one.
        simulations: The number that this call ran.
        memory: The bytes in the tree.
        seed: The seed used.
    """

    action: Any
    actions: Labels
    visits: Integers
    q: Floats
    proven: Flags
    is_proven: bool
    simulations: int
    memory: int
    seed: int

    def __post_init__(self) -> None:
        for array in self.visits, self.q, self.proven:
            array.setflags(write=False)

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        actions = record["actions"]
        actions.locate("action", record["action"])
        for name in "simulations", "memory", "seed":
            _checks.integer(name, record[name], 0, 2**64 - 1)
        for name, dtype in ("visits", np.int64), ("q", np.float64), ("proven", np.bool_):
            saved_array(name, record[name], dtype, (len(actions),))
        return cls(**record)

    @classmethod
    def _from_moves(
        cls, actions: Labels, moves: Iterable[tuple[int, int, float, bool]], best: int, *rest: Any
    ) -> Self:
        n = len(actions)
        visits, q, proven = np.zeros(n, np.int64), np.full(n, -np.inf), np.zeros(n, bool)
        for move, count, value, is_proven in moves:
            if count and not math.isfinite(value):
                raise ValueError("the returns overflowed; scale the rewards down")
            visits[move], q[move], proven[move] = count, value, is_proven
        return cls(actions[best], actions, visits, q, proven, *rest)

    @property
    def value(self) -> float:
        """The value of ``action`` for the player to move."""
        return float(self.q[self.actions.index(self.action)])

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each action that was tried."""
        tried = self.visits > 0
        columns = {name: getattr(self, name)[tried] for name in ("visits", "q", "proven")}
        return import_extra("pandas", "frames").DataFrame({"action": self._tried(), **columns})

    def plot(self, *, ax: Any = None) -> Any:
        """Draw a bar for the visits of each action that was tried, and return the Axes."""
        from rlfast.plotting import bars

        visits = self.visits[self.visits > 0]
        return bars(self._tried(), visits, xlabel="action", ylabel="visits", ax=ax)

    def _tried(self) -> list[Any]:
        return [self.actions[index] for index in np.flatnonzero(self.visits).tolist()]

    def __repr__(self) -> str:
        proof = " (proven)" if self.is_proven else ""
        return (
            f"<SearchResult: action {self.action!r}, value {self.value:.4g}{proof}, "
            f"{self.simulations:,} simulations>"
        )
