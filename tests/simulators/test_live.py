import itertools
import pickle

import gymnasium
import joblib
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import RecordEpisodeStatistics, TransformReward

import rlfast as rl

Q = rl.QLearning(gamma=0.9)


class Parade(gymnasium.Env):
    """Shows some observations in turn. In the i-th, the action 5 + i % 2 pays 1."""

    action_space = spaces.Discrete(2, start=5)

    def __init__(self, space, observations):
        self.observation_space, self.observations = space, observations

    def reset(self, *, seed=None, options=None):
        self.index = 0
        return self.observations[0], {}

    def step(self, action):
        reward = np.float32(action == 5 + self.index % 2)
        self.index += 1
        is_over = np.bool_(self.index == len(self.observations))
        return None if is_over else self.observations[self.index], reward, is_over, False, {}


class Interrupting(gymnasium.Wrapper):
    def __init__(self, env, method, calls):
        super().__init__(env)
        original, count = getattr(self, method), itertools.count(1)

        def interrupt_once(*arguments, **options):
            answer = original(*arguments, **options)
            if next(count) == calls:
                raise KeyboardInterrupt
            return answer

        setattr(self, method, interrupt_once)


def test_a_run_has_the_bits_of_the_same_model(field_model, controller, assert_same_run):
    mdp = field_model(4, 2, time_limit=12)
    runs = (rl.train(p, controller, steps=400, seed=1) for p in (rl.to_gymnasium(mdp), mdp))
    assert_same_run(*runs)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(50, start=-25),
        spaces.Discrete(2**62),
        spaces.Tuple([spaces.Discrete(9), spaces.Tuple([spaces.MultiBinary(3)])]),
        spaces.MultiDiscrete([[3, 4], [5, 6]], start=[[0, -2], [7, 1]]),
        spaces.MultiBinary(200),
        spaces.Box(-(2**63), 2**63 - 2, (1,), np.int64),
        spaces.Dict([("z", spaces.Box(0, 9, (2,), int)), ("a", spaces.Discrete(3))]),
    ],
    ids=repr,
)
def test_every_kind_of_discrete_observation_is_learnt(space, tmp_path):
    space.seed(0)
    observations = list({repr(one): one for one in (space.sample() for _ in range(8))}.values())
    rl.train(
        Parade(space, observations), rl.QLearning(gamma=0, epsilon=1), episodes=20, seed=0
    ).save(tmp_path / "run")
    run = rl.load(tmp_path / "run")
    assert [run.action(one) for one in observations] == [
        5 + i % 2 for i in range(len(observations))
    ]
    assert np.count_nonzero(run.v) == len(observations)
    assert [run.states.index(state) for state in run.states] == list(range(len(run.q)))


def test_blackjack_is_learnt():
    run = rl.train("Blackjack-v1", rl.MonteCarlo(gamma=1, epsilon=0.3), episodes=12_000, seed=0)
    stick, hit = 0, 1
    assert np.mean([run.action((20, card, 0)) == stick for card in range(1, 11)]) == 1
    assert np.mean([run.action((11, card, 0)) == hit for card in range(1, 11)]) >= 0.8
    assert run.value((21, 5, 1)) > 0.8 > -0.3 > run.value((16, 10, 0))


def test_a_policy_is_given_the_observations_labels():
    learner = rl.MonteCarlo(gamma=1, policy=lambda state: int(state[0] < 20))
    run = rl.train("Blackjack-v1", learner, episodes=1500, seed=0)
    assert run.value((20, 10, 0)) == pytest.approx(0.43, abs=0.25)


def test_wrappers_are_respected():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False, max_episode_steps=9)
    env = RecordEpisodeStatistics(TransformReward(lake, lambda reward: reward - 2))
    run = rl.train(env, Q, episodes=50, seed=0)
    assert run.returns.tolist() == list(env.return_queue)
    assert (run.lengths.max(), run.q.shape) == (9, (16, 4))
    assert run.returns.max() < 0


