"""OpenSpiel's games, as games of rlfast."""

from collections.abc import Callable
from operator import methodcaller
from typing import Any, Self

from numpy.random import default_rng

from rlfast import _checks
from rlfast._extras import import_extra
from rlfast.games.rules import PythonRules


class OpenSpiel:
    """A position of one of OpenSpiel's turn-based games of perfect information.

    The game has one player, or two whose returns have a constant sum. It may involve chance.
    ``rlfast.mcts`` also takes a ``pyspiel.State`` as it is.

    Args:
        game: A name such as ``"hex(board_size=5)"``, a ``pyspiel.Game`` or a ``pyspiel.State``.

    Attributes:
        state: This position's own ``pyspiel.State``.
        has_chance: Whether the game involves chance.
        max_score: With two players, the most that ``score`` can be.
    """

    def __init__(self, game: Any) -> None:
        pyspiel = import_extra("pyspiel", "openspiel")
        if isinstance(game, str):
            if game.partition("(")[0] not in pyspiel.registered_names():
                raise ValueError(f"OpenSpiel has no game {game!r}")
            game = pyspiel.load_game(game)
        if isinstance(game, pyspiel.Game):
            self.state: Any = game.new_initial_state()
        elif isinstance(game, pyspiel.State):
            self.state, game = game.clone(), game.get_game()
        else:
            raise TypeError(f"game must be a name, a Game or a State, not {type(game).__name__}")

        kind, players = game.get_type(), game.num_players()
        for is_refused, reason in (
            (kind.dynamics.name != "SEQUENTIAL", "its players do not take turns"),
            (kind.information.name != "PERFECT_INFORMATION", "it has hidden information"),
            (kind.chance_mode.name == "SAMPLED_STOCHASTIC", "it does not list its chances"),
            (players > 2, f"it has {players} players"),
            (players == 2 and game.utility_sum() is None, "its returns have no constant sum"),
        ):
            if is_refused:
                raise ValueError(f"{kind.short_name} cannot be searched: {reason}")
        self.n_moves: int = game.num_distinct_actions()
        self.has_chance: bool = kind.chance_mode.name != "DETERMINISTIC"
        self._even: float = game.utility_sum() / 2 if players == 2 else 0.0
        self.max_score: float | None = game.max_utility() - self._even if players == 2 else None

    @property
    def to_play(self) -> int:
        """The player to move, 0 or 1; OpenSpiel's negative codes for chance and for the end."""
        return int(self.state.current_player())

    @property
    def is_over(self) -> bool:
        """Whether the game has ended."""
        return bool(self.state.is_terminal())

    @property
    def score(self) -> float:
        """Player 0's return, less half of what two players share."""
        return self._score_of(self.state)

    def legal_moves(self) -> list[int]:
        """The moves allowed, in ascending order."""
        return list(self.state.legal_actions())

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """The outcomes and their probabilities if chance moves next, and otherwise none."""
        return _chances(self.state)

    def play(self, move: int) -> None:
        """Play a move, or an outcome of chance."""
        # OpenSpiel trusts its caller, and some of its games crash on an illegal move.
        if _checks.integer("move", move) not in self.state.legal_actions():
            raise ValueError(f"move {move} is not legal")
        self.state.apply_action(move)

    def copy(self) -> Self:
        """An independent position."""
        return self._copy_of(self.state)

    __copy__ = copy

    def _copy_of(self, state: Any) -> Self:
        other = object.__new__(type(self))
        other.__dict__ = self.__dict__ | {"state": state.clone()}
        return other

    def _score_of(self, state: Any) -> float:
        return float(state.returns()[0] - self._even)

    def __str__(self) -> str:
        return str(self.state)

    def __repr__(self) -> str:
        return f"<OpenSpiel {self.state.get_game()} after {len(self.state.history())} moves>"


class OpenSpielRules(PythonRules):
    """Lets the kernel call a ``pyspiel.State`` with no Python code in between."""

    copy = methodcaller("clone")
    to_play = methodcaller("current_player")
    is_over = methodcaller("is_terminal")
    legal_moves = methodcaller("legal_actions")
    play_method = "apply_action"

    def __init__(self, game: OpenSpiel, seed: int) -> None:
        super().__init__(game)
        self.root, self.show, self._game = self.root.state, game._copy_of, game
        self.rollout = _compiled_rollout(self.root, game._even, seed)

    def score(self, game: Any) -> float:
        return self._game._score_of(game)

    def chances(self, game: Any) -> Any:
        return _chances(game)


def _compiled_rollout(root: Any, even: float, seed: int) -> Callable[[Any], float] | None:
    """OpenSpiel's C++ rollouts, which Python can reach only as a search of one simulation.

    That search takes no game with rewards before its end. It also copies the state twice, which
    would slow a game that is itself written in Python.
    """
    pyspiel, game = import_extra("pyspiel", "openspiel"), root.get_game()
    is_compiled = type(root).__module__.partition(".")[0] == "pyspiel"
    if not is_compiled or game.get_type().reward_model.name != "TERMINAL":
        return None
    evaluator = pyspiel.RandomRolloutEvaluator(1, int(default_rng(seed).integers(2**31)))
    search = pyspiel.MCTSBot(game, evaluator, 0, 1, 1, False, 0, False).mcts_search

    def rollout(state: Any) -> float:
        found = search(state)
        gain: float = found.total_reward - even
        return -gain if found.player else gain

    return rollout


def _chances(state: Any) -> list[tuple[int, float]]:
    return list(state.chance_outcomes()) if state.is_chance_node() else []
