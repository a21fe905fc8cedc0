"""The kinds of wrong answer, hang and silence that solvers are known for."""

import _thread
import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from planning_truth import METHODS, from_rows, garnet, slippery_grid

import rlfast as rl


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


def test_a_small_span_does_not_leave_the_values_short(method):
    mdp = from_rows((0, 0, 0, 1, 1))  # its span is 0 after one sweep, when v is 1
    assert rl.solve(mdp, gamma=0.99, method=method).v[0] == pytest.approx(100, abs=1e-6)


def test_a_small_change_is_not_taken_for_a_small_error(method):
    mdp = from_rows((0, 0, 1, 1, 0), (1, 0, 0, 0.999, 0), (1, 0, 2, 0.001, 1))
    best = rl.solve(mdp, gamma=1, method=method)
    assert abs(best.v[0] - 1) <= best.error_bound <= 1e-6


@pytest.mark.parametrize("reward", [0, 3, -3])
@pytest.mark.parametrize("gamma", [0, 0.5])
def test_degenerate_models(method, reward, gamma):
    for mdp in (
        from_rows((0, 0, 0, 1, reward)),
        from_rows((0, 0, 1, 1, reward), (0, 1, 0, 1, reward), (1, 0, 0, 1, reward)),
    ):
        best = rl.solve(mdp, gamma=gamma, method=method)
        assert_allclose(best.v, reward / (1 - gamma), atol=1e-6)
        assert not best.policy.any()
        assert rl.solve(mdp, average=True).gain == pytest.approx(reward)


def test_the_iteration_cap_is_an_error_that_carries_a_true_bound():
    forest = rl.envs.forest(ages=50)
    with pytest.raises(rl.ConvergenceError, match="max_iterations=3") as raised:
        rl.solve(forest, gamma=0.99, method="value_iteration", max_iterations=3)
    partial = pickle.loads(pickle.dumps(raised.value)).partial
    assert partial.iterations == 3
    assert 1e-6 < np.abs(partial.v - rl.solve(forest, gamma=0.99).v).max() <= partial.error_bound


@pytest.mark.parametrize(("reward", "reason"), [(1e15 / 7, "float64"), (1e308, "overflow")])
def test_a_tolerance_out_of_reach_says_why(method, reward, reason):
    with pytest.raises(rl.ConvergenceError, match=reason):
        rl.solve(
            from_rows((0, 0, 1, 1, reward), (1, 0, 0, 1, reward / 3)), gamma=0.9, method=method
        )


@pytest.mark.parametrize("options", [{"gamma": 0.999}, {"gamma": 1}, {"horizon": 50}])
def test_a_huge_penalty_does_not_blur_the_other_actions(method, options):
    mdp = from_rows((0, 0, 0, 1, -1e30), (0, 1, 1, 1, 2))
    assert rl.solve(mdp, method=method, **options).start_value == pytest.approx(2, abs=1e-6)


def test_a_first_greedy_policy_that_never_ends(method):
    mdp = from_rows((0, "a", 0, 1, -1), (0, "b", 1, 1, -100))
    for v0 in None, 1000:
        best = rl.solve(mdp, gamma=1, method=method, v0=v0)
        assert (best.action(0), best.value(0)) == ("b", pytest.approx(-100))


@pytest.mark.parametrize(
    "rows",
    [
        [("here", 0, "here", 1, 1), ("here", 1, "end", 1, 5)],
        [("here", 0, "here", 1, -1)],
        [("here", 0, "there", 1, 3), ("there", 0, "here", 1, -2), ("here", 1, "end", 1, 5)],
        [("here", 0, "there", 1, 1), ("there", 0, "here", 1, -1), ("here", 1, "end", 1, -5)],
    ],
    ids=["gains", "loses", "gains on balance", "cancels"],
)
def test_a_total_without_a_limit_names_a_state_and_the_ways_out(method, rows):
    with pytest.raises(rl.UnboundedError, match=r"state 'here'.*average=True.*horizon="):
        rl.solve(from_rows(*rows), gamma=1, method=method)


def test_a_loop_that_loses_on_balance_is_no_obstacle(method):
    mdp = from_rows((0, 0, 1, 1, 2), (1, 0, 0, 1, -3), (0, 1, 2, 1, 5))
    assert_allclose(rl.solve(mdp, gamma=1, method=method).v, [5, 2, 0], atol=1e-6)


