import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlfast as rl


def log_of(rows, extra=(), **options):
    names = ("s", "a", "r", "sp", *extra)[: len(rows[0])]
    return rl.read_log(dict(zip(names, zip(*rows, strict=True), strict=True)), **options)


def test_counting_and_coverage_by_hand():
    rows = [
        ("a", "go", 1, "b", 0),
        ("b", "go", 5, "a", 1),
        ("a", "go", 2, "b", 0),
        ("b", "go", 0, "a", 0),
        ("a", "go", -3, "a", 0),
        ("a", "jump", 0, "far", 0),
    ]
    log = log_of(rows, ["done"])
    mdp = log.to_mdp(gamma=0.5)
    assert mdp.outcomes("a", "go") == [(1 / 3, "a", -3, False), (2 / 3, "b", 1.5, False)]
    assert mdp.outcomes("b", "go") == [(0.5, "a", 0, False), (0.5, "a", 5, True)]
    assert mdp.outcomes("a", "jump") == [(1, "far", 0.5 * -3 / (1 - 0.5), True)]
    assert log.to_mdp(dead_end_value=7).outcomes("a", "jump")[0].reward == 7
    assert mdp.start.tolist() == [1, 0, 0]

    summary = log.summary()
    assert (summary.states, summary.acting_states, summary.dead_ends) == (3, 2, ["far"])
    assert (summary.pairs, summary.pairs_seen_once, summary.coverage) == (3, 1, 0.75)
    assert (summary.rows, summary.ended, summary.cut_off) == (6, 1, 1)
    assert "1 ended and 1 cut off\n" in repr(summary)
    assert log.to_frame().iloc[2].tolist() == [1, "a", "go", 2, "b", False]


ROWS = st.tuples(*[st.integers(0, 3)] * 2, st.integers(-2, 2), st.integers(0, 4), st.booleans())


@given(st.lists(ROWS, min_size=1, max_size=40))
def test_counting_agrees_with_a_plain_count(rows):
    mdp = log_of(rows, ["done"]).to_mdp(dead_end_value=0)
    assert mdp.legal.sum() == len({row[:2] for row in rows})
    for pair in {row[:2] for row in rows}:
        own, outcomes = [row for row in rows if row[:2] == pair], mdp.outcomes(*pair)
        mean = sum(outcome.probability * outcome.reward for outcome in outcomes)
        assert mean == pytest.approx(np.mean([row[2] for row in own]))
        for successor in range(5):
            share = sum(o.probability for o in outcomes if o.next_state == successor)
            assert share == pytest.approx(np.mean([row[3] == successor for row in own]))


def test_an_action_never_logged_is_never_chosen():
    log = log_of([("a", "left", -5, "end", 1), ("b", "right", 1, "end", 1)], ["done"])
    best = rl.solve(log.to_mdp(), gamma=0.9)
    assert (best.action("a"), best.value("a"), best.action("end")) == ("left", -5, None)
    with pytest.raises(ValueError, match="no state 'c'"):
        best.action("c")


TEMPTING = [("a", "toil", -5, "b", 0), ("b", "toil", -5, "a", 0), ("a", "leave", -1, "away", 0)]


@pytest.mark.parametrize("gamma", [0.5, 0.99, 0.999])
@pytest.mark.parametrize("columns", [4, 5])
def test_a_dead_end_cannot_pass_for_a_good_one(gamma, columns):
    rows = [("a", "rest", -1, "a", 0), *TEMPTING]
    log = log_of([row[:columns] for row in rows], ["terminated"])
    for mdp in log.to_mdp(), log.to_mdp(gamma=gamma):
        assert rl.solve(mdp, gamma=gamma).action("a") == "rest"


def test_a_named_terminal_state_is_an_end():
    log = log_of([row[:4] for row in TEMPTING], terminal=["away"])
    assert rl.solve(log.to_mdp(), gamma=0.9).value("a") == pytest.approx(-1)
    with pytest.raises(TypeError, match="list of states"):
        log_of(TEMPTING, ["done"], terminal="away")


@pytest.mark.parametrize(("name", "ends"), [("done", [False, True]), ("terminated", [True, True])])
def test_a_cut_is_not_an_end(name, ends):
    log = log_of([(0, 0, 1, 0, 1, 1), (0, 0, 1, 0, 1, 0)], [name, "truncated"])
    assert log.terminated.tolist() == ends


def test_a_cut_episode_bootstraps():
    log = log_of([(0, 0, 1, 0, step % 5 == 4) for step in range(20)], ["truncated"])
    assert log.summary().cut_off == 4
    assert rl.solve(log.to_mdp(), gamma=0.9).start_value == pytest.approx(10)


LOOP = [("a", 0, -1, "b"), ("b", 0, -1, "a")]


