"""Ctrl-C stops every long call, and what the call was given stays usable."""

import _thread
import faulthandler
import gc
import sys
import threading

import pytest
from hard_use.catalogue import cases, chosen, essence, name_of

import rlfast as rl

ENDLESS = chosen(
    [case.name for case in cases() if case.size.endless and not case.is_slow],
    thorough=lambda case: case.size.endless and not case.name.startswith("rlfast "),
)


def interrupt(call, after=0.01):
    """Press Ctrl-C during a call that would go on for minutes. One that ignores it ends the run."""
    faulthandler.dump_traceback_later(120, exit=True, file=sys.__stderr__)
    timer = threading.Timer(after, _thread.interrupt_main)
    gc.disable()  # Python drops an exception that is raised in a finalizer
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012 (it may come before the call begins)
            timer.start()
            call()
    finally:
        gc.enable()
        timer.cancel()
        faulthandler.cancel_dump_traceback_later()


@pytest.mark.parametrize("case", ENDLESS, ids=name_of)
def test_a_stopped_call_does_not_affect_the_next(case):
    before = case.prepare(case.size.small)()
    interrupt(case.prepare(case.size.endless), after=1 if case.is_slow else 0.02)
    after = case.prepare(case.size.small)()
    assert case.is_slow or essence(after) == essence(before)


def test_a_stopped_run_can_be_resumed_again():
    run = rl.train(rl.envs.causeway(slip=0.1), rl.Sarsa(gamma=0.9), steps=100, seed=0)
    before = essence(run.resume(steps=100))
    interrupt(lambda: run.resume(steps=10**13))
    assert essence(run.resume(steps=100)) == before


def test_a_stopped_composition_can_be_resumed_again():
    (case,) = (case for case in cases() if case.name == "Found.resume")
    resume = case.prepare(20)
    before = essence(resume())
    interrupt(lambda: resume(episodes=10**12))
    assert essence(resume()) == before


@pytest.mark.parametrize("threads", [1, 3])
def test_a_stopped_tree_grows_on(threads):
    tree = rl.TreeSearch(rl.games.ConnectFour([0, 6, 0, 6, 0]), prove=False, threads=threads)
    interrupt(lambda: tree.run(simulations=10**9))
    assert tree.run(simulations=3000).action == 0


def test_a_stopped_engine_plays_on():
    engine, board = rl.go.Engine(seconds=600, resign=0, seed=0), rl.go.Board()
    engine.choose(board, seconds=0)
    interrupt(lambda: engine.choose(board))
    assert engine.choose(board, seconds=0) in board.legal_moves()
