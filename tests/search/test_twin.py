"""The kernel and its plain Python twin give the same bits at every level."""

import zlib

import numpy as np
import pytest
from search_games import Nim, Reroll, Spending, random_model

import rlfast as rl
from rlfast import _core, games, reference
from rlfast.reference import games as twins

POLE = rl.envs.cart_pole()
TILTED = np.array([0, 0, 0.15, 0.5])

# The kernel's problem, the twin's if it differs, the number of moves and the arguments.
PROBLEMS = {
    "tic-tac-toe": (games.TicTacToe([4, 0]), twins.TicTacToe([4, 0]), 9, {}),
    "connect four": (games.ConnectFour([3] * 5), twins.ConnectFour([3] * 5), 7, {}),
    "nim": (Nim(9), None, 4, {}),
    "repeated turns": (Spending([1, 1, 0, 0, 1, 0], 1000), None, 3, {}),
    "dice": (Reroll(4), None, 2, {}),
    "model": (random_model(1), None, 3, {"state": 1, "gamma": 0.9, "horizon": 5}),
    "wide model": (random_model(2, 3, 100), None, 100, {"state": 0, "gamma": 1, "horizon": 2}),
    "cart-pole": (POLE, None, 2, {"state": TILTED, "gamma": 0.8}),
}
OPTIONS = {
    "uct": {},
    "puct": {"selection": "puct", "c": 1.0, "expand_after": 3, "prove": False},
    "threads": {"threads": 3},
    "evaluator": {"evaluator": True, "batch": 5},
    "mix": {"evaluator": True, "mix": 0.3, "selection": "uct", "virtual_loss": 2, "threads": 2},
}


def noise(n_moves):
    """An evaluator whose answers depend only on how many positions it has seen."""
    random = np.random.default_rng(0)
    return lambda batch: (random.random((len(batch), n_moves)), random.normal(size=len(batch)))


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("name", PROBLEMS)
def test_the_twin_agrees(name, option):
    problem, twin, n_moves, arguments = PROBLEMS[name]
    options = OPTIONS[option] | arguments | {"simulations": 160, "seed": zlib.crc32(name.encode())}
    if twin is None and not arguments:
        options["threads"] = 1  # all that the kernel gives a Python game

    def search(mcts, problem):
        evaluator = noise(n_moves) if "evaluator" in options else None
        found = mcts(problem, **options | {"evaluator": evaluator})
        arrays = found.visits, found.q, found.proven
        return found.action, found.simulations, found.is_proven, *(a.tolist() for a in arrays)

    expected, usual = search(reference.mcts, twin or problem), _core.active_level()
    try:
        for level in _core.supported_levels():
            _core.set_active_level(level)
            assert search(rl.mcts, problem) == expected
    finally:
        _core.set_active_level(usual)
