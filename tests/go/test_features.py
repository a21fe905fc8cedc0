"""The networks' planes, the symmetries, and the rollout policy."""

import numpy as np
import pytest
from go_boards import drawn, names, random_game

from rlfast import _core, go
from rlfast.go import features
from rlfast.go.patterns import shape_classes
from rlfast.reference import go as twin


def plane(board, name):
    return names(board, np.flatnonzero(go.planes([board])[0, go.PLANES.index(name)]))


def pattern_features(board):
    shapes, traits = _core.go.pattern_features([board._position])
    return shapes[0], traits[0]


def turned(board, symmetry):
    other = go.Board(board.size)
    for _, move in board.moves:
        other.play(features.transform_moves(move, board.size, symmetry))
    return other


@pytest.mark.parametrize(("size", "every"), [(5, 3), (10, 60)])
def test_the_twin_has_the_same_planes(size, every):
    other = twin.Board(size)
    for board, move in random_game(size, 0, min(3 * size * size, 125)):
        if len(board.moves) % every == 0:
            expected = other.planes()
            assert len(expected) == len(go.PLANES) - 3
            for name, points in expected.items():
                assert plane(board, name) == names(board, points), name
        other._make(move)


@pytest.mark.parametrize(("size", "breaker"), [(9, "B2"), (19, "C3")])
def test_a_ladder_works_until_a_stone_breaks_it(size, breaker, level):
    def at(row, column):  # from the top right
        return row * size + size - 1 - column

    black, prey = [at(1, 2), at(2, 1), at(3, 1)], at(2, 2)
    board = go.Board(size, black=black, white=[prey])
    assert plane(board, "dies in a ladder") == names(board, [prey])
    assert names(board, [at(2, 3)]) <= plane(board, "ladder capture")
    board.play(at(2, 3))
    assert plane(board, "ladder escape") == set()

    board = go.Board(size, black=[*black, at(2, 3)], white=[prey, breaker], to_play=1)
    assert plane(board, "dies in a ladder") == set()
    assert plane(board, "ladder escape") == names(board, [at(3, 2)])


def test_symmetries_commute_with_play():
    *_, (board, _) = random_game(7, 1, 45)
    boards = [turned(board, symmetry) for symmetry in range(8)]
    assert len({other.stones.tobytes() for other in boards}) == 8
    assert np.array_equal(boards[1].stones, np.rot90(board.stones))
    assert np.array_equal(go.planes([board] * 8, np.arange(8)), go.planes(boards))

    shapes, traits = pattern_features(board)
    for symmetry, other in enumerate(boards):
        found = go.transform(pattern_features(other), symmetry, inverse=True)
        assert np.array_equal(shape_classes()[found[0]], shape_classes()[shapes])
        assert np.array_equal(found[1], traits)


def test_bad_batches():
    with pytest.raises(ValueError, match="one size"):
        go.planes([go.Board(9), go.Board(8)])
    with pytest.raises(TypeError, match="Board"):
        go.planes([None])
    with pytest.raises(ValueError, match="0 to 7"):
        go.planes([go.Board()], 8)
    with pytest.raises(ValueError, match="shape"):
        go.transform(np.zeros((1, 7)), 0)


def test_traits_by_hand():
    board = drawn("..... .OX.. OXO.. ..... .....", to_play=1)
    board.play("D4")
    traits = pattern_features(board)[1]
    having = {
        name: names(board, np.flatnonzero(traits >> i & 1)) for i, name in enumerate(go.TRAITS)
    }
    assert having["touches the last move"] == {"D5", "E4", "D3"}
    assert having["is a one-point jump from the last move"] == {"D2"}
    assert having["extends from atari"] == {"C5", "B2"}
    assert having["extends from an atari that the last move made"] == {"C5"}
    assert having["captures"] == set()
    assert having["is a self-atari of 1 stone"] == {"A4"}


@pytest.mark.parametrize(
    ("diagram", "kills"),
    [
        ("XXX*. OOOOO ..... ..... .....", False),  # four in a row
        ("XXX.O O*OO. OOO.. ..... .....", True),  # a pyramid
        ("XX.OO X*OO. OOO.. ..... .....", True),  # a square
        ("XXX.O X*OO. OOO.. ..... .....", True),  # a bulky five
        ("XXX.O XO*O. OOO.. ..... .....", False),  # a bent five
    ],
)
def test_a_large_self_atari_is_played_only_in_a_killing_shape(diagram, kills):
    board = drawn(diagram)
    move = diagram.replace(" ", "").index("*")
    assert board.vertex(move) in plane(board, "self-atari of 3+")
    assert (pattern_features(board)[0][move] >= 0) == kills


def test_rollouts_draw_from_the_softmax(level):
    """Five neutral points are left, so the exact chance of each one's owner can be summed."""
    random = np.random.default_rng(0)
    shapes = random.normal(size=shape_classes().max() + 1).astype(np.float32)
    patterns = go.Patterns(shapes, -random.random(len(go.TRAITS), np.float32))

    def expected(board):
        codes, traits = pattern_features(board)
        if not len(moves := np.flatnonzero(codes >= 0)):
            return board.areas()
        has = traits[moves, None] >> np.arange(len(go.TRAITS)) & 1
        odds = np.exp(patterns.shapes[shape_classes()[codes[moves]]] + has @ patterns.traits)
        children = [board.copy() for _ in moves]
        for child, move in zip(children, moves, strict=True):
            child.play(move)
        return np.average([expected(child) for child in children], axis=0, weights=odds)

    board = drawn("XX.OO .X.O. XX.OO .X.O. XX.OO", patterns=patterns)
    exact = expected(board)
    assert np.ptp(exact[:, 2]) > 0.3
    assert board.ownership(20_000, seed=0) == pytest.approx(exact, abs=0.03)


@pytest.mark.parametrize("weight", [np.nan, 7, 0.5])
def test_weights_out_of_range_are_refused(weight):
    shapes = np.zeros(shape_classes().max() + 1, np.float32)
    with pytest.raises(ValueError, match="out of range"):
        go.Patterns(shapes, np.full(len(go.TRAITS), weight, np.float32))
