"""Every planning call on odd but legal input, and on illegal input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from planning_truth import METHODS, from_rows, from_tables, garnet, random_model, slippery_grid

import rlfast as rl

OBJECTIVES = [{"gamma": 0.9}, {"gamma": 1}, {"horizon": 7}, {"average": True}]
FOREST = rl.envs.forest(ages=4)


def disguises(array):
    """The same numbers in other memory and containers."""
    read_only = array.copy()
    read_only.setflags(write=False)
    narrow = array.astype(np.float32 if array.dtype.kind == "f" else np.uint8)
    yield from (read_only, narrow, np.asfortranarray(array), array.tolist())
    yield np.repeat(array, 2, axis=0)[::2]
    yield array[::-1].copy()[::-1]
    yield array.astype(array.dtype.newbyteorder())
    yield np.ma.masked_array(array)


@pytest.mark.parametrize("n_actions", [1, 5000])
def test_one_state_takes_its_best_action(n_actions):
    reward = np.random.default_rng(0).random(n_actions)
    mdp = rl.MDP.from_arrays(np.ones((1, n_actions, 1)), reward[None])
    for options, steps in ({"gamma": 0.75}, 4), ({"horizon": 9}, 9), ({"average": True}, 1):
        for method in METHODS if "gamma" in options else ["auto"]:
            best = rl.solve(mdp, method=method, **options)
            assert best.start_value == pytest.approx(steps * reward.max(), abs=1e-6)
            assert best.best_actions(0) == [best.action(0)] == [reward.argmax()]
        mean = rl.evaluate(mdp, "uniform", **options).start_value
        assert mean == pytest.approx(steps * reward.mean(), abs=1e-6)
    assert rl.bellman(mdp, 2, gamma=0.5, minimize=True) == [reward.min() + 1]
    assert rl.iterate(mdp, 0, gamma=0.5).policy == [reward.argmax()]
    played = rl.simulate(mdp, [reward.argmax()], episodes=2, time_limit=2, seed=0)
    assert_array_equal(played.returns, 2 * reward.max())


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**-40, 2.0**60, 2.0**900])
@pytest.mark.parametrize("options", OBJECTIVES[:3], ids=str)
def test_values_scale_with_the_rewards(scale, options):
    for seed in range(4):
        plain, scaled = (random_model(seed, ending=0.6, scale=each) for each in (1, scale))
        try:
            expected = rl.solve(plain, **options)
        except rl.UnboundedError:
            with pytest.raises(rl.UnboundedError):
                rl.solve(scaled, **options)
            continue
        tol = 1e-6 * max(scale, 1)
        for method in METHODS:
            best = rl.solve(scaled, method=method, tol=tol, **options)
            assert_allclose(best.v / scale, expected.v, atol=1e-5)
            assert_array_equal(best.policy, expected.policy)
        found = rl.evaluate(scaled, best.policy, tol=tol, **options)
        assert_allclose(found.v / scale, expected.v, atol=1e-5)


@pytest.mark.parametrize("options", [{"gamma": 0.9}, {"gamma": 1}, {"horizon": 7}], ids=str)
@pytest.mark.parametrize("reward", [1e308, -1e308])
def test_values_that_overflow_are_reported(options, reward):
    mdp = from_rows(*[(s, 0, s + 1, 1, reward) for s in range(4)])
    with pytest.raises(rl.ConvergenceError, match="overflow"):
        rl.solve(mdp, **options)
    with pytest.raises(rl.ConvergenceError, match="overflow"):
        rl.evaluate(mdp, "uniform", **options)


def test_values_may_be_stored_in_any_way():
    v = np.array([1.5, -2, 0, 8])
    calls = (
        lambda v: rl.bellman(FOREST, v, gamma=0.5),
        lambda v: rl.iterate(FOREST, 2, gamma=0.5, v0=v, in_place=True).history,
        lambda v: rl.solve(FOREST, gamma=0.5, v0=v).v,
        lambda v: rl.solve(FOREST, horizon=2, final=v, minimize=True).v,
        lambda v: rl.evaluate(FOREST, "uniform", horizon=2, final=v).v,
    )
    for call in calls:
        for disguised in disguises(v):
            assert_array_equal(call(disguised), call(v))
    assert v.tolist() == [1.5, -2, 0, 8]


@pytest.mark.parametrize("policy", [[0, 1, 0, 1], [[0.25, 0.75], [1, 0], [0, 1], [0.5, 0.5]]])
def test_policies_may_be_stored_in_any_way(policy):
    calls = (
        lambda policy: rl.evaluate(FOREST, policy, gamma=0.5).v,
        lambda policy: rl.evaluate(FOREST, policy, horizon=3).policy,
        lambda policy: rl.bellman(FOREST, np.arange(4), gamma=0.5, policy=policy),
        lambda policy: rl.simulate(FOREST, policy, episodes=9, time_limit=9, seed=0).returns,
    )
    for call in calls:
        for disguised in disguises(np.array(policy)):
            assert_array_equal(call(disguised), call(policy))


@pytest.mark.parametrize(
    "policy",
    [
        None,
        0,
        "greedy",
        [],
        np.empty(0, int),
        np.array(0),
        np.array([0, 1, 0, -1]),
        np.array([0, 1, 0, 2**32]),
        np.array([0, 1, 0, 0.5]),
        np.array([0, 1, 0, np.nan]),
        np.ma.masked_array([0, 1, 0, 1], [0, 0, 1, 0]),
        np.full((4, 2), 0.6),
        np.full((4, 2), np.inf),
        np.array([[2.0, -1]] * 4),
        np.zeros((4, 2, 2)),
        np.array(["wait"] * 4),
        {0: "wait"},
        dict.fromkeys(range(4), "sell"),
        dict.fromkeys(range(4), {"wait": "half"}),  # noqa: RUF024
    ],
    ids=lambda policy: " ".join(repr(policy).split())[:40],
)
def test_what_is_no_policy_is_refused_by_every_call(policy):
    calls = [
        lambda: rl.evaluate(FOREST, policy, gamma=0.5),
        lambda: rl.evaluate(FOREST, policy, horizon=3),
        lambda: rl.simulate(FOREST, policy, episodes=1, time_limit=3),
    ]
    if policy is not None:
        calls.append(lambda: rl.iterate(FOREST, 1, gamma=0.5, policy=policy))
    for call in calls:
        with pytest.raises((ValueError, TypeError), match=r"policy|no action 'sell'"):
            call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.bellman(FOREST, [], gamma=0.5), r"v has shape \(0,\)"),
        (lambda: rl.bellman(FOREST, np.ma.masked_equal(range(4), 2), gamma=1), "nan in state 2"),
        (lambda: rl.bellman(FOREST, 0, gamma=np.nan), "gamma must be finite"),
        (lambda: rl.iterate(FOREST, 10**9, gamma=0.5), "past the limit"),
        (lambda: rl.iterate(FOREST, -1, gamma=0.5), "sweeps must be"),
        (lambda: rl.evaluate(FOREST, "uniform", horizon=2**62), "past the limit"),
        (lambda: rl.evaluate(FOREST, "uniform", horizon=1, final=np.inf), "final is inf"),
        (lambda: rl.solve(FOREST, gamma=0.5, threads=0), "threads must be"),
        (lambda: rl.solve(FOREST, gamma=0.5, max_iterations=0), "max_iterations must be"),
        (lambda: rl.solve(FOREST, horizon=2).value(0, step=2), "step must be at most 1"),
        (lambda: rl.solve(FOREST, gamma=0.5).action(4), "no state 4"),
        (lambda: rl.simulate(FOREST, "uniform", episodes=2**40), "episodes must be"),
        (lambda: rl.simulate(FOREST, "uniform", episodes=1), "time_limit="),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_policy_for_each_step_is_simulated_in_turn():
    mdp = rl.envs.forest(fire=0, cut_reward=5).with_start(0)
    plan = rl.solve(mdp, horizon=4)
    for policy in plan.policy, plan.policy.tolist(), np.eye(2)[plan.policy]:
        played = rl.simulate(mdp, policy, episodes=2, record=True, seed=0)
        assert played.transitions()["action"].tolist() == 2 * ["wait", "wait", "wait", "cut"]
        assert played.returns.tolist() == [9, 9]
        assert rl.simulate(mdp, policy, episodes=1, time_limit=3).returns == [4]


@pytest.mark.parametrize("method", ["auto", "gauss_seidel", "policy_iteration"])
def test_a_cheap_loop_does_not_stall_the_way_to_a_dear_end(method):
    cell = np.arange(200)
    after = np.stack([cell ^ 1, cell + 1], axis=1)[..., None]
    mdp = from_tables(cell, after, 1, np.where(after == 200, -1000, -1e-6))
    best = rl.solve(mdp, gamma=1, method=method, max_iterations=2000)
    assert best.value(0) == pytest.approx(-1000 - 199e-6, abs=1e-6)


@pytest.mark.parametrize(
    "field",
    ["start_value", "gain", "error_bound", "gamma", "horizon", "grid", "iterations", "method"],
)
@pytest.mark.parametrize("wrong", [(1.0,), np.ones(2), True])
def test_a_saved_result_with_a_field_of_the_wrong_kind_is_refused(tmp_path, field, wrong):
    best = rl.solve(FOREST, horizon=1)
    _ = best.optimal_actions
    vars(best)[field] = wrong
    best.save(tmp_path / "best")
    with pytest.raises(ValueError, match=f"damaged.*({field}|map)"):
        rl.load(tmp_path / "best")


@pytest.mark.threaded
@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: slippery_grid(190), {"gamma": 0.9, "method": "gauss_seidel", "tol": 0.01}),
        (lambda: garnet(45_000, 2, 8), {"gamma": 0.9}),
        (lambda: garnet(15_000, 4, 8, ending=0.1), {"gamma": 1}),
        (lambda: garnet(100_000, 2, 2), {"horizon": 6}),
        (lambda: garnet(15_000, 4, 8), {"average": True}),
    ],
)
def test_threads_do_not_change_a_bit(make, options):
    one, many = (rl.solve(make(), threads=threads, **options) for threads in (1, 3))
    assert_array_equal(one.v, many.v)
    assert_array_equal(one.policy, many.policy)


@pytest.mark.threaded
def test_threads_do_not_change_an_episode():
    one, many = (
        rl.simulate(FOREST, "uniform", episodes=3000, time_limit=5, seed=0, threads=threads)
        for threads in (1, 3)
    )
    assert_array_equal(one.returns, many.returns)
