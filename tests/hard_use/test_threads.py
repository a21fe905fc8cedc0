"""Python threads may share any input or result. What has state stays whole if they share it."""

import contextlib
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hard_use.catalogue import IS_THOROUGH, cases, essence, name_of

import rlfast as rl
from rlfast._models import once_per_model

THREADS = 4
SHARED = [case for case in cases() if not (case.changes_input or case.is_slow)]


@pytest.fixture(autouse=True)
def _frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def at_once(*calls):
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


@pytest.mark.parametrize("case", SHARED, ids=name_of)
def test_threads_that_share_an_input_get_what_one_gets_alone(case):
    size = case.size.usual if IS_THOROUGH else case.size.small
    together = at_once(*[case.prepare(size)] * THREADS)
    assert essence(together) == [essence(case.prepare(size)())] * THREADS


def test_threads_that_each_derive_a_models_view_all_get_the_same_one():
    all_missed = threading.Barrier(THREADS)

    @once_per_model
    def view(_):
        all_missed.wait()
        return object()

    mdp = rl.envs.gambler()
    assert len(set(at_once(*[lambda: view(mdp)] * THREADS))) == 1


def repeated(call, times, refusals=()):
    """A function that makes a call many times, and gives the results of those not refused."""

    def repeat():
        results = []
        for _ in range(times):
            with contextlib.suppress(*refusals):
                results.append(call())
        return results

    return repeat


def test_a_shared_agent_counts_every_step():
    agent, states = rl.Agent(3, rl.DynaQ(gamma=0.9), seed=0), iter(range(10**9))

    def step():
        agent.act(next(states))
        agent.observe(next(states), 1.0, False)

    def look():
        return agent.steps, agent.episodes, agent.result().q.sum()

    step()
    *steps, _ = at_once(*[repeated(step, 200, [RuntimeError])] * 2, repeated(look, 20))
    assert agent.result().steps == 1 + sum(map(len, steps))


def test_a_shared_tree_runs_one_search_at_a_time():
    tree = rl.TreeSearch(rl.games.ConnectFour(), prove=False, threads=2, seed=0)
    results = at_once(*[repeated(lambda: tree.run(simulations=500), 5, [RuntimeError])] * THREADS)
    visits = tree.run(simulations=500).visits.sum()
    assert visits == pytest.approx(500 * (1 + sum(map(len, results))), abs=2)


def test_a_board_may_be_played_on_while_it_is_searched():
    board = rl.go.Board(7)

    def play():
        board.play(board.legal_moves()[0])
        board.undo()

    _, leads, found = at_once(
        repeated(play, 1000),
        repeated(lambda: board.rollouts(50, seed=0), 10),
        repeated(lambda: rl.mcts(board, simulations=50, seed=0), 10),
    )
    assert board == rl.go.Board(7)
    assert {len(scores) for scores in leads} == {result.simulations for result in found} == {50}


def test_a_shared_engine_plays_legal_moves_or_refuses():
    engine, boards = rl.go.Engine(simulations=8, seed=0), [rl.go.Board(), rl.go.Board(handicap=5)]
    choices = [repeated(lambda b=board: engine.choose(b), 3, [RuntimeError]) for board in boards]
    for board, moves in zip(boards, at_once(*choices), strict=True):
        assert {*moves, engine.choose(board)} <= set(board.legal_moves())
