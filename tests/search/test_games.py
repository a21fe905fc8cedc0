"""The one conformance test, over every game, and the rules of the compiled ones."""

import copy
import pickle
import random

import numpy as np
import pytest
from search_games import Nim, Reroll, Spending

import rlfast as rl
from rlfast import games
from rlfast.reference import games as twins


def spiel(name):
    def make():
        pytest.importorskip("pyspiel")
        game = games.OpenSpiel(name)
        while outcomes := game.chance_outcomes():
            game.play(outcomes[0][0])
        return game

    return make


GAMES = {
    "tic-tac-toe": games.TicTacToe,
    "connect four": games.ConnectFour,
    "python tic-tac-toe": twins.TicTacToe,
    "python connect four": twins.ConnectFour,
    "go": lambda: rl.go.Board(3),
    "python go": lambda: rl.reference.go.Board(2),
    "nim": Nim,
    "repeated turns": lambda: Spending([0, 0, 1, 1, 0]),
    "dice": lambda: Reroll(3),
    "hex": spiel("hex(board_size=3)"),
    "dots and boxes": spiel("dots_and_boxes"),
    "pig": spiel("pig(winscore=8)"),
    "catch": spiel("catch"),
}


@pytest.mark.parametrize("make", GAMES.values(), ids=GAMES)
def test_conformance(make):
    game = make()
    games.check_game(game, games=5)
    while not game.is_over:
        if outcomes := getattr(game, "chance_outcomes", list)():
            game.play(outcomes[-1][0])
            continue
        before = pickle.dumps(game)
        found = rl.mcts(game, simulations=12, seed=0)
        assert pickle.dumps(game) == before
        legal = set(game.legal_moves())
        assert found.action in legal
        assert set(np.flatnonzero(found.visits)) <= legal
        assert found.visits.sum() == found.simulations
        assert found.simulations == 12 or found.is_proven
        assert np.array_equal(np.isfinite(found.q), found.visits > 0)
        assert np.array_equal(rl.mcts(game, simulations=12, seed=0).q, found.q)
        game.play(found.action)
    with pytest.raises(ValueError, match="game is over"):
        rl.mcts(game, simulations=1)


def test_tic_tac_toe_has_5478_positions_of_which_958_end_it():
    seen, waiting = {}, [games.TicTacToe()]
    while waiting:
        game = waiting.pop()
        if seen.setdefault(game.board.tobytes(), game) is game:
            for move in game.legal_moves():
                waiting.append(game.copy())
                waiting[-1].play(move)
    ends = [game.winner for game in seen.values() if game.is_over]
    assert len(seen) == 5478
    assert [ends.count(winner) for winner in (0, 1, None)] == [626, 316, 16]


@pytest.mark.parametrize(
    ("name", "make"), [("tic_tac_toe", games.TicTacToe), ("connect_four", games.ConnectFour)]
)
def test_rules_are_open_spiels(name, make):
    chooser = random.Random(0)
    start = spiel(name)()
    for _ in range(300):
        ours, theirs = make(), start.copy()
        while not theirs.is_over:
            assert (ours.to_play, ours.legal_moves()) == (theirs.to_play, theirs.legal_moves())
            move = chooser.choice(ours.legal_moves())
            ours.play(move)
            theirs.play(move)
        assert ours.is_over
        assert ours.winner == {1: 0, -1: 1, 0: None}[theirs.score]


def test_boards_print_copy_and_pickle():
    game = games.ConnectFour([3, 3, 4] + [0] * 6)
    assert str(game).splitlines()[-2:] == ["X . . O . . .", "O . . X X . ."]
    assert repr(games.TicTacToe([0, 3, 1, 4, 2])) == "<TicTacToe: X has won>\nX X X\nO O .\n. . ."
    for other in copy.copy(game), copy.deepcopy(game), pickle.loads(pickle.dumps(game)):
        assert other == game
        assert other.legal_moves() == [1, 2, 3, 4, 5, 6]
        other.play(1)
        assert other != game


@pytest.mark.parametrize(
    ("moves", "error", "words"),
    [
        ([4, 4], ValueError, "move 4 is not legal"),
        ([9], ValueError, "at most 8"),
        ([-1], ValueError, "at least 0"),
        ([1.0], TypeError, "integer"),
        ([0, 3, 1, 4, 2, 8], ValueError, "game is over"),
    ],
)
def test_bad_moves_are_refused(moves, error, words):
    with pytest.raises(error, match=words):
        games.TicTacToe(moves)


