"""Published answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from planning_truth import METHODS, corner_grid

import rlfast as rl
from rlfast.envs.grids import MOVES


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


def test_forest(method):
    forest = rl.envs.forest()
    assert_allclose(
        rl.solve(forest, gamma=0.9, method=method).v, [26.244, 29.484, 33.484], atol=1e-6
    )
    best = rl.solve(forest, gamma=0.96, method=method)
    assert_allclose(best.v, [74.6496, 78.1056, 82.1056], atol=1e-6)
    assert [best.action(age) for age in range(3)] == ["wait"] * 3
    if method != "gauss_seidel":
        assert rl.solve(forest, average=True, method=method).gain == pytest.approx(3.24, abs=1e-6)


def test_putermans_two_states(method):
    mdp = rl.MDP.from_outcomes(
        [0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 1, 1], [0.5, 0.5, 1, 1], [5, 5, 10, -1]
    )
    best = rl.solve(mdp, gamma=0.95, method=method)
    assert_allclose(best.v, [-60 / 7, -20], atol=1e-6)
    assert_allclose(best.q, [[-60 / 7, -9], [-20, -np.inf]], atol=1e-6)


def test_teleporting_grid(method):
    def outcomes(cell, move):
        if cell in (jumps := {(0, 1): ((4, 1), 10), (0, 3): ((2, 3), 5)}):
            return [(1, *jumps[cell])]
        after = tuple(np.add(cell, MOVES[move]).tolist())
        return [(1, after, 0) if 0 <= min(after) <= max(after) < 5 else (1, cell, -1)]

    grid = rl.MDP.from_function((0, 0), MOVES, outcomes)
    best = rl.solve(grid, gamma=0.9, method=method)
    assert best.v[:5].round(1).tolist() == [22.0, 24.4, 22.0, 19.4, 17.5]
    assert best.best_actions((1, 0)) == ["right", "up"]
    assert rl.evaluate(grid, "uniform", gamma=0.9).v[:5].round(1).tolist() == [
        3.3,
        8.8,
        4.4,
        5.3,
        1.5,
    ]


def test_corner_grid():
    assert_allclose(rl.evaluate(corner_grid(), "uniform", gamma=1).v[:4], [0, -14, -20, -22])


def test_gambler(method):
    best = rl.solve(rl.envs.gambler(), gamma=1, method=method)
    assert_allclose(best.v[[25, 50, 75]], [0.16, 0.4, 0.64], atol=1e-6)
    assert (best.best_actions(51), best.best_actions(64)) == ([1, 49], [11, 14, 36])


def test_a_favoured_gambler_follows_the_ruin_formula():
    best, odds = rl.solve(rl.envs.gambler(heads=0.55), gamma=1), 0.45 / 0.55
    assert_allclose(best.v[:100], (1 - odds ** np.arange(100)) / (1 - odds**100), atol=1e-6)


def test_frozen_lake(method):
    lake = rl.MDP.from_gymnasium("FrozenLake-v1")
    best = rl.solve(lake, gamma=1, method=method)
    assert best.start_value == pytest.approx(14 / 17, abs=1e-6)
    assert rl.evaluate(lake, best.policy, gamma=1).start_value == pytest.approx(14 / 17, abs=1e-6)
    assert rl.solve(lake, horizon=100).start_value == pytest.approx(0.7441903, abs=1e-7)


def test_taxi(method):
    taxi = rl.MDP.from_gymnasium("Taxi-v4")
    assert rl.solve(taxi, gamma=1, method=method).start_value == pytest.approx(7.93, abs=1e-6)
    assert rl.solve(taxi, gamma=0.99, method=method).start_value == pytest.approx(6.327, abs=5e-4)


@pytest.mark.parametrize(
    ("make", "optimum", "exploring"),
    [(rl.envs.cliff_walking, -13, "-50.80"), (rl.envs.windy_grid, -15, "-17.053")],
)
def test_epsilon_greedy_on_the_optimum(make, optimum, exploring):
    best = rl.solve(mdp := make(), gamma=1)
    assert best.start_value == pytest.approx(optimum)
    greedy = best.optimal_actions / best.optimal_actions.sum(axis=1, keepdims=True).clip(1)
    found = rl.evaluate(mdp, 0.9 * greedy + 0.025, gamma=1).start_value
    assert f"{found:.{len(exploring) - 4}f}" == exploring


def test_dyna_maze_takes_fourteen_steps():
    assert rl.solve(rl.envs.dyna_maze(), gamma=0.95).start_value == pytest.approx(0.95**13)


def test_car_rental_matches_the_books_figure():
    best = rl.solve(rl.envs.car_rental(), gamma=0.9)
    assert [best.action(cars) for cars in [(20, 0), (0, 20), (10, 10), (0, 0)]] == [5, -4, 0, 0]
    assert best.value((0, 0)) == pytest.approx(420, abs=2)