def test_a_stake_of_nothing_ties_and_is_never_chosen(method):
    def outcomes(capital, stake):
        return [(0.4, capital + stake, capital + stake == 100), (0.6, capital - stake, 0)]

    def stakes(capital):
        return range(min(capital, 100 - capital) + 1) if 0 < capital < 100 else []

    mdp = rl.MDP.from_function(range(1, 100), stakes, outcomes)
    best = rl.solve(mdp, gamma=1, method=method)
    assert best.best_actions(51) == [1, 49]
    assert_allclose(rl.evaluate(mdp, best.policy, gamma=1).v, best.v, atol=2e-6)


def test_the_policy_walks_out_of_a_free_loop(method):
    maze = rl.envs.gridworld("S..X\n.#..\n...G", step=0, goal=1, pit=0, slip=0.2)
    best = rl.solve(maze, gamma=1, method=method)
    assert best.start_value == pytest.approx(1, abs=1e-6)
    assert_allclose(rl.evaluate(maze, best.policy, gamma=1).v, best.v, atol=2e-6)


def test_ties_go_to_the_first_action_despite_rounding(method):
    mdp = from_rows((0, 0, 1, 1, 0.3), (0, 1, 1, 1, 0.1 + 0.2), (0, 2, 1, 1, 0.29))
    for options in {"gamma": 0.9}, {"gamma": 1}, {"horizon": 2}:
        best = rl.solve(mdp, method=method, **options)
        assert (best.action(0), best.best_actions(0)) == (0, [0, 1])


def test_a_periodic_chain_has_a_gain():
    ring = from_rows(*[(s, 0, (s + 1) % 7, 1, s) for s in range(7)])
    for method in "auto", "value_iteration", "policy_iteration", "modified_policy_iteration":
        best = rl.solve(ring, average=True, method=method)
        assert best.gain == best.start_value == pytest.approx(3, abs=1e-6)
        assert_allclose(best.v, [0, 3, 5, 6, 6, 5, 3], atol=1e-4)
        assert_allclose(best.q[:, 0], best.v, atol=1e-5)


def test_gains_that_differ_are_never_averaged():
    mdp = from_rows(("poor", 0, "poor", 1, 1), ("rich", 0, "rich", 1, 2))
    for call in (
        lambda: rl.solve(mdp, average=True),
        lambda: rl.evaluate(mdp, "uniform", average=True),
    ):
        with pytest.raises(rl.UnboundedError, match="'poor' and state 'rich'") as raised:
            call()
        assert_allclose(raised.value.partial.gain, [1, 2])


def test_an_endless_policy_is_an_error_only_where_episodes_go():
    cliff = rl.envs.cliff_walking()
    policy = rl.solve(cliff, gamma=1).policy.copy()
    policy[0] = cliff.actions.index("up")
    found = rl.evaluate(cliff, policy, gamma=1)
    assert (found.start_value, found.value((0, 0))) == (-13, -np.inf)
    with pytest.raises(rl.UnboundedError, match=r"state \(3, 0\) is unbounded.*horizon=") as raised:
        rl.evaluate(cliff, np.zeros_like(policy), gamma=1)
    assert raised.value.partial.start_value == -np.inf


def test_ctrl_c_keeps_the_work_so_far():
    mdp = garnet(20_000, 2, 2, ending=1e-4)
    timer = threading.Timer(0.1, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt) as raised:
        rl.solve(mdp, gamma=0.999999, method="value_iteration", threads=2)
    timer.join()
    if isinstance(raised.value, rl.Interrupted):  # a busy machine may not have swept once
        assert raised.value.partial.iterations > 0


