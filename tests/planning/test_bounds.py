"""``error_bound`` against exact arithmetic over every policy of small random models."""

import numpy as np
import pytest
from planning_truth import (
    ALMOST_ONE,
    METHODS,
    all_policies,
    distance,
    exact_optimum,
    exact_values,
    random_model,
)

import rlfast as rl

SEEDS = range(25)
LIMIT_ERROR = 1e-30


@pytest.mark.parametrize(("gamma", "scale"), [(0, 1), (0.5, 1e-9), (0.95, 1), (0.99, 1e5)])
def test_discounted_values_and_policies_are_within_the_bound(gamma, scale):
    for seed in SEEDS:
        mdp = random_model(seed, ending=[0, 0.15, 0.9][seed % 3], scale=scale)
        minimize = seed % 2 == 1
        truth = exact_optimum(mdp, gamma, min if minimize else max)
        for method, tol in zip(METHODS * 2, [1e-6] * 5 + [0.1] * 5, strict=True):
            best = rl.solve(mdp, gamma=gamma, method=method, tol=tol, minimize=minimize)
            assert distance(best.v, truth) <= best.error_bound <= tol
            assert distance(best.v, exact_values(mdp, best.policy, gamma)) <= 2 * tol * min(
                1, 4 * scale
            )
            assert best.optimal_actions[np.arange(4), best.policy].all()


@pytest.mark.parametrize("gamma", [1 - 1e-6, 1 - 1e-8])
def test_a_slight_discount_is_refined_past_plain_rounding(gamma):
    for seed in SEEDS:
        mdp = random_model(seed, ending=[0, 0.15][seed % 2], scale=0.1)
        best = rl.solve(mdp, gamma=gamma)
        assert distance(best.v, exact_optimum(mdp, gamma)) <= best.error_bound <= 1e-6


@pytest.mark.parametrize(
    "rewards", [[-1, -2], [0, 0, -1], [0, 0, 0, 0, 1], [0, 0, 0, -3, -3, 1], None]
)
def test_undiscounted_totals_are_right_or_rightly_refused(rewards):
    solved = 0
    for seed in SEEDS:
        mdp = random_model(seed, rewards=rewards, ending=0.3)
        truth = exact_optimum(mdp, ALMOST_ONE)
        for method in METHODS:
            if max(map(abs, truth)) > 1e20:
                with pytest.raises(rl.UnboundedError, match=r"state \d.*average=.*horizon="):
                    rl.solve(mdp, gamma=1, method=method)
                continue
            best = rl.solve(mdp, gamma=1, method=method)
            assert distance(best.v, truth) - LIMIT_ERROR <= best.error_bound <= 1e-6
            assert distance(best.v, exact_values(mdp, best.policy, ALMOST_ONE)) <= 2e-6
            solved += 1
    assert solved >= 25


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_every_policy_evaluates_to_its_exact_value_or_infinity(gamma):
    for seed in SEEDS:
        mdp = random_model(seed, rewards=[0, 0, -1, np.pi], states=3)
        for policy in all_policies(mdp):
            truth = exact_values(mdp, policy, min(gamma, ALMOST_ONE))
            try:
                found = rl.evaluate(mdp, np.array(policy), gamma=gamma)
            except rl.UnboundedError as error:
                found = error.partial
            for value, exact in zip(found.v, truth, strict=True):
                if np.isfinite(value):
                    assert distance(np.array([value]), [exact]) - LIMIT_ERROR <= found.error_bound
                else:
                    assert np.isnan(value) or np.sign(value) * exact > 1e20


@pytest.mark.parametrize("method", ["auto", "policy_iteration"])
def test_gains_are_within_the_bound_or_given_per_state(method):
    for seed in SEEDS:
        mdp = random_model(seed, ending=[0, 0, 0.1][seed % 3])
        truth = [value * (1 - ALMOST_ONE) for value in exact_optimum(mdp, ALMOST_ONE)]
        if max(truth) - min(truth) > 1e-5:
            with pytest.raises(rl.UnboundedError, match="gain differs") as raised:
                rl.solve(mdp, average=True, method=method)
            assert distance(raised.value.partial.gain, truth) < 1e-5
            continue
        best = rl.solve(mdp, average=True, method=method)
        assert distance(np.full(4, best.gain), truth) - LIMIT_ERROR <= best.error_bound <= 1e-6
        assert rl.evaluate(mdp, best.policy, average=True).gain == pytest.approx(
            best.gain, abs=3e-6
        )


@pytest.mark.parametrize("chance", [5e-17, 1e-20])
def test_a_long_horizon_counts_an_ending_too_rare_to_lower_the_mass(chance):
    mdp = rl.MDP.from_outcomes([0, 0], ["go", "go"], [0, 1], [1, chance], [1, 1])
    steps = 100_000
    best = rl.solve(mdp, horizon=steps, tol=1e-8)
    loss = chance * steps * (steps - 1) / 2
    assert abs(steps - best.v[0, 0] - loss) <= best.error_bound <= 1e-8