def test_a_masked_action_is_never_taken():
    run = rl.train("Taxi-v4", rl.QLearning(gamma=0.9, epsilon=1), episodes=5, seed=0)
    assert run.returns.min() >= -200  # a wrong pick-up or drop-off costs 10
    taxi = gymnasium.make("Taxi-v4").unwrapped
    for state in np.flatnonzero(np.isinf(run.q).any(axis=1)):
        np.testing.assert_array_equal(np.isfinite(run.q[state]), taxi.action_mask(state))


@pytest.mark.parametrize("first", [0, 7, 1300])
def test_two_short_runs_equal_a_long_one(first, tmp_path, assert_same_run):
    learner = rl.Sarsa(gamma=0.9, n=3, q0="random")
    env = gymnasium.make("FrozenLake-v1")
    whole = rl.train(env, learner, steps=1500, seed=3)
    part = rl.train("FrozenLake-v1", learner, steps=first, seed=3)
    part.save(tmp_path / "run")
    assert_same_run(rl.load(tmp_path / "run").resume(steps=1500 - first), whole)
    assert_same_run(pickle.loads(pickle.dumps(part)).resume(steps=1500 - first, problem=env), whole)


@pytest.mark.parametrize("learner", [rl.MonteCarlo, lambda **options: rl.Sarsa(n=5, **options)])
def test_an_episode_that_cannot_be_replayed_is_truncated(learner):
    space = spaces.Discrete(9)
    run = rl.train(Parade(space, [0, 1, 2]), learner(gamma=0.5, alpha=1, q0=8), steps=1, seed=0)
    resumed = run.resume(episodes=2, problem=Parade(space, [3, 4, 5]))
    assert resumed.lengths.tolist() == [1, 3]
    assert resumed.q[0].min() == resumed.returns[0] + 0.5 * 8


def test_a_file_cannot_name_a_module_to_import(tmp_path):
    rl.train("gymnasium.envs:FrozenLake-v1", Q, steps=1).save(tmp_path / "run")
    assert rl.load(tmp_path / "run").problem.env is None


def test_sweeps_repeat_however_they_are_divided():
    def study():
        return rl.sweep(env, [Q, Q], runs=3, episodes=20, seed=0, keep_q=True, threads=2)

    env = gymnasium.make("FrozenLake-v1")
    serial = study()
    with joblib.parallel_config("threading", n_jobs=2):
        np.testing.assert_array_equal(study().lengths, serial.lengths)
    np.testing.assert_array_equal(serial.rerun(1, 2).lengths, serial.lengths[0, 2])
    assert (serial.lengths[0, 0] != serial.lengths[0, 1]).any()


@pytest.mark.parametrize("method", ["step", "reset"])
def test_ctrl_c_inside_the_environment_keeps_the_work(method, assert_same_run):
    def interrupting():
        return Interrupting(gymnasium.make("FrozenLake-v1"), method, 30)

    with pytest.raises(rl.Interrupted) as stop:
        rl.train(interrupting(), Q, episodes=40, seed=0)
    part = stop.value.partial
    assert 29 in (part.steps, part.episodes)
    resumed = part.resume(episodes=40 - part.episodes)
    assert resumed.lengths.sum() == resumed.steps
    if method == "step":
        assert_same_run(resumed, rl.train("FrozenLake-v1", Q, episodes=40, seed=0))
    with pytest.raises(rl.Interrupted) as stop:
        rl.sweep(interrupting(), Q, runs=40, steps=2, seed=0)
    assert stop.value.partial.steps[0, [0, -1]].tolist() == [2, 0]


def test_the_environments_own_exception_comes_through():
    with pytest.raises(ZeroDivisionError):
        rl.train(TransformReward(gymnasium.make("Taxi-v4"), lambda r: r // 0), Q, steps=5)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ("CartPole-v1", "rlfast.discretise"),
        (rl.envs.cart_pole(), "rlfast.discretise"),
        ("Pendulum-v1", "must be Discrete"),
        ("Nowhere-v0", "cannot make"),
        (Parade(spaces.Text(3), []), "cannot index"),
    ],
)
def test_what_a_table_cannot_hold_is_refused(problem, message):
    with pytest.raises(ValueError, match=message):
        rl.train(problem, Q, steps=1)
