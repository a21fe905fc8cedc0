"""The referee, with engines that misbehave."""

import os
import sys

import pytest
from go_boards import FINISHED, GNU_GO, drawn, needs_gnu_go

from rlfast import go
from rlfast.cli import main
from rlfast.go.matches import command_words
from rlfast.go.referee import Outcome, referee

pytest.importorskip("sgfmill")

SCRIPT = """
import sys, time
for line in sys.stdin:
    answer = eval(sys.argv[1]) if line.startswith("genmove") else ""
    print("=", answer, end="\\r\\n\\r\\n", flush=True)
"""


def scripted(genmove):
    return [sys.executable, "-S", "-c", SCRIPT, genmove]


class Passer:
    """Passes, and names the given stones as dead."""

    def __init__(self, dead):
        self.dead, self.heard = dead, []

    def ask(self, command):
        self.heard.append(command)
        answers = {"final_status_list": self.dead, "known_command": "true"}
        return "pass" if "genmove" in command.split()[0] else answers.get(command.split()[0], "")


@pytest.mark.parametrize(
    ("genmove", "reason"),
    [
        ("sys.exit()", "it died"),
        ("print('thinking')", "not GTP"),
        ("'A1'", "occupied"),
        ("'Z99'", "not a point"),
        ("print('? no', end='\\n\\n')", "refused"),
    ],
)
def test_a_failing_engine_forfeits_and_the_match_goes_on(tmp_path, genmove, reason):
    played = go.match(scripted("'pass'"), scripted(genmove), games=2, sgf=tmp_path)
    assert (played.wins, played.forfeits) == (2, 2)
    assert all(reason in game.reason for game in played.games)
    assert [record.result for record in go.read_sgf(tmp_path).records] == ["B+F", "W+F"]


def test_an_engine_that_never_starts_is_an_error_and_not_a_loser():
    with pytest.raises(ValueError, match=r"-c pass.* does not play 9x9 by GTP: it died"):
        go.match(scripted("'pass'"), [sys.executable, "-S", "-c", "pass"])


def test_a_hanging_engine_forfeits():
    played = go.match(scripted("time.sleep(600)"), scripted("'pass'"), games=1, timeout=2)
    assert (played.wins, played.games[0].result) == (0, "W+F")
    assert "no answer" in played.games[0].reason


def test_colours_alternate_seeds_differ_and_no_record_is_overwritten(tmp_path):
    passer = scripted(f"open({str(tmp_path / 'seed-{seed}')!r}, 'w').close() or 'pass'")
    for _ in range(2):
        played = go.match(passer, scripted("'pass'"), games=3, sgf=tmp_path, seed=0)
    assert [game.result for game in played.games] == ["W+7.5"] * 3
    assert played.wins == 1
    assert len(list(tmp_path.glob("seed-*"))) == 3
    assert len(list(tmp_path.glob("*.sgf"))) == 6


def test_agreed_dead_stones_come_off():
    assert referee(drawn(FINISHED), [Passer("B2\nH8"), Passer("h8 b2")]).result == "B+1.5"


def test_a_dispute_is_played_out():
    engines = [Passer("B2"), Passer("H8")]
    board, _, result, _ = referee(drawn(FINISHED), engines)
    assert len(board.moves) == 4
    assert result == f"W+{-board.score()}"
    assert "kgs-genmove_cleanup w" in engines[1].heard


def test_the_interval_is_wilsons():
    games = [Outcome(None, (i + (i >= 85)) % 2, "") for i in range(100)]
    # As scipy.stats.binomtest(85, 100).proportion_ci(method="wilson") gives it.
    assert go.Match(tuple(games), 0).interval == pytest.approx((0.76716, 0.90694), abs=1e-5)


@pytest.mark.parametrize(
    ("separator", "command", "words"),
    [
        ("\\", r'C:\go\a.exe -m "D:\my nets\#1"', [r"C:\go\a.exe", "-m", r"D:\my nets\#1"]),
        ("/", r"/my\ go/a -m 'b c'", ["/my go/a", "-m", "b c"]),
    ],
)
def test_a_command_keeps_the_systems_paths(monkeypatch, separator, command, words):
    with monkeypatch.context() as patch:
        patch.setattr(os, "sep", separator)
        found = command_words(command)
    assert found == words


def test_the_command_names_a_missing_program(capsys):
    assert main(["go", "match", "no-such-engine --gtp", "no-such-engine"]) == 1
    assert "no-such-engine" in capsys.readouterr().err


@needs_gnu_go
def test_a_real_game_against_gnu_go():
    pytest.importorskip("onnxruntime")
    opponent = [*GNU_GO, "--level", "0", "--seed", "{seed}"]
    played = go.match(go.Engine(simulations=100, seed=0), opponent, games=1, komi=-20.5, seed=0)
    assert (played.wins, played.forfeits) == (1, 0)
