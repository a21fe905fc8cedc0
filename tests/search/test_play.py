"""The search in games: strength, proofs, budgets, kept trees and evaluators."""

import gc
import os
import signal
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
from search_games import Nim, Reroll, Spending

import rlfast as rl
from rlfast import games
from rlfast.reference import games as twins


def solve_tic_tac_toe(game, solved):
    """Minimax. It files each open position by its board, with the value of each move."""
    if game.is_over:
        return 0 if game.winner is None else -1
    if str(game) not in solved:
        values = {}
        for move in game.legal_moves():
            successor = game.copy()
            successor.play(move)
            values[move] = -solve_tic_tac_toe(successor, solved)
        solved[str(game)] = game, values
    return max(solved[str(game)][1].values())


def test_every_tic_tac_toe_position_gets_a_perfect_move():
    solved = {}
    assert solve_tic_tac_toe(games.TicTacToe(), solved) == 0
    assert len(solved) == 5478 - 958
    for seed, (game, values) in enumerate(solved.values()):
        found = rl.mcts(game, simulations=2000, seed=seed)
        assert values[found.action] == max(values.values())
        assert all(found.q[move] == values[move] for move in np.flatnonzero(found.proven))


def test_tic_tac_toe_is_proven_a_draw():
    found = rl.mcts(games.TicTacToe(), simulations=10**6, seed=0)
    assert found.is_proven
    assert found.q.tolist() == [0] * 9


@pytest.mark.parametrize("options", [{}, {"selection": "puct"}, {"threads": 2}, {"prove": False}])
def test_connect_four_tactics(level, options):
    def best(*moves):
        return rl.mcts(games.ConnectFour(moves), simulations=5000, seed=0, **options).action

    assert best(0, 6, 0, 6, 0, 6) == 0  # win before blocking
    assert best(0, 6, 0, 6, 0) == 0  # block
    assert best(2, 2, 3, 3) in (1, 4)  # make three that are open at both ends


@pytest.mark.parametrize("counters", range(1, 11))
def test_nim_is_solved(counters):
    found = rl.mcts(Nim(counters), simulations=10_000, seed=0)
    assert found.is_proven
    assert found.value == (1 if counters % 4 else -1)
    assert found.action == counters % 4 or counters % 4 == 0


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
@pytest.mark.parametrize(("players", "value"), [([0, 0, 1], 2), ([1, 1, 0], 2), ([0, 0, 0], 6)])
def test_turns_need_not_alternate_and_scores_have_any_scale(players, value, unit):
    found = rl.mcts(Spending(players, unit), simulations=2000, seed=0)
    assert (found.action, found.value, found.is_proven) == (2, value * unit, True)


def test_a_player_sees_the_dice_before_the_next_choice():
    found = rl.mcts(Reroll(3), simulations=20_000, seed=0)
    assert found.action == 1
    assert found.q.tolist() == [3, pytest.approx(4.25, abs=0.1)]  # blind play would get 3.5


def test_ties_are_broken_at_random():
    firsts = {rl.mcts(games.TicTacToe(), simulations=1, seed=seed).action for seed in range(80)}
    assert firsts == set(range(9))


def test_a_drawn_seed_repeats_the_search():
    found = rl.mcts(games.ConnectFour(), simulations=301, threads=3)
    again = rl.mcts(games.ConnectFour(), simulations=301, threads=3, seed=found.seed)
    assert found.visits.sum() == 301
    assert np.array_equal(found.q, again.q)


def test_a_budget_in_seconds_ends_the_search():
    assert rl.mcts(games.ConnectFour(), seconds=0).simulations == 1
    assert rl.mcts(games.ConnectFour(), seconds=0.01).simulations >= 1
    assert rl.mcts(games.ConnectFour(), seconds=100, simulations=50).simulations == 50


def test_two_runs_make_one_long_one():
    search = rl.TreeSearch(games.ConnectFour(), seed=3)
    search.run(simulations=700)
    whole = rl.mcts(games.ConnectFour(), simulations=2000, seed=3)
    assert np.array_equal(search.run(simulations=1300).q, whole.q)


def test_the_subtree_is_kept_whole_through_a_game(level):
    game, search = games.ConnectFour(), rl.TreeSearch(games.ConnectFour(), prove=False, seed=0)
    kept = 0
    while not game.is_over:
        found = search.run(simulations=500)
        assert found.visits.sum() == kept + 500
        assert set(np.flatnonzero(found.visits)) == set(game.legal_moves())
        kept = found.visits[found.action] - 1  # its first visit was a rollout
        game.play(found.action)
        search.play(found.action)
    with pytest.raises(ValueError, match="game is over"):
        search.play(0)


def test_a_kept_proof_needs_no_more_simulations():
    search = rl.TreeSearch(Nim(7), seed=0)
    before = search.run(simulations=10_000)
    search.play(before.action)
    found = search.run(simulations=10_000)
    assert (found.simulations, found.value, found.is_proven) == (0, -1, True)
    assert found.memory < before.memory


@pytest.mark.parametrize("options", [{}, {"threads": 2}, {"evaluator": lambda _: (None, None)}])
def test_a_full_tree_stops_growing_and_still_plays(options):
    game = games.ConnectFour([0, 6, 0, 6, 0])
    found = rl.mcts(game, simulations=3000, memory=10_000, seed=0, **options)
    assert 9000 < found.memory <= 10_000
    assert (found.action, found.simulations) == (0, 3000)
    with pytest.raises(ValueError, match="memory is too small"):
        rl.mcts(game, simulations=1, memory=100, **options)


