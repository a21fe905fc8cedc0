"""Learning against exact solutions and the figures of Sutton and Barto's book."""

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose
from strategies import ragged_model

import rlfast as rl
from rlfast.cli import main

pytestmark = pytest.mark.unsanitized

CAUSEWAY = rl.envs.causeway()


def test_the_demo_prints_the_causeways_values(capsys):
    main(["demo"])
    lines = capsys.readouterr().out.splitlines()
    assert (
        " 7.2  7.4  7.6  7.7  7.9  8.1  8.3  8.5  8.6  8.8  9.0  9.2  9.4  9.6  9.8    #" in lines
    )
    assert (
        "   #    #    #    #    #    #    #  7.7    #    #    #    #    #    #    #    #" in lines
    )
    assert "> ^ X X X X X X X X X X X > > G" in lines


def test_a_whole_step_converges_sooner_on_a_deterministic_model():
    learners = rl.grid(rl.QLearning, gamma=0.99, epsilon=0.1, alpha=[1, 0.25, None])
    truth = rl.solve(CAUSEWAY, gamma=0.99).v
    errors = rl.sweep(CAUSEWAY, learners, runs=20, episodes=50_000, truth=truth, seed=0).errors
    whole, quarter, default = (errors > 0.05).sum(axis=2).mean(axis=1)
    assert default == whole < 0.5 * quarter
    assert errors[..., -1].max() < 0.05


def test_sarsa_keeps_off_the_pits():
    def rows_walked(learner):
        run, cell, rows = rl.train(CAUSEWAY, learner, episodes=200_000, seed=0), (2, 0), set()
        for _ in range(30):
            rows |= {cell[0]} if 3 <= cell[1] <= 10 else set()
            if run.action(cell) is not None:
                cell = CAUSEWAY.outcomes(cell, run.action(cell))[0].next_state
        return rows, cell, run.value((2, 0))

    assert rows_walked(rl.QLearning(gamma=0.99)) == ({2}, (3, 15), pytest.approx(7.2, abs=0.05))
    assert rows_walked(rl.Sarsa(gamma=0.99)) == ({1}, (3, 15), pytest.approx(5.9, abs=0.3))


@pytest.mark.parametrize("seed", range(3))
def test_default_q_learning_scores_the_optimum_in_gymnasiums_taxi(seed):
    mdp, env = rl.MDP.from_gymnasium("Taxi-v4"), gymnasium.make("Taxi-v4")
    policy = rl.train(mdp, rl.QLearning(gamma=0.99), episodes=50_000, seed=seed).policy
    total = 0
    for start in np.flatnonzero(mdp.start):
        env.reset()
        env.unwrapped.s, state, is_over = start, start, False
        while not is_over:
            state, reward, terminated, truncated, _ = env.step(policy[state])
            total, is_over = total + reward, terminated or truncated
    assert total / 300 == pytest.approx(7.93)


@pytest.mark.parametrize(
    "learner",
    [
        rl.QLearning(gamma=0.8, epsilon=0.7),
        rl.QLearning(gamma=0.8, epsilon=0.7, n=4),
        rl.QLearning(gamma=0.8, epsilon=0.7, lam=0.6),
        rl.Sarsa(gamma=0.8, epsilon=0.7, n=2, target="greedy"),
        rl.DoubleQLearning(gamma=0.8, epsilon=0.7),
        rl.DynaQ(gamma=0.8, epsilon=0.7, planning_steps=1),
    ],
    ids=repr,
)
def test_off_policy_learners_find_the_optimal_values(learner):
    mdp = ragged_model(3, 6, 3, 3, 20, is_noisy=True)
    tables = rl.sweep(mdp, learner, runs=16, steps=400_000, seed=0, keep_q=True).q[0]
    assert_allclose(tables.mean(axis=0), rl.solve(mdp, gamma=0.8).q, atol=0.15)


@pytest.mark.parametrize(
    "learner",
    [
        rl.TD(gamma=0.8, policy="uniform"),
        rl.TD(gamma=0.8, policy="uniform", n=5),
        rl.TD(gamma=0.8, policy="uniform", lam=0.7),
        rl.MonteCarlo(gamma=0.8, policy="uniform"),
        rl.Sarsa(gamma=0.8, epsilon=1),
        rl.ExpectedSarsa(gamma=0.8, epsilon=1, n=2),
        rl.MonteCarlo(gamma=0.8, epsilon=1),
        rl.Sarsa(gamma=0.8, epsilon=0.8, n=3, target="uniform"),
    ],
    ids=repr,
)
def test_the_others_find_the_values_of_their_policy(learner):
    mdp = ragged_model(3, 6, 3, 3, 20)
    run, exact = (
        rl.train(mdp, learner, steps=3_000_000, seed=0),
        rl.evaluate(mdp, "uniform", gamma=0.8),
    )
    assert_allclose(*((run.v, exact.v) if learner.predicts else (run.q, exact.q)), atol=0.15)