@pytest.mark.parametrize(
    ("rows", "ended"),
    [
        ([*LOOP, ("a", 1, -1, "z")] * 2, []),
        ([*LOOP, ("a", 1, -1, "z")] * 3, [2, 5, 8]),
        ([*LOOP, ("a", 1, 9, "z"), *LOOP, ("a", 2, 9, "b"), *LOOP, ("a", 3, -1, "y")], [2, 5]),
        ([*LOOP, ("a", 1, 9, "a"), ("a", 1, 9, "z")], []),
        ([("a", 0, -1, "b"), ("b", 0, -1, "z"), ("a", 1, 0, "y")], [1, 2]),
    ],
    ids=["seldom reached", "often reached", "a prize", "an ordinary reward", "no cycle"],
)
def test_ends_are_inferred_only_on_evidence(rows, ended):
    log = log_of(rows)
    assert log.ends_inferred
    assert np.flatnonzero(log.terminated).tolist() == ended


def test_interleaved_episodes():
    rows = [(0, 0, 1, 1, "x"), (1, 0, 2, 0, "y"), (1, 0, 3, 1, "x"), (0, 0, 4, 0, "y")]
    log = log_of(rows, ["episode"])
    assert (log.reward.tolist(), log.first.tolist()) == ([1, 3, 2, 4], [True, False, True, False])


def test_costs_make_the_largest_reward_the_worst():
    log = log_of([("a", "rest", 1, "a", 0), ("a", "leave", 2, "away", 0)], ["done"])
    assert rl.solve(log, gamma=0.9, minimize=True).action("a") == "rest"


def test_replay_learns_the_counted_values():
    rows = [("a", "bet", 3, "a", 1), *[("a", "bet", -1, "b", 0)] * 3, ("b", "pay", -2, "a", 1)]
    log = log_of([*rows, ("a", "leave", 0, "away", 0)], ["done"])
    run = rl.train(log, rl.QLearning(gamma=0.9), steps=200_000, seed=0)
    assert run.value("a") == pytest.approx(3 / 4 + 3 / 4 * (-1 - 0.9 * 2), abs=0.15)
    assert (run.action("a"), run.action("b"), run.action("away")) == ("bet", "pay", None)


def test_replay_carries_a_reward_back_along_a_long_path():
    rows = [(s, "on", 0, after, 0) for s in range(100) for after in (s, *[s + 1] * 9)]
    log = log_of([*rows, (100, "on", 1, 0, 1)], ["done"])
    run = rl.train(log, rl.QLearning(gamma=0.99), steps=100_000, seed=0)
    assert run.value(0) == pytest.approx((0.99 * 0.9 / (1 - 0.99 * 0.1)) ** 100, rel=0.05)


def test_replay_resumes_sweeps_and_matches_the_reference():
    log, learner = log_of(TEMPTING, ["done"]), rl.QLearning(gamma=0.9)
    whole = rl.train(log, learner, steps=50, seed=1).q
    assert np.array_equal(rl.train(log, learner, steps=20, seed=1).resume(steps=30).q, whole)
    assert np.array_equal(rl.reference.train(log, learner, steps=50, seed=1).q, whole)
    study = rl.sweep(log, learner, runs=2, steps=50, seed=1, keep_q=True)
    assert np.array_equal(study.rerun(0, 1).q, study.q[0, 1])


def test_replay_is_one_step_q_learning_in_steps():
    log = log_of(TEMPTING, ["done"])
    with pytest.raises(ValueError, match="one-step QLearning"):
        rl.train(log, rl.Sarsa(gamma=0.9), steps=10)
    with pytest.raises(ValueError, match="has no episodes"):
        rl.train(log, rl.QLearning(gamma=0.9), episodes=10)


def test_a_policy_is_evaluated_on_a_log():
    log = log_of([("a", "rest", -1, "a", 0), ("a", "leave", -2, "away", 0)], ["done"])
    assert rl.evaluate(log, {"a": "rest"}, gamma=0.5).value("a") == pytest.approx(-2)
    assert rl.evaluate(log, {"a": "leave"}, gamma=0.5).value("a") == pytest.approx(-4)
    with pytest.raises(TypeError, match=r"log\.to_mdp"):
        rl.simulate(log, "uniform", episodes=1)
    with pytest.raises(TypeError, match=r"log\.to_mdp"):
        rl.mcts(log, gamma=0.5, simulations=1)


def test_a_dead_end_cannot_pass_for_an_average_of_zero():
    rows = [("a", "rest", -1, "a", 0), ("a", "leave", -2, "away", 0)]
    with pytest.raises(ValueError, match=r"never acts in \['away'\]"):
        rl.solve(log_of(rows, ["done"]), average=True)
    assert rl.solve(log_of(rows[:1], ["done"]), average=True).gain == pytest.approx(-1)


@pytest.mark.parametrize("twin", ["Up", "UP", "up."])
def test_labels_that_look_alike_are_kept_and_named(twin):
    with pytest.warns(UserWarning, match="'up'.* two actions") as caught:
        log = log_of([("a", "up", 0, "A"), ("A", twin, 0, "a")])
    assert (len(log.states), set(log.actions)) == (2, {"up", twin})
    assert [warning.filename for warning in caught] == [__file__]
