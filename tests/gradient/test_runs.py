"""Reinforce through train, sweep, resume and save, on each kind of problem."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import rlfast as rl

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces

LEARNER = rl.Reinforce(gamma=0.9)
UPRIGHT = [0, 0, 0.01, 0]


class Doors(gymnasium.Env):
    """One step: door 5 pays if the hint is positive, and door 6 if not. Door 7 is locked."""

    action_space = spaces.Discrete(3, start=5)
    observation_space = spaces.Dict(hint=spaces.Box(-1, 1, (1, 1)), day=spaces.Discrete(7))
    steps_until_ctrl_c = -1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = {"hint": self.np_random.uniform(-1, 1, (1, 1)), "day": 3}
        return self.seen, {"action_mask": [1, 1, 0]}

    def step(self, action):
        assert action != 7
        self.steps_until_ctrl_c -= 1
        if self.steps_until_ctrl_c == 0:
            raise KeyboardInterrupt
        return self.seen, float((action == 5) == (self.seen["hint"].item() > 0)), True, False, {}


def binned(env):
    return rl.discretise(env, [1, 1, 6, 6], low=[0, 0, -0.2, -2], high=[1, 1, 0.2, 2])


PROBLEMS = {
    "model": (rl.envs.causeway, (2, 0)),
    "features": (rl.envs.short_corridor, 0),
    "compiled": (rl.envs.cart_pole, UPRIGHT),
    "binned": (lambda: binned(rl.envs.cart_pole()), UPRIGHT),
    "live": (lambda: "CartPole-v1", UPRIGHT),
    "live and binned": (lambda: binned("CartPole-v1"), UPRIGHT),
    "live tuples": (lambda: "Blackjack-v1", (20, 10, 0)),
}


@pytest.mark.parametrize("hidden", [None, 5])
@pytest.mark.parametrize("kind", PROBLEMS)
def test_short_runs_through_a_file_equal_one_long_run(kind, hidden, tmp_path):
    make, seen = PROBLEMS[kind]
    learner = rl.Reinforce(gamma=0.9, hidden=hidden, alpha=rl.Linear(0.3, 0.1, steps=200))
    whole = rl.train(make(), learner, steps=300, seed=1)
    first = rl.train(make(), learner, steps=101, seed=1)
    first.resume(steps=2).save(tmp_path / "run")
    parts = pickle.loads(pickle.dumps(rl.load(tmp_path / "run").resume(steps=197)))
    assert (first.steps, parts.steps) == (101, 300)
    assert np.array_equal(parts.returns, whole.returns)
    assert np.array_equal(parts.probabilities(seen), whole.probabilities(seen))
    assert pickle.loads(pickle.dumps(parts)).value(seen) == whole.value(seen)
    assert len(whole.to_frame()) == len(getattr(whole, "states", whole.returns))


def test_a_file_of_version_1_opens_and_resumes():
    run = rl.load(Path(__file__).parents[1] / "saved" / "policy_run-v1.rlfast")
    fresh = rl.train(rl.envs.cart_pole(), rl.Reinforce(gamma=0.99, hidden=3), steps=150, seed=0)
    assert run.resume(steps=50).probabilities(UPRIGHT) == pytest.approx(
        fresh.probabilities(UPRIGHT)
    )


def test_a_sweep_does_not_depend_on_how_it_is_divided(tmp_path):
    joblib = pytest.importorskip("joblib")
    learners = rl.grid(rl.Reinforce, gamma=0.99, hidden=[None, 4])
    given = {"learners": learners, "runs": 3, "episodes": 30, "seed": 0}
    study = rl.sweep(rl.envs.cart_pole(), **given, threads=1)
    others = [rl.sweep(rl.envs.cart_pole(), **given, threads=3, checkpoint=tmp_path) for _ in "ab"]
    with joblib.parallel_config("threading", n_jobs=2):
        others.append(rl.sweep(rl.envs.cart_pole(), **given))
    assert all(np.array_equal(other.returns, study.returns) for other in others)
    assert np.array_equal(study.rerun(1, 2).returns, study.returns[1, 2])


def test_a_sweep_mixes_reinforce_with_tabular_learners_on_a_live_environment():
    study = rl.sweep("FrozenLake-v1", [LEARNER, rl.Sarsa(gamma=0.9)], runs=2, episodes=20, seed=0)
    assert np.array_equal(study.rerun(0, 1).lengths, study.lengths[0, 1])
    assert study.rerun(0, 1).stochastic_policy.shape == (16, 4)


def test_nested_observations_shifted_actions_and_masks():
    run = rl.train(Doors(), LEARNER, episodes=500, seed=0)
    answers = [run.action({"hint": [[x]], "day": 3}, legal=[1, 1, 0]) for x in (0.5, -0.5)]
    assert answers == [5, 6]
    with pytest.raises(ValueError, match="pass them as legal="):
        run.action({"hint": [[0.5]], "day": 3})


def test_a_table_remembers_the_simulators_legal_actions():
    run = rl.train("Taxi-v4", LEARNER, steps=500, seed=0)
    taxi = gymnasium.make("Taxi-v4").unwrapped
    met = np.flatnonzero(run.weights["logits"].any(axis=1))
    assert len(met) > 10
    for state in met.tolist():
        assert np.array_equal(run.probabilities(state) > 0, taxi.action_mask(state))
        assert np.array_equal(run.probabilities(state), run.stochastic_policy[state])


def test_ctrl_c_inside_a_live_step_keeps_a_run_that_resumes():
    env = Doors()
    env.steps_until_ctrl_c = 40
    with pytest.raises(rl.Interrupted) as caught:
        rl.train(env, LEARNER, steps=100, seed=0)
    resumed = caught.value.partial.resume(steps=61)
    assert np.array_equal(resumed.returns, rl.train(Doors(), LEARNER, steps=100, seed=0).returns)


def test_terminal_states_have_no_action():
    run = rl.train(rl.envs.short_corridor(), LEARNER, episodes=5, track=1, seed=0)
    assert (run.action(3), run.value(3), run.policy[3]) == (None, 0, -1)
    assert 0 < run.history.change.max() < 1


CART, CORRIDOR = rl.envs.cart_pole(), rl.envs.short_corridor()
REFUSED = {
    "no hidden layer": lambda: rl.Reinforce(gamma=1, policy="linear", hidden=3),
    "no PerVisit": lambda: rl.Reinforce(gamma=1, alpha=rl.PerVisit(1)),
    "needs features": lambda: rl.train("Taxi-v4", rl.Reinforce(gamma=1, policy="linear"), steps=1),
    "discretise": lambda: rl.train(CART, rl.Reinforce(gamma=1, policy="tabular"), steps=1),
    "cannot index": lambda: rl.sweep(CART, [LEARNER, rl.Sarsa(gamma=1)], runs=1, steps=1),
    "keep_q needs": lambda: rl.sweep(CORRIDOR, LEARNER, runs=1, steps=1, keep_q=True),
    "one-step QLearning": lambda: rl.train(CORRIDOR, LEARNER, steps=1, sampling="transitions"),
    "does not hold 4": lambda: rl.train(CART, LEARNER, steps=1).action([1, 2]),
    "is infinite": lambda: rl.train(CART, LEARNER, steps=1).action([1, 2, 3, np.inf]),
    "one length": lambda: rl.imitate(CART, LEARNER, [UPRIGHT], [0, 1]),
    "no action 2": lambda: rl.imitate(CART, LEARNER, [UPRIGHT], [2]),
    "1 is not finite": lambda: rl.imitate(CART, LEARNER, np.array([UPRIGHT, [np.nan] * 4]), [0, 1]),
    "pair 1 is not legal": lambda: rl.imitate(CORRIDOR, LEARNER, [0, 3], ["left", "left"]),
    "row for each of 4": lambda: CORRIDOR.with_features([1, 2]),
    "state 2 are not all finite": lambda: CORRIDOR.with_features([1, 2, np.nan, 4]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_is_named(message):
    with pytest.raises(ValueError, match=message):
        REFUSED[message]()


class ShiftingMask(gymnasium.Env):
    """One state, in which other actions are legal at each of an episode's four steps."""

    action_space, observation_space = spaces.Discrete(3), spaces.Discrete(1)

    def __init__(self):
        self.steps = []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, self._info()

    def step(self, action):
        self.steps.append((self.mask, action))
        return 0, float(action), len(self.steps) % 4 == 0, False, self._info()

    def _info(self):
        self.mask = np.arange(3) != self.np_random.integers(4)
        return {"action_mask": self.mask}


def test_a_table_follows_legal_actions_that_change_within_a_state():
    env, logits = ShiftingMask(), np.zeros(3)
    learner = rl.Reinforce(gamma=0.5, alpha=0.1, baseline=False, adaptive=False)
    run = rl.train(env, learner, episodes=30, seed=0)
    for first in range(0, 120, 4):
        masks, actions = map(np.array, zip(*env.steps[first : first + 4], strict=True))
        weights = masks * np.exp(logits)
        slopes = np.eye(3)[actions] - weights / weights.sum(axis=1, keepdims=True)
        logits += 0.1 * np.cumsum((actions * 0.5 ** np.arange(4))[::-1])[::-1] @ slopes
    assert run.weights["logits"][0] == pytest.approx(logits)
    for mask in [1, 1, 0], [0, 1, 1], [1, 1, 1], [1, 0, 0]:
        weights = mask * np.exp(logits)
        assert run.probabilities(0, legal=mask) == pytest.approx(weights / weights.sum())
