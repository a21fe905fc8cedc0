"""``MDP.from_function`` and the built-in planning problems."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import poisson

import rlfast as rl


def test_only_reachable_states_are_explored():
    asked = []

    def outcomes(state, action):
        asked.append(state)
        yield 0.5, state + 2, 1, state == 2
        yield 0.5, 0, 0
        yield 0, -1, 0

    mdp = rl.MDP.from_function(0, ["go"], outcomes, time_limit=9)
    assert (asked, mdp.states, mdp.start.tolist(), mdp.time_limit) == (
        [0, 2],
        [0, 2, 4],
        [1, 0, 0],
        9,
    )
    assert mdp.outcomes(2, "go") == [(0.5, 4, 1, True), (0.5, 0, 0, False)]


def test_a_state_first_met_at_an_ending_is_still_explored():
    table = {"a": [(0.5, "b", 0, True), (0.5, "b", 0, False)], "b": [(1, "a", 4, True)]}
    mdp = rl.MDP.from_function({"a": 1}, ["go"], lambda state, action: table[state])
    assert rl.solve(mdp, gamma=1).start_value == 2


@pytest.mark.parametrize(
    ("outcomes", "error", "message"),
    [
        (lambda s, a: [(1, s + 1, 0)], ValueError, "max_states=100"),
        (lambda s, a: [(0.5, s, 0)], ValueError, "state 0, action 'go' sum to 0.5"),
        (lambda s, a: [], ValueError, "state 0, action 'go' has no outcome"),
        (lambda s, a: None, TypeError, "outcomes of state 0, action 'go' are None"),
        (lambda s, a: (1, s, 0), TypeError, "has the outcome 1"),
        (lambda s, a: [(1, [s], 0)], TypeError, "hashable"),
        (lambda s, a: [(1, s, "0")], TypeError, "state 0, action 'go'"),
        (lambda s, a: [(1, s, np.nan)], ValueError, "must be finite"),
    ],
)
def test_a_bad_function_is_named(outcomes, error, message):
    with pytest.raises(error, match=message):
        rl.MDP.from_function(0, ["go"], outcomes, max_states=100)


def test_car_rental_matches_a_direct_sum():
    def day(cars, requests, returns):
        evening, rented = np.zeros(4), 0
        asked, back = poisson.pmf(range(40), requests), poisson.pmf(range(40), returns)
        for wanted, returned in product(range(40), repeat=2):
            evening[min(max(cars - wanted, 0) + returned, 3)] += asked[wanted] * back[returned]
            rented += asked[wanted] * back[returned] * min(cars, wanted)
        return evening, rented

    mdp = rl.envs.car_rental(max_cars=3, max_move=2)
    (first, first_rented), (second, second_rented) = day(1, 3, 3), day(3, 4, 2)
    probability, _, reward, _ = zip(*mdp.outcomes((3, 2), 2), strict=True)
    assert_allclose(probability, np.outer(first, second).ravel(), rtol=1e-12)
    assert_allclose(reward, 10 * (first_rented + second_rented) - 4, rtol=1e-12)
    assert mdp.legal[mdp.states.index((1, 0))].tolist() == [False, False, True, True, False]


def test_inventory_by_hand_and_its_policy_is_s_S():
    probability, left, reward, _ = zip(*rl.envs.inventory(demand=1).outcomes(1, 1), strict=True)
    assert (left, reward) == ((0, 1, 2), (8, 0, -8))
    assert_allclose(probability, [1 - 2 / np.e, 1 / np.e, 1 / np.e])
    orders = rl.solve(rl.envs.inventory(), gamma=0.95).policy
    ordering = np.flatnonzero(orders)
    assert ordering.tolist() == list(range(len(ordering)))
    assert len(set(ordering + orders[ordering])) == 1


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (rl.envs.gambler, {"heads": 2}),
        (rl.envs.gambler, {"goal": 10**6}),
        (rl.envs.forest, {"ages": 1}),
        (rl.envs.car_rental, {"requests": 3}),
        (rl.envs.inventory, {"demand": -1}),
    ],
)
def test_bad_settings_are_named(make, options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must be"):
        make(**options)
