"""Odd but legal input to train, sweep and Agent, and illegal input in every argument."""

import copy
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from strategies import LEARNERS, ONE_STEP, ragged_model, seeds

import rlfast as rl

GRID = rl.envs.gridworld("S..\n.XG", slip=0.2).with_time_limit(30)
Q = rl.QLearning(gamma=0.9)
any_learner = st.one_of(*LEARNERS.values())


def bandit(rewards):
    """One state, and an episode of one step."""
    arms = np.arange(len(rewards))
    return rl.MDP.from_outcomes(0 * arms, arms, 0 * arms, 1, rewards, terminated=True)


def scaled(factor):
    """A slippery ring with one illegal action."""
    return rl.MDP.from_outcomes(
        state=[0, 0, 0, 1, 1],
        action=[0, 0, 1, 1, 1],
        next_state=[0, 1, 1, 0, 2],
        probability=[0.3, 0.7, 1, 0.8, 0.2],
        reward=factor * np.array([1, -2, 0.5, -1, 3]),
        time_limit=9,
    )


def in_odd_layouts(table):
    """The same numbers, which float32 must hold exactly, in memory of every kind."""
    locked = table.copy()
    locked.flags.writeable = False
    unaligned = np.frombuffer(b"-" + table.tobytes(), offset=1).reshape(table.shape)
    strided = np.repeat(table[::-1], 2, axis=0)[::-2]
    converted = (table.astype(dtype) for dtype in (np.float32, ">f8", object))
    return [locked, unaligned, strided, np.asfortranarray(table), table.tolist(), *converted]


# ---- Odd but legal ----


@settings(max_examples=40)
@given(learner=any_learner, seed=seeds)
def test_one_state_with_one_action_is_worth_its_reward(learner, seed):
    run = rl.train(bandit([2.5]), replace(learner, alpha=0.5), episodes=300, seed=seed)
    assert_allclose(run.v, [2.5], atol=1e-5)
    assert (run.steps, set(run.returns), set(run.lengths)) == (300, {2.5}, {1})


@pytest.mark.parametrize("arms", [33, 64, 65, 255, 256, 257, 5000])
def test_optimism_tries_each_of_many_actions_once(arms, level):
    rewards = np.random.default_rng(arms).permutation(arms) - 2.0 * arms
    learner = rl.QLearning(gamma=1, alpha=1, epsilon=0)
    run = rl.train(bandit(rewards), learner, episodes=arms + 3, seed=arms)
    assert_array_equal(run.q[0], rewards)
    assert_array_equal(run.returns[arms:], [rewards.max()] * 3)


@pytest.mark.parametrize("kind", LEARNERS)
@settings(max_examples=2)
@given(data=st.data(), seed=seeds)
def test_wide_rows_with_illegal_actions_equal_the_reference(kind, data, seed):
    call = ragged_model(seed % 3, 2, 400, 1, 7), data.draw(LEARNERS[kind])
    fast, plain = (train(*call, steps=40, seed=seed) for train in (rl.train, rl.reference.train))
    assert_array_equal(fast.q, plain.q)


@settings(max_examples=60)
@given(learner=any_learner, seed=seeds, power=st.sampled_from([-800, 900]))
def test_huge_and_tiny_rewards_only_scale_the_values(learner, seed, power):
    def learn(factor):
        changes = {"q0": 0.0}
        if getattr(learner, "exploration", None) is not None:
            changes["exploration"] = rl.EpsilonGreedy(0.3)
        if isinstance(learner, rl.DynaQ):
            changes["threshold"] = 1e-3 * factor
        return rl.train(scaled(factor), replace(learner, **changes), steps=200, seed=seed).q

    assert_array_equal(learn(2.0**power), learn(1.0) * 2.0**power)


def test_subnormal_rewards_still_rank_the_actions():
    mdp = bandit([5e-324, 15e-324, 10e-324])
    study = rl.sweep(mdp, Q, runs=8, steps=200, seed=0, threads=1, keep_q=True)
    assert_array_equal(study.q[0, :, 0], [[5e-324, 15e-324, 10e-324]] * 8)
    assert study.rerun(0, 0).action(0) == 1