def test_a_subclass_is_searched_by_its_own_rules():
    class Misere(games.TicTacToe):
        @property
        def winner(self):
            return None if super().winner is None else self.to_play

    moves = [0, 3, 1, 4]
    assert rl.mcts(games.TicTacToe(moves), simulations=500, seed=0).action == 2
    assert rl.mcts(Misere(moves), simulations=500, seed=0).q[2] == -1


def broken(**members):
    return type("Broken", (Nim,), members)()


@pytest.mark.parametrize("check", [games.check_game, lambda game: rl.mcts(game, simulations=50)])
@pytest.mark.parametrize(
    ("game", "error", "words"),
    [
        (object(), TypeError, "needs n_moves, to_play"),
        (Nim, TypeError, r"such as Nim\(\)"),
        (broken(is_over=lambda self: False), TypeError, "not a method"),
        (broken(copy=lambda self: self), ValueError, "new position"),
        (broken(legal_moves=lambda self: []), ValueError, "no legal move"),
        (broken(legal_moves=lambda self: [4]), ValueError, "move must be"),
        (broken(legal_moves=lambda self: ["a"]), (TypeError, ValueError), "must be an integer"),
        (broken(winner=-1), ValueError, "winner must be"),
        (Spending([0], float("nan")), ValueError, "score must be finite"),
        (type("Capped", (Spending,), {"max_score": 1})([0, 0], 9), ValueError, "at most 1"),
        (
            broken(to_play=property(lambda self: -1, lambda self, _: None)),
            ValueError,
            "to_play must",
        ),
        (broken(chance_outcomes=lambda s: [(1, 0.5)] * (s.counters < 10)), ValueError, "to 0.5"),
    ],
)
def test_faulty_games_are_named(check, game, error, words):
    with pytest.raises(error, match=words):
        check(game)


def test_a_winner_outranks_a_score():
    assert rl.mcts(broken(score=[3, 4]), simulations=5000, seed=0).value == 1


def test_an_endless_game_is_refused():
    with pytest.raises(ValueError, match="did not end"):
        rl.mcts(broken(play=lambda self, move: None), simulations=1)


class Shallow(twins.TicTacToe):
    def copy(self):
        return copy.copy(self)


def test_a_shallow_copy_is_not_taken_for_a_proof():
    with pytest.raises(ValueError, match="copy deeper"):
        rl.mcts(Shallow(), simulations=50, seed=0)


def test_members_of_the_wrong_kind_are_named():
    with pytest.raises(TypeError, match="winner must be an attribute"):
        rl.mcts(broken(winner=lambda self: None), simulations=1)
    with pytest.raises(TypeError, match="legal_moves must be a method"):
        rl.mcts(broken(legal_moves=property(lambda self: [1])), simulations=1)


def test_check_game_finds_what_a_search_may_not():
    dice = random.Random(0)
    for game, words in (
        (Shallow(), "copy deeper"),
        (broken(legal_moves=lambda self: [1, 1]), "twice"),
        (broken(play=lambda self, move: setattr(self, "to_play", dice.randrange(2))), "chance"),
    ):
        with pytest.raises(ValueError, match=words):
            games.check_game(game)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("kuhn_poker", "hidden information"),
        ("oshi_zumo", "take turns"),
        ("pig(players=3)", "3 players"),
        ("no_such_game", "no game"),
        ("backgammon", "chance moves next"),
    ],
)
def test_open_spiel_games_that_cannot_be_searched(name, words):
    pytest.importorskip("pyspiel")
    with pytest.raises(ValueError, match=words):
        rl.mcts(games.OpenSpiel(name), simulations=1)


def test_an_open_spiel_state_is_searched_as_it_is():
    state = pytest.importorskip("pyspiel").load_game("connect_four").new_initial_state()
    options = {"simulations": 300, "evaluator": lambda _: (None, None), "seed": 1}
    found = rl.mcts(state, **options)
    assert state.history() == []
    assert np.array_equal(found.visits, rl.mcts(games.ConnectFour(), **options).visits)


@pytest.mark.parametrize(
    ("name", "moves"), [("tic_tac_toe", []), ("tic_tac_toe", [4]), ("pig(winscore=8)", [])]
)
def test_open_spiels_own_rollouts_agree_with_those_move_by_move(name, moves):
    class MoveByMove(games.OpenSpiel):
        pass

    game = spiel(name)()
    for move in moves:
        game.play(move)
    # Every move of the root gets about as many rollouts, and the tree does not grow.
    options = {"simulations": 3000, "c": 1e6, "expand_after": 2**30, "seed": 0}
    ours, theirs = (rl.mcts(each, **options).q for each in (MoveByMove(game.state), game))
    assert theirs == pytest.approx(ours, abs=0.2)
    assert np.mean(theirs[ours > -2]) == pytest.approx(np.mean(ours[ours > -2]), abs=0.07)
