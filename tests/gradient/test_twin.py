import numpy as np
import pytest

import rlfast as rl
from rlfast import _core


def tangled_mdp(n_features=0):
    """Chance, noise, illegal actions, terminations and a time limit."""
    rng = np.random.default_rng(0)
    pairs = [(s, a) for s in range(5) for a in range(4) if (s + a) % 3 or s == 0]
    state, action = np.repeat(pairs, 2, axis=0).T
    mdp = rl.MDP.from_outcomes(
        state,
        action,
        rng.integers(6, size=len(state)),
        [0.3, 0.7] * len(pairs),
        rng.normal(size=len(state)),
        reward_std=rng.integers(2, size=len(state)),
        time_limit=7,
    )
    return mdp.with_features(rng.normal(size=(6, n_features))) if n_features else mdp


LEARNERS = [
    rl.Reinforce(gamma=0.9),
    rl.Reinforce(gamma=1, hidden=41, alpha=rl.Linear(0.5, 0.1, episodes=20)),
    rl.Reinforce(gamma=0, policy="tabular", alpha=rl.Exponential(0.5, 0.1, steps=50)),
    rl.Reinforce(gamma=0.5, alpha=0.02, baseline=False, adaptive=False, standardise=False),
]


def assert_twins(ours, twin, observations):
    assert np.array_equal(ours.lengths, twin.lengths)
    np.testing.assert_allclose(ours.returns, twin.returns, atol=1e-12)
    for seen in observations:
        np.testing.assert_allclose(ours.probabilities(seen), twin.probabilities(seen), atol=1e-9)
        assert ours.value(seen) == pytest.approx(twin.value(seen), abs=1e-9)


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
@pytest.mark.parametrize("n_features", [0, 2, 19])
def test_on_a_model(learner, n_features):
    mdp = tangled_mdp(n_features)
    runs = (train(mdp, learner, steps=200, seed=3) for train in (rl.train, rl.reference.train))
    assert_twins(*runs, range(5))


@pytest.mark.parametrize("hidden", [None, 8])
def test_on_cart_pole(hidden):
    env, learner = rl.envs.cart_pole(time_limit=30), rl.Reinforce(gamma=0.99, hidden=hidden)
    runs = (train(env, learner, episodes=15, seed=4) for train in (rl.train, rl.reference.train))
    assert_twins(*runs, [[0, 0.1, -0.05, 0.3], [9, 9, 9, 9]])


@pytest.mark.parametrize("learner", LEARNERS[:3], ids=repr)
@pytest.mark.parametrize("n_features", [0, 3])
def test_imitation_and_then_reinforce(learner, n_features):
    given = tangled_mdp(n_features), learner, [0, 1, 2, 4, 1, 3, 0], [3, 0, 2, 1, 3, 1, 3]
    runs = (
        imitate(*given, epochs=3, batch=3, seed=5).resume(episodes=10)
        for imitate in (rl.imitate, rl.reference.imitate)
    )
    assert_twins(*runs, range(5))


@pytest.mark.parametrize("hidden", [None, 41])
@pytest.mark.parametrize("n_features", [0, 19])
def test_every_level_gives_the_same_bits(level, hidden, n_features):
    def learn():
        learner = rl.Reinforce(gamma=0.9, hidden=hidden)
        return rl.train(tangled_mdp(n_features), learner, steps=3000, seed=0).stochastic_policy

    here = learn()
    _core.set_active_level("baseline")
    assert np.array_equal(here, learn())