@pytest.mark.parametrize("name", ["q0", "truth", "policy", "target"])
def test_the_layout_of_a_table_does_not_matter(name):
    def learn(table):
        learner = {
            "q0": lambda: rl.QLearning(gamma=0.9, q0=table),
            "truth": lambda: Q,
            "policy": lambda: rl.TD(gamma=0.9, policy=table),
            "target": lambda: rl.Sarsa(gamma=0.9, target=table),
        }[name]()
        options = {"steps": 99, "seed": 0, "truth": table if name == "truth" else None}
        run = rl.train(GRID, learner, **options)
        study = rl.sweep(GRID, learner, runs=7, threads=1, keep_q=True, **options)
        return np.concatenate([run.q.ravel(), run.history.error, study.q.ravel()])

    table = np.random.default_rng(0).multinomial(8, [0.25] * 4, GRID.n_states) / 8
    for other in in_odd_layouts(table):
        assert_array_equal(learn(other), learn(table))


@pytest.mark.parametrize("budget", ["steps", "episodes"])
def test_a_run_of_nothing_answers_every_question(budget, tmp_path):
    rl.train(GRID, Q, **{budget: 0}, seed=1, track=1).save(tmp_path / "run")
    run = rl.load(tmp_path / "run")
    assert (run.steps, run.episodes, len(run.history.steps), run.value((0, 0))) == (0, 0, 0, 0)
    assert repr(run).endswith("0 steps, 0 episodes>")
    assert len(run.to_frame()) == GRID.n_states
    assert_array_equal(run.resume(steps=50).q, rl.train(GRID, Q, steps=50, seed=1).q)


def test_a_sweep_in_which_no_episode_ends_answers_every_question():
    study = rl.sweep(rl.envs.cliff_walking(), Q, runs=1, steps=1, bins=9, threads=1024)
    assert np.isnan([*study.mean(), study.scores()]).all()
    assert len(study.to_frame()) == 1
    with pytest.raises(ValueError, match="no episode ended"):
        study.best()


def test_the_largest_counts_are_taken_as_they_are():
    mdp, most = GRID.with_time_limit(2**62), 2**62
    learner = rl.Sarsa(gamma=0.9, n=most, epsilon=rl.Linear(0.5, 0, steps=most))
    run = rl.train(mdp, learner, episodes=np.uint8(20), seed=np.uint64(2**64 - 1), track=most)
    plain = rl.reference.train(mdp, learner, episodes=20, seed=2**64 - 1)
    assert_array_equal(run.q, plain.q)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_is_as_read_only_as_its_original(clone):
    learner = rl.TD(gamma=0.9, policy=np.zeros(GRID.n_states), q0=np.ones(GRID.n_states))
    run = clone(rl.train(GRID, learner, steps=9, track=3))
    study = clone(rl.sweep(GRID, learner, runs=1, steps=9, keep_q=True))
    arrays = run.q, run.returns, run.history.change, run.learner.q0, run.learner.policy, study.q
    assert not any(array.flags.writeable for array in arrays)


def test_a_model_can_be_asked_about_one_policy_after_another_and_is_then_freed():
    mdp = bandit([1, 5])
    policies = [[0], [0], [1], [[0.0, 1.0]], lambda _: 0, [0]]
    values = [rl.train(mdp, rl.TD(gamma=1, policy=one), steps=1).v[0] for one in policies]
    assert values == [1, 1, 5, 5, 1, 1]
    reference = weakref.ref(mdp)
    del mdp
    assert reference() is None


# ---- Threads ----


@pytest.mark.threaded
@pytest.mark.parametrize("options", [{"episodes": 20}, {"steps": 99, "greedy_value": True}])
def test_threads_change_no_bit(options):
    learners = [*(kind(gamma=0.9) for kind in ONE_STEP), rl.DynaQ(gamma=0.9)]
    options = options | {"seed": 0, "bins": 2, "keep_q": True, "truth": np.zeros(GRID.n_states)}
    one, many = (rl.sweep(GRID, learners, runs=30, threads=count, **options) for count in (1, 4))
    for name in "q", "returns", "errors", "steps":
        assert_array_equal(getattr(many, name), getattr(one, name))


