"""Games, and tree search in games and models."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import rlfast as rl
from bench.surface.case import FIXED, Call, Case, Size, changing, fixed, member, members
from bench.surface.inputs import GAMMA, kept, roads
from bench.surface.models import ACTIONS, STATES
from rlfast import games, reference

SIMULATIONS = Size("simulations", 20, 20_000, 10**9)
DEAR_SIMULATIONS = Size("simulations", 20, 2000, 10**9)
PYTHON_SIMULATIONS = Size("simulations", 5, 200, 10**9)


class Race:
    """A game in Python: add one to five to a total. Whoever reaches 60 wins."""

    n_moves = 6

    def __init__(self) -> None:
        self.total = self.to_play = 0

    @property
    def is_over(self) -> bool:
        return self.total >= 60

    @property
    def winner(self) -> int:
        return 1 - self.to_play

    def legal_moves(self) -> range:
        return range(1, 6)

    def play(self, move: int) -> None:
        self.total, self.to_play = self.total + move, 1 - self.to_play

    def copy(self) -> Race:
        return copy.copy(self)


def connect_four() -> games.ConnectFour:
    return games.ConnectFour([1, 5, 2, 2, 6])


GAMES = {
    "ConnectFour": connect_four,
    "TicTacToe": partial(games.TicTacToe, [1]),
    "OpenSpiel": partial(games.OpenSpiel, "breakthrough(rows=6,columns=5)"),
}


def search(make: Call, verb: Callable[..., Any] = rl.mcts, **options: Any) -> Any:
    """The case of a search with a size in simulations, which no proof cuts short."""
    return lambda n: partial(verb, make(), simulations=n, prove=False, seed=0, **options)


def plan_briefly(mdp: rl.MDP) -> Call:
    return partial(rl.mcts, mdp, state=1, gamma=GAMMA, simulations=200, seed=0)


def no_opinion(positions: Sequence[Any]) -> tuple[None, np.ndarray]:
    return None, np.zeros(len(positions))


def grown_tree(n: int) -> rl.TreeSearch:
    tree = rl.TreeSearch(connect_four(), prove=False, seed=0)
    tree.run(simulations=n)
    return tree


@kept
def searched(actions: int) -> rl.SearchResult:
    return plan_briefly(roads(100, "integers", actions))()


def play_first_move(make: Call, _: int) -> Call:
    game = make()
    return partial(game.play, game.legal_moves()[0])


CASES = [
    *(
        case
        for name, make in GAMES.items()
        for case in [
            fixed(f"games.{name}", make),
            *members(name, FIXED, lambda _, make=make: make(), "copy legal_moves"),
            Case(f"{name}.play", FIXED, partial(play_first_move, make), changes_input=True),
        ]
    ),
    member("OpenSpiel.chance_outcomes", FIXED, lambda _: games.OpenSpiel("backgammon")),
    Case(
        "games.check_game",
        Size("games", 1, 20, 10**9),
        lambda n: partial(games.check_game, Race(), games=n),
    ),
    Case("mcts: Connect Four", SIMULATIONS, search(connect_four)),
    Case("mcts: Connect Four, 2 threads", SIMULATIONS, search(connect_four, threads=2)),
    Case("mcts: tic-tac-toe", SIMULATIONS, search(GAMES["TicTacToe"])),
    Case(
        "mcts: an evaluator, 2 threads",
        DEAR_SIMULATIONS,
        search(connect_four, evaluator=no_opinion, mix=0.5, threads=2),
    ),
    Case("mcts: a Python game", PYTHON_SIMULATIONS, search(Race)),
    Case("mcts: OpenSpiel", PYTHON_SIMULATIONS, search(GAMES["OpenSpiel"])),
    Case("mcts: a model", DEAR_SIMULATIONS, search(partial(roads, 700), state=1, gamma=GAMMA)),
    Case("mcts: 200 simulations", STATES, lambda n: plan_briefly(roads(n))),
    Case("mcts: 100 states", ACTIONS, lambda n: plan_briefly(roads(100, "integers", n))),
    Case(
        "mcts: cart-pole",
        DEAR_SIMULATIONS,
        search(rl.envs.cart_pole, state=np.array([0.3, 0, 0.02, 0]), gamma=GAMMA),
    ),
    fixed("SearchOptions", rl.SearchOptions, c=1.0, seed=0),
    fixed("SearchOptions.settings", rl.SearchOptions(seed=0).settings),
    fixed("TreeSearch", rl.TreeSearch, connect_four(), seed=0),
    *changing(
        Case("TreeSearch.run", SIMULATIONS, lambda n: partial(grown_tree(20).run, simulations=n)),
        member("TreeSearch.play", SIMULATIONS._replace(endless=None), grown_tree, 3),
    ),
    member("SearchResult.to_frame", ACTIONS, searched),
    Case("reference.mcts", Size("simulations", 3, 50, 10**9), search(Race, reference.mcts)),
]
