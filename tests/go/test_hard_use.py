"""The board, the engine and records on odd but legal input, on bad input and on several threads."""

import pickle

import numpy as np
import pytest
from go_boards import random_game
from hypothesis import given, settings
from hypothesis import strategies as st

import rlfast as rl
from rlfast import go

sizes = st.sampled_from([2, 3, 4, 9, 10, 19])
steps = st.lists(
    st.tuples(st.sampled_from(["play"] * 6 + ["pass", "again", "undo"]), st.integers(0, 400)),
    max_size=40,
)


def played(size, steps, komi=0.5):
    """A game with passes, moves out of turn or after its end, and moves taken back."""
    board = go.Board(size, komi)
    for kind, number in steps:
        before = board.copy()
        try:
            if kind == "undo":
                board.undo()
            else:
                move = board.pass_move if kind == "pass" else number % board.pass_move
                board.play(move, board.to_play ^ (kind == "again"))
        except ValueError:
            assert board == before
    return board


@settings(max_examples=60)
@given(sizes, steps, st.sampled_from([-1000, 0, 0.25, 1000]))
def test_any_game_is_consistent(size, steps, komi):
    board = played(size, steps, komi)
    again = pickle.loads(pickle.dumps(board))
    assert again == board
    assert again.legal_moves() == board.legal_moves()
    assert [move for _, move in board.positions()] == [move for _, move in board.moves]
    assert board.score() == board.areas().sum() - komi
    assert board.score(np.flatnonzero(board.stones)) == -komi
    assert (abs(board.rollouts(3, seed=0) + komi) <= size * size).all()
    if not board.is_over:
        legal = go.planes([board])[0, go.PLANES.index("legal")]
        assert np.flatnonzero(legal).tolist() == board.legal_moves()[:-1]


@settings(max_examples=15)
@given(sizes, steps)
def test_any_game_is_written_and_read(tmp_path_factory, size, steps):
    pytest.importorskip("sgfmill")
    board, path = played(size, steps), tmp_path_factory.mktemp("sgf") / "game.sgf"
    go.write_sgf(path, board, result="黒+]\\", comment=")(;")
    (record,) = go.read_sgf(path).records
    assert (record.board.moves, record.result) == (board.moves, "黒+]\\")


@settings(max_examples=20)
@given(
    st.sampled_from([2, 3, 9, 10]),
    steps,
    st.sampled_from([-1000, 0, 1000]),
    st.fixed_dictionaries(
        {"simulations": st.sampled_from([0, 1, 12]), "capture_dead": st.booleans()},
        optional={
            "seconds": st.just(0),
            "mix": st.sampled_from([0, 1]),
            "c": st.sampled_from([0, 1e300]),
            "resign": st.sampled_from([0, 1]),
            "threads": st.just(3),
        },
    ),
)
def test_the_engine_plays_legally_in_any_game(size, steps, komi, options):
    pytest.importorskip("onnxruntime")
    board, engine = played(size, steps, komi), go.Engine(seed=0, **options)
    for _ in range(2):
        board.resume(board.to_play)
        before = board.copy()
        move = engine.choose(board)
        assert board == before
        assert move is not None or options.get("resign") != 0
        board.play("pass" if move is None else move)


@pytest.mark.parametrize("size", [2, 9, 19])
def test_one_stone_captures_a_full_board(size, level):
    board = go.Board(size, 0, black=range(1, size * size), to_play=go.WHITE)
    assert board.legal_moves() == [0, board.pass_move]
    board.play(0)
    assert board.score() == -size * size
    assert len(board.legal_moves()) == size * size


@pytest.mark.parametrize(
    "rows",
    [
        np.arange(36, dtype=np.float32).reshape(2, 18)[:, ::2],
        np.asfortranarray(np.arange(30).reshape(3, 10)),
        np.broadcast_to(np.arange(4), (2, 4)),
        np.empty((0, 82)),
    ],
)
def test_symmetries_take_any_array(rows):
    size = int(rows.shape[1] ** 0.5)
    turned = go.transform(rows, np.uint8(1))
    grids = rows[:, : size * size].reshape(-1, size, size)
    assert np.array_equal(turned[:, : size * size].reshape(grids.shape), np.rot90(grids, 1, (1, 2)))
    assert np.array_equal(go.transform(turned, 1, inverse=True), rows)


@pytest.mark.threaded
@pytest.mark.parametrize("size", [5, 10])
def test_threads_share_rollouts_and_patterns(size):
    *_, (board, _) = random_game(size, 0, size * size)
    board.patterns = go.load_model().patterns
    assert np.array_equal(*(board.ownership(520, seed=0, threads=n) for n in (1, 3)))
    searches = (rl.mcts(board, simulations=60, selection="puct", threads=3, seed=0) for _ in "ab")
    assert np.array_equal(*(found.q for found in searches))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: go.Board(9.0), TypeError, "size must be an integer"),
        (lambda: go.Board(black="D4"), TypeError, "black must be a list of points"),
        (lambda: go.Board().score("D4"), TypeError, "dead must be a list of points"),
        (lambda: go.Board(white=["pass"]), ValueError, "off the board"),
        (lambda: go.Board().play(None), TypeError, "move must be"),
        (lambda: go.Board().play(82), ValueError, "at most 81"),
        (lambda: go.Board().play(0, "black"), TypeError, "player must be"),
        (lambda: go.Board().rollouts(10**10), ValueError, "at most"),
        (lambda: go.Board().ownership(0), ValueError, "at least 1"),
        (lambda: go.Board(patterns="yes"), TypeError, "go.Patterns"),
        (lambda: go.planes(go.Board()), TypeError, "sequence of go.Board"),
        (lambda: go.planes([rl.games.TicTacToe()]), TypeError, "sequence of go.Board"),
        (lambda: go.dead_stones(None), TypeError, "must be a go.Board"),
        (lambda: go.Engine(resign=2), ValueError, "resign must be"),
        (lambda: go.Engine().choose("D4"), TypeError, "must be a go.Board"),
        (lambda: go.GtpServer(go.Board()), TypeError, "must be a go.Engine"),
        (lambda: go.match(None, None), TypeError, "a player must be"),
        (lambda: go.match("a 'b", "c"), ValueError, "No closing quotation"),
        (lambda: go.match("", ""), FileNotFoundError, "no program"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