def test_transitions_reach_states_that_no_episode_does():
    mdp = rl.envs.gridworld("S.G#..G")
    run = rl.train(mdp, rl.QLearning(gamma=0.9), steps=1000, sampling="transitions", seed=0)
    assert_allclose(run.q, rl.solve(mdp, gamma=0.9, tol=1e-10).q)
    assert run.episodes == 0


def test_the_cliff():
    cliff = rl.envs.cliff_walking()
    learners = [kind(gamma=1, alpha=0.5, epsilon=0.1) for kind in (rl.Sarsa, rl.QLearning)]
    sarsa, q_learning = (
        rl.sweep(cliff, learners, runs=200, episodes=500, seed=0).scores(last=0.4).mean(1)
    )
    assert rl.solve(cliff, gamma=1).start_value == pytest.approx(-13)
    assert (sarsa, q_learning) == pytest.approx((-26, -50.8), abs=2.5)


def test_the_windy_grid():
    windy = rl.envs.windy_grid()
    best = rl.solve(windy, gamma=1)
    on_best = rl.train(
        windy, rl.Sarsa(gamma=1, alpha=0, q0=best.q.round(6)), episodes=50_000, seed=0
    )
    assert best.start_value == pytest.approx(-15)
    assert on_best.lengths.mean() == pytest.approx(17.053, abs=0.08)


def test_the_random_walk():
    walk = rl.envs.random_walk()
    truth = np.r_[0, np.arange(-9, 10) / 10, 0]
    assert_allclose(rl.evaluate(walk, "uniform", gamma=1).v, truth, atol=1e-6)
    for n, alpha, published in (1, 0.8, 0.35), (4, 0.4, 0.27), (16, 0.15, 0.31):
        learner = rl.TD(policy="uniform", gamma=1, alpha=alpha, n=n)
        tables = [
            rl.sweep(walk, learner, runs=200, episodes=e, seed=0, keep_q=True).q
            for e in range(1, 11)
        ]
        errors = (np.squeeze(tables) - truth)[..., 1:-1]
        assert np.sqrt((errors**2).mean(axis=2)).mean() == pytest.approx(published, abs=0.025)


def test_maximisation_bias():
    learners = [
        kind(gamma=1, alpha=0.1, epsilon=0.1) for kind in (rl.QLearning, rl.DoubleQLearning)
    ]
    study = rl.sweep(rl.envs.maximisation_bias(), learners, runs=2000, episodes=300, seed=0)
    single, double = (study.lengths == 2).mean(axis=1)
    assert single[19] == pytest.approx(0.94, abs=0.02)
    assert double[-10:].mean() == pytest.approx(0.07, abs=0.015)


def test_the_dyna_maze():
    maze = rl.envs.dyna_maze()
    learners = rl.grid(rl.DynaQ, gamma=0.95, alpha=0.1, planning_steps=[0, 5, 50])
    lengths = rl.sweep(maze, learners, runs=50, episodes=40, seed=0).mean("lengths").mean
    assert rl.solve(maze, gamma=0.95).start_value == pytest.approx(0.95**13)
    assert ((lengths < 25).argmax(axis=1) + 1).tolist() == pytest.approx([25, 5, 3], rel=0.25)


def test_blackjack_agrees_with_gymnasiums():
    mdp, env = rl.envs.blackjack(), gymnasium.make("Blackjack-v1", sab=False)
    best, total, games = rl.solve(mdp, gamma=1), 0, 10_000
    env.reset(seed=0)
    for _ in range(games):
        (state, _), is_over = env.reset(), False
        while not is_over:
            state, reward, is_over, _, _ = env.step(int(best.action(state) == "hit"))
        total += reward
    assert total / games == pytest.approx(best.start_value, abs=0.03)
    # Figure 5.2: without an ace, stick on 12 against 4 to 6 only; with one, hit 18 against 9 up.
    assert [shown for shown in range(1, 11) if best.action((12, shown, False)) == "stick"] == [
        4,
        5,
        6,
    ]
    assert [shown for shown in range(1, 11) if best.action((18, shown, True)) == "hit"] == [
        1,
        9,
        10,
    ]


def test_river_swim_needs_bold_exploration():
    river = rl.envs.river_swim()
    assert {rl.solve(river, gamma=0.95).action(state) for state in river.states} == {"right"}
    timid, bold = rl.grid(rl.QLearning, gamma=0.95, exploration=[None, rl.CountBonus(10_000)])
    study = rl.sweep(river, [timid, bold], runs=10, steps=50_000, greedy_value=True, bins=1, seed=0)
    assert study.best("values") == bold


def test_garnet():
    mdp = rl.envs.garnet(7, 3, 5, seed=1)
    successors = mdp.dynamics.next_state.reshape(21, 5)
    assert all(len(set(row)) == 5 for row in successors.tolist())
    assert (successors != rl.envs.garnet(7, 3, 5, seed=2).dynamics.next_state.reshape(21, 5)).any()