def test_a_warm_start_saves_iterations_and_changes_nothing():
    grid = slippery_grid(15)
    cold = rl.solve(grid, gamma=0.99, method="value_iteration")
    warm = rl.solve(grid, gamma=0.99, method="value_iteration", v0=cold)
    assert warm.iterations == 1 < cold.iterations
    assert_allclose(warm.v, cold.v, atol=2e-6)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, TypeError, "pass gamma="),
        ({"gamma": 1.1}, ValueError, "gamma must be"),
        ({"gamma": "0.9"}, TypeError, "gamma must be a number"),
        ({"gamma": 0.9, "average": True}, ValueError, "drop gamma="),
        ({"horizon": 0}, ValueError, "horizon must be"),
        ({"horizon": 10**9}, ValueError, "past the limit"),
        ({"horizon": 2, "v0": 0}, ValueError, "final="),
        ({"gamma": 0.9, "final": 0}, ValueError, "needs horizon="),
        ({"gamma": 0.9, "tol": 0}, ValueError, "tol must be"),
        ({"gamma": 0.9, "method": "vi"}, ValueError, "value_iteration"),
        ({"average": True, "method": "gauss_seidel"}, ValueError, "Gauss-Seidel"),
        ({"gamma": 0.9, "v0": [1, 2]}, ValueError, "v0 has shape"),
        ({"gamma": 0.9, "v0": [1, np.nan, 2]}, ValueError, "v0 is nan in state 1"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        rl.solve(rl.envs.forest(), **options)


def test_bad_models_and_policies_are_named():
    with pytest.raises(TypeError, match="from_gymnasium"):
        rl.solve("Taxi-v4", gamma=0.9)
    with pytest.raises(ValueError, match="action index 2, not legal in state 1"):
        rl.evaluate(rl.envs.forest(), np.array([0, 2, 0]), gamma=0.9)
    with pytest.raises(ValueError, match=r"policy has shape \(2,\)"):
        rl.evaluate(rl.envs.forest(), np.array([0, 1]), gamma=0.9)


@pytest.mark.parametrize("gamma", [0.999, 1])
def test_one_large_final_cost_is_not_charged_for_rounding_at_every_step(gamma):
    wait = [(s, "wait", s, 0.1, -1e-3) for s in range(300) for _ in range(10)]
    go = [(s, "go", s + 1, 1, -5e6 if s == 299 else -1) for s in range(300)]
    for method in "auto", "gauss_seidel":
        best = rl.solve(from_rows(*wait[:-10], *go), gamma=gamma, method=method)
        assert best.value(0) == pytest.approx(-1 if gamma < 1 else -5e6 - 299, abs=1e-6)


def test_one_mixed_reward_does_not_blur_a_long_run_of_free_steps():
    slow = 2.0**-30
    mdp = from_rows(
        *[(s, "wait", 1 - s, 1 - slow, 0) for s in (0, 1)],
        *[(s, "wait", 2, slow, 0) for s in (0, 1)],
        (2, "bet", 3, 0.5, 5000),
        (2, "bet", 3, 0.5, -1000),
    )
    assert_allclose(rl.solve(mdp, gamma=1).v, [2000, 2000, 2000, 0], rtol=0, atol=1e-6)
    assert rl.evaluate(mdp, "uniform", gamma=1).value(0) == pytest.approx(2000, abs=1e-6)


def test_values_in_labels_are_not_read_by_position():
    mdp = from_rows(("a", 0, "b", 1, 0), ("b", 0, "a", 0.5, 0), ("b", 0, "end", 0.5, 0))
    worth = {"b": 10, "a": 4}
    for final in worth, pd.Series(worth), worth.__getitem__:
        assert rl.solve(mdp, horizon=1, final=final).v[0].tolist() == [10, 2, 0]
        assert rl.bellman(mdp, final, gamma=1).tolist() == [10, 2, 0]
    with pytest.raises(ValueError, match=r"final has no value for state 'b'$"):
        rl.solve(mdp, horizon=1, final={"a": 1})
    with pytest.raises(ValueError, match=r"state 'a'.*to_numpy"):
        rl.solve(mdp, horizon=1, final=pd.Series([4, 10, 0]))


@pytest.mark.parametrize("method", ["value_iteration", "modified_policy_iteration"])
def test_sweeps_tell_gains_that_differ_from_a_chain_that_mixes_slowly(method):
    apart = from_rows((0, 0, 0, 1, 1), (1, 0, 1, 1, 3))
    with pytest.raises(rl.UnboundedError, match="gain differs") as raised:
        rl.solve(apart, average=True, method=method, max_iterations=2000)
    assert_allclose(raised.value.partial.gain, [1, 3])

    leak = 1e-8
    joined = from_rows((0, 0, 0, 1 - leak, 1), (0, 0, 1, leak, 1), (1, 0, 1, 1, 3))
    with pytest.raises(rl.ConvergenceError, match="max_iterations"):
        rl.solve(joined, average=True, method=method, max_iterations=600)
