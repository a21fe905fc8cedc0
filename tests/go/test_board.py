"""The rules: worked by hand, and against the twin, GNU Go and OpenSpiel."""

import copy
import pickle
from contextlib import closing

import numpy as np
import pytest
from go_boards import FINISHED, GNU_GO, drawn, names, needs_gnu_go, random_game

import rlfast as rl
from rlfast import _core, go
from rlfast.go.points import most_handicap
from rlfast.go.remote import GtpProcess
from rlfast.reference import go as twin

KO = ".XO. X.XO .XO. ...."


def test_one_move_captures_two_chains():
    board = drawn("O.OX X.X. .... ....")
    board.play("B4")
    assert board.stones[0].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("diagram", "move", "reason"),
    [(".O. O.. ...", "A3", "suicide"), ("X.O OO. ...", "B3", "suicide"), (KO, "B4", "occupied")],
)
def test_an_illegal_move_changes_nothing(diagram, move, reason):
    board = drawn(diagram, to_play=1)
    with pytest.raises(ValueError, match=f"black cannot play {move}: .*{reason}"):
        board.play(move, go.BLACK)
    assert board == drawn(diagram, to_play=1)


def test_a_ko_can_be_retaken_only_after_the_board_has_changed():
    board = drawn(KO, to_play=1)
    board.play("B3")
    for move in "pass", "pass":
        with pytest.raises(ValueError, match="repeats"):
            board.play("C3", go.BLACK)
        board.play(move)
    board.play("A1", go.BLACK)
    board.play("C3", go.BLACK)
    assert board.stones[1].tolist() == [1, 0, 1, -1]


def test_superko_forbids_a_longer_cycle():
    board = go.Board(2)
    for move in "A2", "B1", "B2", "A1", "A2", "B2":
        board.play(move)
    assert board.stones.tolist() == [[0, -1], [-1, -1]]
    assert board.legal_moves() == [board.pass_move]  # A2 would leave the first position


def test_area_scoring():
    board = drawn(FINISHED)
    assert board.score(dead=["B2", "H8"]) == 45 - 36 - 7.5
    assert board.score() == (16 + 15) - (15 + 13) - 7.5  # stones and one territory each
    assert go.Board(19, komi=0).score() == 0


def test_two_passes_end_the_game():
    board = go.Board(3, komi=9)
    for move in 4, 9, 9:
        assert not board.is_over
        board.play(move)
    assert (board.is_over, board.winner, board.legal_moves()) == (True, None, [])
    board.komi = 8.5
    assert board.winner == go.BLACK
    with pytest.raises(ValueError, match="over"):
        board.play(0)


def test_undo_copy_and_pickle_keep_the_history():
    board = drawn(KO, to_play=1)
    board.play("B3")
    for other in board.copy(), copy.deepcopy(board), pickle.loads(pickle.dumps(board)):
        assert other == board
        assert "C3" not in names(other, other.legal_moves())
        other.undo()
        assert other == drawn(KO, to_play=1) != board
    with pytest.raises(ValueError, match="no move"):
        board.start().undo()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 1}, "size"),
        ({"size": 20}, "size"),
        ({"komi": float("nan")}, "komi"),
        ({"handicap": 1}, "2 to 9"),
        ({"size": 8, "handicap": 5}, "2 to 4"),
        ({"black": [0], "white": [0]}, "one point"),
        ({"black": [81]}, "off the board"),
        ({"black": ["A9"], "white": ["A8", "B9"]}, "no liberty"),
        ({"white": ["A9"], "black": ["A8", "B9"]}, "no liberty"),
        ({"black": ["I5"]}, "not a point"),
    ],
)
def test_bad_setups(options, message):
    with pytest.raises(ValueError, match=message):
        go.Board(**options)


@pytest.mark.parametrize("size", [2, 3, 5])
def test_the_twin_agrees(size, level):
    for seed in range(3):
        other = twin.Board(size)
        for board, move in random_game(size, seed, 40):
            assert board.legal_moves() == other.legal_moves()
            assert np.array_equal(board.areas(), other.areas())
            other.play(move)


