"""The Go Text Protocol, and the clock."""

import contextlib
import io

import numpy as np
import pytest
from go_boards import FINISHED, drawn
from hypothesis import given, settings
from hypothesis import strategies as st

from rlfast import go
from rlfast.go.clock import Clock

pytest.importorskip("onnxruntime")


def new_server():
    return go.GtpServer(go.Engine(simulations=2, seed=0))


def talk(text):
    output = io.StringIO()
    new_server().serve(io.StringIO(text), output)
    return output.getvalue()


def test_framing():
    text = "\n# a comment\n7 protocol_version\r\n\tname # why\n8 nonsense\nknown_command\x01 undo\n"
    expected = "=7 2\n\n= rlfast\n\n?8 unknown command\n\n= true\n\n= \n\n"
    assert talk(text + "quit\nname\n") == expected
    assert talk("showboard").count("\n\n") == 1


@pytest.mark.parametrize(
    ("commands", "error"),
    [
        ("boardsize 25", "unacceptable size"),
        ("boardsize nine", "syntax error"),
        ("komi nan", "syntax error"),
        ("genmove", "syntax error"),
        ("play red A1", "syntax error"),
        ("play b K1", "syntax error"),
        ("play b A1; play w a1", "illegal move"),
        ("undo", "cannot undo"),
        ("fixed_handicap 2; undo", "cannot undo"),
        ("fixed_handicap 10", "invalid number of stones"),
        ("play b A1; fixed_handicap 2", "board not empty"),
        ("set_free_handicap A1 A1", "bad vertex list"),
        ("set_free_handicap A1 pass", "bad vertex list"),
        ("loadsgf no-such-file.sgf", "cannot load file"),
    ],
)
def test_an_error_changes_nothing(commands, error):
    server = new_server()
    *good, bad = commands.split(";")
    for command in good:
        server.ask(command)
    before = server.board.copy()
    with pytest.raises(go.GtpError, match=f"^{error}"):
        server.ask(bad)
    assert server.board == before


def test_a_game_with_handicap_undo_and_moves_out_of_turn():
    server = new_server()
    server.ask("boardsize 13")
    assert server.ask("fixed_handicap 3") == "D4 K10 D10"
    first = server.ask("genmove white")
    assert server.ask("reg_genmove w") != first
    for command in "genmove W", "undo", "play b pass", "play w pass", "genmove b":
        server.ask(command)
    assert [player for player, _ in server.board.moves] == [1, 0, 1, 0]
    assert server.board.vertex(server.board.moves[0][1]) == first
    server.ask("clear_board")
    assert len(set(server.ask("place_free_handicap 168").split())) == 168


def test_scoring_takes_off_the_dead(tmp_path):
    board = drawn(FINISHED, komi=6.5)
    board.play("pass")
    go.write_sgf(tmp_path / "end.sgf", board)
    server = new_server()
    server.ask(f"loadsgf {tmp_path / 'end.sgf'} 1")
    assert server.board.moves == []
    assert server.ask("final_score") == "B+2.5"
    assert server.ask("final_status_list dead") == "H8\nB2"
    assert server.ask("final_status_list seki") == ""
    assert len(server.ask("final_status_list alive").split()) == np.count_nonzero(board.stones) - 2


def test_a_record_loads_up_to_an_illegal_move(tmp_path):
    (tmp_path / "bad.sgf").write_text("(;SZ[5];B[aa];W[bb];W[aa])")
    server = new_server()
    server.ask(f"loadsgf {tmp_path / 'bad.sgf'} 3")
    assert (server.board.moves, server.board.to_play) == ([(0, 0), (1, 6)], go.WHITE)
    with pytest.raises(go.GtpError, match=r"cannot load file.*occupied"):
        server.ask(f"loadsgf {tmp_path / 'bad.sgf'}")


def test_any_komi_is_accepted_and_errors_are_ascii():
    answers = talk("komi 1e9\nfinal_score\nloadsgf \udcff碁").split("\n\n")
    assert answers[:2] == ["= ", "= W+1000"]
    assert answers[2] == r"? cannot load file: \udcff\u7881 is not a file"


COMMANDS = st.sampled_from(new_server().ask("list_commands").split()).filter(
    lambda c: c != "loadsgf"
)
WORDS = st.sampled_from(
    ["b", "W", "A1", "b2", "pass", "0", "2", "3", "9", "-1", "1e9", "dead", "²"]
)


@settings(max_examples=40)
@given(st.lists(st.tuples(COMMANDS, st.lists(WORDS, max_size=3)), max_size=20))
def test_any_commands_get_an_answer_or_an_error(commands):
    server = new_server()
    for name, arguments in commands:
        with contextlib.suppress(go.GtpError):
            assert "\n\n" not in server.ask(" ".join([name, *arguments]))


@pytest.mark.parametrize("rules", [(60, 0, 0), (20, 10, 5), (0, 3, 1), (2, 30, 25)])
def test_the_clock_is_used_and_never_runs_out(rules):
    clock, (main, period, stones) = Clock(*rules), rules
    in_period, moves_in_period, spent = 0, 0, 0
    for move in range(50):
        seconds = clock.allowance(max(81 - 2 * move, 10)) + 0.02
        clock.spend(seconds)
        spent += seconds
        if spent > main:
            in_period += min(seconds, spent - main)
            moves_in_period += 1
            assert in_period < period
            if moves_in_period == stones:
                in_period = moves_in_period = 0
    assert spent > 0.8 * main + 20 * period / max(stones, 1)


def test_time_commands_reach_the_engine(monkeypatch):
    given_seconds = []
    monkeypatch.setattr(
        go.Engine, "choose", lambda *_, seconds, **__: given_seconds.append(seconds)
    )
    talk(
        "genmove b\ntime_settings 0 10 1\ngenmove b\ntime_left b 2 1\ngenmove b\n"
        "time_settings 0 1 0\ngenmove b"
    )
    assert given_seconds == [None, pytest.approx(8.9), pytest.approx(1.7), None]
