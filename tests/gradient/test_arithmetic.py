"""The updates against hand-worked numbers and finite differences."""

import math
from dataclasses import replace

import numpy as np
import pytest

import rlfast as rl

TEXTBOOK = {"baseline": False, "adaptive": False, "standardise": False}


def chain(rewards):
    """State t leads to t + 1 and pays rewards[t][action]."""
    steps, width = np.shape(rewards)
    state = np.repeat(np.arange(steps), width)
    action = np.tile(np.arange(width), steps)
    return rl.MDP.from_outcomes(state, action, state + 1, 1, np.ravel(rewards), start=0)


def test_one_episode_by_hand_has_the_discount_factor():
    learner = rl.Reinforce(gamma=0.5, alpha=2, **TEXTBOOK)
    run = rl.train(chain([[1, 1], [2, 2], [4, 4]]), learner, episodes=1, seed=0)
    # The returns are 3, 4, 4; times γᵗ they are 3, 2, 1; and α (one-hot - π) is ±1.
    assert np.sort(run.weights["logits"]).tolist() == [[-3, 3], [-2, 2], [-1, 1], [0, 0]]


def test_the_first_adaptive_step_has_length_alpha_and_the_baseline_is_the_return():
    run = rl.train(chain([[7, 7], [-2, -2]]), rl.Reinforce(gamma=1, alpha=0.25), episodes=1, seed=0)
    assert np.linalg.norm(run.weights["logits"], axis=1) == pytest.approx([0.25, 0.25, 0])
    assert run.v.tolist() == [5, -2, 0]


def test_imitation_by_hand():
    mdp = chain([[0, 0, 0]]).with_features([[1, 2], [0, 0]])
    learner = rl.Reinforce(gamma=1, alpha=3, **TEXTBOOK)
    weights = rl.imitate(mdp, learner, [0], [2], epochs=1).weights
    assert weights["bias"] == pytest.approx([-1, -1, 2])
    assert weights["weights"] == pytest.approx(np.outer([-1, -1, 2], [1, 2]))


def log_policy(weights, mdp, state, action):
    """From the formula in the docstring of PolicyRun.weights."""
    if "logits" in weights:
        logits = weights["logits"][state]
    else:
        if mdp.features is None:
            phi = weights["hidden_weights"][state].clip(0)
        else:
            phi = mdp.features[state]
            if "mean" in weights:
                phi = ((phi - weights["mean"]) * weights["scale"]).clip(-10, 10)
            if "hidden_bias" in weights:
                phi = (phi @ weights["hidden_weights"] + weights["hidden_bias"]).clip(0)
        logits = weights["weights"] @ phi + weights["bias"]
    return logits[action] - np.logaddexp.reduce(logits[mdp.legal[state]])


@pytest.mark.parametrize("hidden", [None, 9])
@pytest.mark.parametrize(("n_features", "standardise"), [(0, False), (3, False), (11, True)])
def test_a_step_is_the_gradient_by_finite_differences(level, hidden, n_features, standardise):
    # Each pair pays its own power of two, so an episode's return tells which actions it took.
    pairs = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1), (2, 2)]
    state, action = np.transpose(pairs)
    mdp = rl.MDP.from_outcomes(state, action, state + 1, 1, 2.0 ** np.arange(8), start=0)
    if n_features:
        mdp = mdp.with_features(np.random.default_rng(0).normal(size=(4, n_features)))
    options = TEXTBOOK | {"standardise": standardise}
    learner = rl.Reinforce(gamma=0.9, alpha=1e-3, hidden=hidden, **options)
    before = rl.train(mdp, learner, episodes=4, seed=1)
    after = before.resume(episodes=1)
    taken = [i for i in range(8) if int(after.returns[-1]) >> i & 1]

    def objective(weights):
        discounted = [0.9**t * 2**i for t, i in enumerate(taken)]
        logs = [log_policy(weights, mdp, *pairs[i]) for i in taken]
        return sum(sum(discounted[t:]) * logs[t] for t in range(3))

    for name in before.weights.keys() - {"mean", "scale"}:
        step = after.weights[name] - before.weights[name]
        for place in np.ndindex(step.shape):
            up, down = before.weights, before.weights
            up[name][place] += 1e-6
            down[name][place] -= 1e-6
            slope = (objective(up) - objective(down)) / 2e-6
            assert step[place] / 1e-3 == pytest.approx(slope, rel=1e-5, abs=1e-6)
        assert step.any()


@pytest.mark.parametrize("hidden", [None, 4])
@pytest.mark.parametrize("reward", [0, 5])
def test_constant_returns_stay_finite(hidden, reward):
    mdp = chain([[reward, reward]] * 2).with_features([1, 1, 1])
    run = rl.train(mdp, rl.Reinforce(gamma=1, hidden=hidden), episodes=20_000, seed=0)
    assert run.stochastic_policy[:2].sum(axis=1) == pytest.approx([1, 1])
    assert run.value(0) == pytest.approx(2 * reward)


def test_huge_logits_give_a_sure_action():
    learner = rl.Reinforce(gamma=1, alpha=1e12, **TEXTBOOK)
    run = rl.train(chain([[0, 1]]), learner, episodes=50, seed=0)
    assert run.probabilities(0) == pytest.approx([0, 1])


def test_the_softmax_is_right_to_the_last_places(level):
    learner = rl.Reinforce(gamma=1, **TEXTBOOK)
    for gap in np.geomspace(1e-3, 600, 25):
        run = rl.imitate(chain([[0] * 19]), replace(learner, alpha=gap), [0], [3], epochs=1)
        logits = run.weights["logits"][0]
        ratio = run.probabilities(0)[0] / run.probabilities(0)[3]
        assert ratio == pytest.approx(math.exp(logits[0] - logits[3]), rel=2e-15, abs=0)


def test_the_units_of_rewards_and_features_do_not_matter():
    rng = np.random.default_rng(0)
    rewards, features = rng.normal(size=(5, 3)), rng.normal(size=(6, 2))
    plain = chain(rewards).with_features(features)
    scaled = chain(rewards * 1e9).with_features(features * [1e-7, 1e5] + [1e-3, -4e8])
    one, other = (
        rl.train(m, rl.Reinforce(gamma=0.9), episodes=200, seed=0) for m in (plain, scaled)
    )
    np.testing.assert_allclose(one.stochastic_policy, other.stochastic_policy, atol=1e-6)


def test_divergence_is_an_error():
    with pytest.raises(FloatingPointError, match="diverged"):
        rl.train(chain([[1e300, -1e300]]), rl.Reinforce(gamma=1), episodes=10, seed=0)