@pytest.mark.threaded
def test_threads_resume_one_run():
    run = rl.train(GRID, rl.Sarsa(gamma=0.9, n=3), steps=100, seed=0)
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda _: run.resume(steps=9900).q, range(8)))
    assert_array_equal(tables, [rl.train(GRID, run.learner, steps=10_000, seed=0).q] * 8)


# ---- Illegal ----

JUNK = [-1, np.nan, np.inf, 1j, 10**30, "1", b"1", [], np.empty((0, 4)), {}, object()]


def assert_refuses_junk(call, name, *, taken=()):
    for junk in JUNK:
        if not any(junk is legal for legal in taken):
            with pytest.raises((TypeError, ValueError), match=name):
                call(**{name: junk})


@pytest.mark.parametrize("name", ["steps", "seed", "sampling", "track", "truth", "progress"])
def test_train_names_a_bad_argument(name):
    assert_refuses_junk(lambda **junk: rl.train(GRID, Q, **{"steps": 5} | junk), name)


@pytest.mark.parametrize(
    "name", ["runs", "episodes", "seed", "threads", "keep_q", "bins", "truth", "greedy_value"]
)
def test_sweep_names_a_bad_argument(name):
    assert_refuses_junk(lambda **junk: rl.sweep(GRID, Q, **{"runs": 1, "episodes": 5} | junk), name)


@pytest.mark.parametrize("kind", [*ONE_STEP, rl.MonteCarlo, rl.DynaQ, rl.TD])
def test_a_learner_names_a_bad_field(kind):
    def learn(**junk):
        needed = {"gamma": 0.9} | ({"policy": "uniform"} if kind is rl.TD else {})
        rl.train(GRID, kind(**needed | junk), steps=5)

    numbers = {"q0": [-1, 10**30], "threshold": [10**30]}
    for field in fields(kind):
        taken = [junk for junk in JUNK if type(junk) is int and junk in numbers.get(field.name, ())]
        assert_refuses_junk(learn, field.name, taken=taken)


def test_results_name_a_bad_argument():
    run, study = rl.train(GRID, Q, steps=5), rl.sweep(GRID, Q, runs=1, steps=5)
    assert_refuses_junk(run.resume, "episodes")
    assert_refuses_junk(run.value, "state")
    assert_refuses_junk(run.action, "state")
    assert_refuses_junk(run.plot, "kind")
    assert_refuses_junk(study.mean, "confidence")
    assert_refuses_junk(study.scores, "last")
    assert_refuses_junk(study.best, "metric")
    assert_refuses_junk(lambda run_index: study.rerun(0, run_index), "run_index")


@pytest.mark.parametrize("objective", [{"average": True}, {"horizon": 3}, {"gamma": 0.5}])
def test_a_solution_to_another_objective_is_no_truth(objective):
    mdp = rl.envs.river_swim()
    with pytest.raises(ValueError, match="truth"):
        rl.train(mdp, Q, steps=5, truth=rl.solve(mdp, **objective))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rl.sweep(GRID, Q, runs=2**62, steps=1), "past the limit"),
        (lambda: rl.sweep(GRID, Q, runs=1, steps=2**62, bins=2**62), "past the limit"),
        (lambda: rl.sweep(GRID, [], runs=1, steps=1), "at least one learner"),
        (lambda: rl.grid(rl.Sarsa, gamma=1, n=range(1, 10**12)), "at most 1,000,000"),
        (lambda: rl.DynaQ(gamma=1, planning_steps=10**7), "at most 1,000,000"),
        (lambda: rl.Exponential(1e200, 1e-200, steps=9), "end / start must be above 0"),
        (lambda: rl.Exponential(1e-200, 1e200, steps=9), "end / start must be finite"),
        (lambda: rl.Agent(10**9, Q), "the number of actions must be at most"),
    ],
)
def test_what_is_past_a_limit_is_refused_before_any_work(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