@pytest.mark.parametrize(("size", "count"), [(2, 10), (4, 10), (6, 2)])
def test_the_twin_plays_the_same_rollouts(size, count, level):
    expected = twin.Board(size).rollouts(count, seed=5)
    assert go.Board(size).rollouts(count, seed=5).tolist() == expected


@needs_gnu_go
@pytest.mark.parametrize(("size", "length"), [(4, 150), (9, 250), (10, 200), (19, 500)])
def test_gnu_go_agrees(size, length):
    with closing(GtpProcess(GNU_GO, 60)) as gnu:
        gnu.ask(f"boardsize {size}")
        for board, move in random_game(size, size, length):
            colour = "bw"[board.to_play]
            if size < 19 or len(board.moves) % 10 == 0:
                # It lists the moves by simple ko, and applies superko when one is played.
                listed = set(gnu.ask(f"all_legal {colour}").split())
                legal = names(board, board.legal_moves()[:-1])
                assert legal <= listed
                for vertex in listed - legal:
                    with pytest.raises(ValueError, match="repeats"):
                        board.play(vertex)
                black = names(board, np.flatnonzero(board.stones == 1))
                assert set(gnu.ask("list_stones b").split()) == black
            gnu.ask(f"play {colour} {board.vertex(move)}")


@needs_gnu_go
def test_gnu_go_places_the_same_handicaps():
    with closing(GtpProcess(GNU_GO, 60)) as gnu:
        for size in 7, 8, 9, 11, 13, 19:
            for stones in range(2, most_handicap(size) + 1):
                gnu.ask(f"boardsize {size}")
                gnu.ask("clear_board")
                board = go.Board(size, handicap=stones)
                placed = set(gnu.ask(f"fixed_handicap {stones}").split())
                assert names(board, np.flatnonzero(board.stones)) == placed
                assert board.to_play == go.WHITE


@pytest.mark.parametrize("size", [9, 13, 19])
def test_openspiel_agrees(size, level):
    game = pytest.importorskip("pyspiel").load_game("go", {"board_size": size, "komi": 7.5})
    state = game.new_initial_state()  # its rows count from the bottom, which is a mirror image
    for board, move in random_game(size, size, 2 * size * size - 3):
        listed = state.legal_actions()
        if listed != board.legal_moves():  # it allows a repetition, as a move that ends the game
            assert set(board.legal_moves()) < set(listed)
            for extra in set(listed) - set(board.legal_moves()):
                assert state.child(extra).is_terminal()
        state.apply_action(move)
    while not board.is_over:
        board.play(board.pass_move)
        state.apply_action(board.pass_move)
    assert state.returns()[board.winner] == 1


def test_rollouts_depend_on_the_seed_alone(level):
    for patterns in None, go.load_model().patterns:
        for size in 9, 11:
            board = go.Board(size, patterns=patterns)
            scores = board.rollouts(300, seed=1, threads=2)
            assert np.array_equal(scores[:20], board.rollouts(20, seed=1, threads=1))
            assert board.ownership(20, seed=1).sum() - 7.5 == pytest.approx(scores[:20].mean())


@pytest.mark.parametrize("size", [9, 19])
def test_pattern_rollouts_are_the_same_at_every_level(size, level):
    def scores():
        return go.Board(size, patterns=go.load_model().patterns).rollouts(10, seed=0).tolist()

    expected = scores()
    _core.set_active_level("baseline")
    assert scores() == expected


def test_search_takes_the_centre_of_three_by_three():
    found = rl.mcts(go.Board(3, komi=4.5), simulations=5000, seed=0)
    assert found.action == 4


def test_an_evaluator_is_given_whole_boards():
    board, seen = go.Board(5, komi=2), []
    board.play("C3")
    rl.mcts(board, simulations=20, evaluator=lambda b: (seen.extend(b), None), seed=0)
    assert len(seen) == 21
    assert all(leaf.komi == 2 and leaf.moves[0] == (0, 12) for leaf in seen)
