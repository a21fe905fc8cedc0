"""The shipped model, and how the engine plays, passes and resigns."""

import io
import subprocess
import sys
import time
import weakref
from pathlib import Path

import numpy as np
import pytest
from go_boards import FINISHED, drawn, names

import rlfast as rl
from rlfast import go
from rlfast.cli import main
from rlfast.go import scoring

pytest.importorskip("onnxruntime")


def engine(**options):
    return go.Engine(**{"simulations": 100, "seed": 0} | options)


def after_a_pass(komi, player):
    board = drawn(FINISHED, komi=komi, to_play=1 - player)
    board.play("pass")
    return board


def test_the_shipped_model_is_small_and_plays_without_pytorch():
    assert (Path(go.__file__).parent / "9x9.rlfast").stat().st_size < 2_000_000
    code = "import sys, rlfast.cli; rlfast.cli.main(); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", code, "go", "gtp", "--simulations", "20"]
    done = subprocess.run(command, input=b"\xff\n1 genmove b\n", capture_output=True, check=True)
    unknown, move = done.stdout.decode().strip().split("\n\n")
    assert unknown == "? unknown command"
    assert move in {f"=1 {column}{row}" for column in "CDEFG" for row in range(3, 8)}


def test_the_networks_know_who_is_ahead():
    model = go.load_model()
    boards = [go.Board(9, handicap=4), go.Board(9, handicap=4, to_play=0), go.Board(9, komi=40)]
    priors, values = model.evaluate(boards, [0, 3, 5])
    assert (values * [-1, 1, -1] > 0.7).all()
    assert priors.sum(1) == pytest.approx(1)
    assert (priors[0, np.flatnonzero(boards[0].stones)] == 0).all()
    with pytest.raises(ValueError, match="knows 9x9"):
        model.policy([go.Board(13)])


@pytest.mark.parametrize(
    ("size", "options"),
    [(9, {}), (9, {"mix": 0}), (9, {"mix": 1}), (9, {"simulations": 0}), (11, {})],
)
def test_it_wins_a_capturing_race(size, options):
    black, white = "C6 D6 E6 F6 B5 C4 D4 E4 F4", "C5 D5 E5 F5 B6 C7 D7 E7 F7 G7 H6"
    board = go.Board(size, black=black.split(), white=white.split())
    assert board.vertex(engine(**options).choose(board)) == "G5"


def test_dead_stones():
    board = drawn(FINISHED)
    assert names(board, go.dead_stones(board)) == {"B2", "H8"}


@pytest.mark.parametrize(
    ("corner", "seki", "dead"),
    [
        (".XXX.OX OOOOOOX XXXXXXX", [3, 7], []),  # a capture would leave four in a row
        (".XX.OXX OOOOOXX XXXXXXX", [], [6]),  # three in a row
    ],
)
def test_seki_and_killing_shapes(corner, seki, dead):
    found = scoring.statuses(drawn(corner + " XXXX.X. XXXXXXX OOOOOOO .O.O.O."))
    assert sorted(map(len, found["seki"])) == seki
    assert sorted(map(len, found["dead"])) == dead


@pytest.mark.parametrize(("komi", "winner"), [(7.5, go.BLACK), (10.5, go.WHITE)])
def test_the_winner_answers_a_pass_with_a_pass(komi, winner):
    assert engine().choose(after_a_pass(komi, winner)) == 81


def test_it_does_not_pass_out_an_open_game_that_it_is_losing():
    board = go.Board(9, handicap=5, to_play=0)
    board.play("pass")
    assert engine().choose(board) not in (None, 81)


def test_it_can_be_told_to_capture_before_passing():
    board = after_a_pass(0.5, go.BLACK)
    player = engine(simulations=20, capture_dead=True)
    while not board.is_over:
        board.play(player.choose(board) if board.to_play == go.BLACK else "pass")
    assert board.stones[7, 1] != -1
    assert board.winner == go.BLACK


def test_it_resigns_a_lost_game_but_not_at_its_start():
    board = go.Board(9, komi=-60, to_play=1)
    assert engine().choose(board) is not None
    for stone in np.flatnonzero(drawn(FINISHED).stones):
        board.play(stone, int(drawn(FINISHED).stones.flat[stone] < 0))
    board.resume(go.WHITE)
    assert engine().choose(board) is None
    assert engine(resign=0).choose(board) is not None


def test_the_tree_is_kept_within_a_game_only():
    board, player = go.Board(), engine()
    board.play(player.choose(board))
    player.choose(board)
    assert player.last_search.visits.sum() > 100
    board.komi = 0.5
    player.choose(board)
    assert player.last_search.visits.sum() == 100


def test_an_engine_is_freed_with_its_tree():
    player = engine(simulations=2)
    player.choose(go.Board())
    reference = weakref.ref(player)
    del player
    assert reference() is None


def test_the_clock_overrides_a_larger_budget():
    began = time.process_time()
    assert engine(simulations=10**9).choose(go.Board(), seconds=0.02) in range(81)
    assert time.process_time() - began < 5


def test_a_game_in_the_terminal(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("undo\nZ9\ne5\nE5\nundo\nA1\nresign\n"))
    record = tmp_path / "game.sgf"
    assert main(["go", "play", "--simulations", "5", "--sgf", str(record)]) == 0
    shown = capsys.readouterr().out
    for expected in "no move of yours", "not a point", "occupied", "rlfast plays", "Result: W+R":
        assert expected in shown
    (saved,) = go.read_sgf(record).records
    assert (saved.board.moves[0], len(saved.board.moves), saved.result) == ((0, 72), 2, "W+R")


def test_files_of_version_1_open():
    saved = Path(__file__).parents[1] / "saved"
    model = go.load_model(saved / "go-model-v1.rlfast")
    assert model.evaluate([go.Board(5)])[0].shape == (1, 26)
    assert isinstance(model.patterns, go.Patterns)
    with pytest.raises(ValueError, match="not a Go model"):
        go.load_model(saved / "mdp-v1.rlfast")
    assert rl.load(saved / "go-model-v1.rlfast").size == 5
