"""What a game must offer, and a check that it does."""

import random
from collections.abc import Iterable
from typing import Any, Protocol, Self

from rlfast import _checks, _core
from rlfast.games.rules import SHALLOW_COPY, PythonRules


class Game(Protocol):
    """A position of a game for one player, or for two of whom one wins what the other loses.

    A class needs these members and no base class. Turns need not alternate, and every game ends.

    In place of ``winner`` a game may have ``score``, the number that player 0 has gained when it
    is over. It may then have ``max_score``, the most that either player can gain.

    A game with dice or cards has ``chance_outcomes()``: the pairs of an outcome and its
    probability if chance moves next, and otherwise an empty list. ``play`` takes the outcome.
    """

    @property
    def n_moves(self) -> int:
        """The bound on moves, which are integers from 0."""

    @property
    def to_play(self) -> int:
        """The player to move: 0 or 1."""

    @property
    def is_over(self) -> bool:
        """Whether the game has ended."""

    @property
    def winner(self) -> int | None:
        """When the game is over: 0, 1, or None for a draw."""

    def legal_moves(self) -> Iterable[int]:
        """The moves allowed: at least one, unless the game is over."""

    def play(self, move: int) -> None:
        """Change this position by a legal move."""

    def copy(self) -> Self:
        """A position that shares nothing with this one that ``play`` changes."""


def check_game(game: Any, *, games: int = 20, seed: int | None = 0) -> None:
    """Play random games from a position, and raise an error if it does not behave as a ``Game``.

    It finds the faults that a search may not notice: a copy that shares state with its
    original, a move that is listed twice, and chance that ``chance_outcomes`` does not declare.
    """
    rules = PythonRules(game)
    chooser = random.Random(_checks.seed(seed))
    for _ in range(_checks.integer("games", games, 1)):
        position, history = game.copy(), list[Any]()
        while not position.is_over:
            if len(history) == _core.search.MAX_LENGTH:
                raise ValueError(f"the game did not end within {len(history):,} moves")
            try:
                position, move = _checked_step(position, rules, chooser)
            except ValueError as error:
                error.add_note(f"after the moves {history}")
                raise
            history.append(move)
        rules.score(position)


def _checked_step(position: Any, rules: PythonRules, chooser: random.Random) -> tuple[Any, Any]:
    before = _appearance(position, rules)
    successor, twin = position.copy(), position.copy()
    if _appearance(successor, rules) != before:
        raise ValueError("a copy differs from its original")
    index = rules.play_chance(successor, chooser.random())
    if index is None:
        move = chooser.choice(_checked_moves(position, rules))
        successor.play(move)
    else:
        move, _ = list(rules.chances(twin))[index]
    if _appearance(position, rules) != before:
        raise ValueError(SHALLOW_COPY)
    twin.play(move)
    if _appearance(twin, rules) != _appearance(successor, rules):
        raise ValueError(f"move {move!r} has two results: declare chance in chance_outcomes()")
    return successor, move


def _checked_moves(position: Any, rules: PythonRules) -> list[int]:
    _checks.integer("to_play", position.to_play, 0, 1)
    moves = [_checks.integer("a move", m, 0, rules.n_moves - 1) for m in position.legal_moves()]
    if not moves:
        raise ValueError("the game has no legal move, yet is_over is false")
    if len(set(moves)) < len(moves):
        raise ValueError(f"legal_moves() lists a move twice: {moves}")
    return moves


def _appearance(position: Any, rules: PythonRules) -> tuple[Any, ...]:
    if position.is_over:
        return ("over", rules.score(position))
    if outcomes := rules.chances(position):
        return ("chance", list(outcomes))
    text = str(position) if _prints_itself(position) else ""
    return (position.to_play, list(position.legal_moves()), text)


def _prints_itself(position: Any) -> bool:
    """A default ``str`` shows an address, which copies do not share."""
    return any("__str__" in vars(kind) for kind in type(position).__mro__[:-1])