def test_puct_follows_its_formula():
    # With every value 0 the score is P·√ΣN / (1 + N), which shares visits out like the priors.
    priors = [8, 4, 2, 1, 1, 0, 0]
    found = rl.mcts(
        games.ConnectFour(),
        simulations=16,
        evaluator=lambda batch: ([priors] * len(batch), None),
        batch=1,
        prove=False,
    )
    assert found.visits.tolist() == priors


def test_values_are_for_the_player_to_move_and_mix_with_rollouts():
    def values(mix):
        options = {"evaluator": lambda batch: (None, [0.5] * len(batch)), "selection": "uct"}
        return rl.mcts(Nim(2), simulations=2, mix=mix, prove=False, seed=0, **options).q[1:3]

    # Taking one counter leaves the opponent a sure win, which the evaluator rates at 0.5.
    assert [values(mix).tolist() for mix in (0, 0.5, 1)] == [[-0.5, 1], [-0.75, 1], [-1, 1]]


def test_batches_are_full_distinct_and_the_evaluators_to_keep():
    batches = []

    def evaluator(batch):
        batches.append(list(batch))
        for game in batch:
            game.play(game.legal_moves()[0])
        return None, None

    options = {"simulations": 2000, "batch": 32, "seed": 0, "mix": 0.5}
    found = rl.mcts(games.ConnectFour(), evaluator=evaluator, threads=3, **options)
    assert found.visits.sum() == 2000
    assert max(map(len, batches)) == 32
    assert len(batches) < 1.2 * 2000 / 32
    plain = rl.mcts(games.ConnectFour(), evaluator=lambda _: (None, None), **options)
    assert np.array_equal(found.q, plain.q)


@pytest.mark.parametrize("failure", [ZeroDivisionError, KeyboardInterrupt])
def test_a_failing_evaluator_leaves_a_sound_tree(failure):
    valued = []

    def evaluator(batch):
        valued.append(len(batch))
        if len(valued) == 5:
            raise failure
        return None, None

    search = rl.TreeSearch(games.ConnectFour(), evaluator=evaluator, mix=0.5, threads=2)
    with pytest.raises(failure):
        search.run(simulations=1000)
    assert search.run(simulations=10).visits.sum() == sum(valued[1:4]) + 10


def test_a_search_whose_evaluator_refers_to_it_is_freed():
    holder = []
    holder.append(rl.TreeSearch(games.TicTacToe(), evaluator=holder.index))
    watched = weakref.ref(holder[0])
    del holder
    gc.collect()
    assert watched() is None


def test_a_search_cannot_be_entered_twice():
    search = rl.TreeSearch(games.TicTacToe(), evaluator=lambda _: search.play(0))
    with pytest.raises(RuntimeError, match="already running"):
        search.run(simulations=5)


@pytest.mark.parametrize(("make", "threads"), [(games.ConnectFour, 2), (twins.ConnectFour, 1)])
def test_ctrl_c_keeps_the_result_so_far(make, threads):
    search = rl.TreeSearch(make(), threads=threads)
    search.run(simulations=10)
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(rl.Interrupted) as caught:
        search.run(seconds=30)
    assert caught.value.partial.visits.sum() == caught.value.partial.simulations + 10


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"simulations": None}, TypeError, "budget"),
        ({"simulations": 0}, ValueError, "simulations must be at least 1"),
        ({"simulations": 10**10}, ValueError, "at most"),
        ({"seconds": float("nan")}, ValueError, "seconds"),
        ({"gamma": 0.9}, TypeError, "for an MDP"),
        ({"mix": 0.5}, ValueError, "there is none"),
        ({"selection": "ucb"}, ValueError, "'uct', 'puct'"),
        ({"c": -1}, ValueError, "c must"),
        ({"evaluator": 3}, TypeError, "callable"),
        ({"evaluator": lambda _: None}, TypeError, "pair"),
        ({"evaluator": lambda _: ([[1] * 8], None)}, ValueError, r"not \(1, 9\)"),
        ({"evaluator": lambda _: ([[-1] * 9], None)}, ValueError, "not logits"),
        ({"evaluator": lambda _: (None, [0, 0])}, ValueError, "values have shape"),
        ({"evaluator": lambda _: (None, [np.nan])}, ValueError, "finite"),
    ],
)
def test_bad_arguments_are_named(options, error, words):
    with pytest.raises(error, match=words):
        rl.mcts(games.TicTacToe(), **{"simulations": 10} | options)


def test_results_are_shown_and_saved(tmp_path):
    pytest.importorskip("matplotlib")
    pytest.importorskip("pandas")
    from matplotlib.figure import Figure

    rl.mcts(Nim(2), simulations=10, seed=0, selection="uct", prove=False).save(tmp_path / "root")
    for path in tmp_path / "root", Path(__file__).parents[1] / "saved" / "search_result.rlfast":
        found = rl.load(path)
        assert repr(found) == "<SearchResult: action 2, value 1, 10 simulations>"
        assert not found.q.flags.writeable
        assert found.to_frame().to_numpy().tolist() == [[1, 1, -1, False], [2, 9, 1, False]]
    assert [bar.get_height() for bar in found.plot(ax=Figure().add_subplot()).patches] == [1, 9]
