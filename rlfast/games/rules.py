"""How a search reads a game that is written in Python."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from operator import attrgetter, methodcaller
from typing import Any

from rlfast import _checks
from rlfast.mdp.dynamics import SUM_TOLERANCE

MAX_MOVES = 2**24

SHALLOW_COPY = "a move in a copy changed the original: copy() must copy deeper"

_MEMBERS = "n_moves", "to_play", "is_over", "legal_moves", "play", "copy"
_SCORE_OF_WINNER = {0: 1.0, 1: -1.0, None: 0.0}


class PythonRules:
    """The rules of a ``Game``, checked, as functions of a position. The kernel reads them."""

    copy: Any = methodcaller("copy")
    to_play: Any = attrgetter("to_play")
    is_over: Any = attrgetter("is_over")
    legal_moves: Any = methodcaller("legal_moves")
    show: Any = copy  # what an evaluator is given
    rollout: Any = None  # the score after random play, for a game that can do that in one call
    play_method = "play"

    def __init__(self, game: Any) -> None:
        if isinstance(game, type):
            raise TypeError(f"pass a position, such as {game.__name__}(), not the class")
        missing = [name for name in _MEMBERS if not _has(game, name)]
        self._has_winner = _has(game, "winner")
        if not self._has_winner and not _has(game, "score"):
            missing.append("winner (or score)")
        if missing:
            raise TypeError(
                f"{type(game).__name__} is not an MDP, a CompiledEnv or a game; a game also "
                f"needs {', '.join(missing)}"
            )
        for name in "n_moves", "to_play", "is_over", "winner" if self._has_winner else "score":
            if callable(getattr(type(game), name, None)):
                raise TypeError(f"a game's {name} must be an attribute or property, not a method")
        for name in "legal_moves", "play", "copy":
            if not callable(getattr(game, name)):
                raise TypeError(f"a game's {name} must be a method, not an attribute or property")
        self.root = game.copy()
        if self.root is game or self.root is None:
            raise ValueError("a game's copy() must return a new position")

        self.n_moves = _checks.integer("n_moves", game.n_moves, 1, MAX_MOVES)
        self.has_chance = hasattr(game, "chance_outcomes") and getattr(game, "has_chance", True)
        win = 1 if self._has_winner else getattr(game, "max_score", None)
        self.win = math.inf if win is None else _checks.real("max_score", win, 0, above=True)

    def score(self, game: Any) -> float:
        """What a finished game pays player 0."""
        if not self._has_winner:
            return _checks.real("score", game.score, -self.win, self.win)
        if game.winner not in (0, 1, None):
            raise ValueError(f"winner must be 0, 1 or None, not {game.winner!r}")
        return _SCORE_OF_WINNER[game.winner]

    def chances(self, game: Any) -> Any:
        """The outcomes and their probabilities if chance moves next, and otherwise none."""
        return game.chance_outcomes() if self.has_chance else ()

    def require_turn(self) -> None:
        """Raise an error if it is chance, not a player, that moves at the root."""
        if not self.is_over(self.root) and self.chances(self.root):
            raise ValueError("chance moves next: play one of chance_outcomes() first")

    @contextmanager
    def guarding_root(self) -> Iterator[None]:
        """Raise an error if moves in copies reach the root, which makes a search worthless."""
        before = self._choices_at_root()
        try:
            yield
        finally:  # such a game may also fail in its own code, with a message that misleads
            if self._choices_at_root() != before:
                raise ValueError(SHALLOW_COPY)

    def _choices_at_root(self) -> set[Any]:
        moves = () if self.is_over(self.root) else self.legal_moves(self.root)
        return {move for move in moves if isinstance(move, Integral)}  # the kernel names others

    def play_chance(self, game: Any, uniform: float) -> int | None:
        """If chance moves next, play the outcome that ``uniform`` picks, and return its index."""
        outcomes = list(self.chances(game))
        if not outcomes:
            return None
        total, chosen = 0.0, 0
        for index, (outcome, probability) in enumerate(outcomes):
            if not probability >= 0:
                raise ValueError(f"the chance outcome {outcome!r} has probability {probability}")
            if probability > 0 and total <= uniform:
                chosen = index
            total += probability
        if abs(total - 1) > SUM_TOLERANCE:
            raise ValueError(f"the probabilities of chance_outcomes() sum to {total:.9g}, not 1")
        getattr(game, self.play_method)(outcomes[chosen][0])
        return chosen


def _has(game: Any, name: str) -> bool:
    """Looks at the class first, since a property such as ``score`` may fail before the end."""
    return hasattr(type(game), name) or hasattr(game, name)
