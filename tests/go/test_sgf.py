"""Reading and writing game records."""

import pytest
from go_boards import random_game

from rlfast import go
from rlfast.cli import main

pytest.importorskip("sgfmill")


def read(tmp_path, data):
    (tmp_path / "game.sgf").write_bytes(data)
    return go.read_sgf(tmp_path)


def test_a_written_game_reads_back(tmp_path):
    board = go.Board(9, 0.5, handicap=3, white=["A1"])
    for move in "E5", "pass", "J9":
        board.play(move)
    board.play("B2", go.WHITE)
    *_, (large, _) = random_game(19, 0, 50)
    for i, game in enumerate([board, large, go.Board(2, to_play=1)]):
        go.write_sgf(tmp_path / f"{i}.sgf", game, result="W+R", black="a];B[aa", comment="\\")
        (record,) = go.read_sgf(tmp_path / f"{i}.sgf").records
        assert (record.board, record.result) == (game, "W+R")


@pytest.mark.parametrize(
    "data",
    [
        b"(;SZ[9]KM[6.5]AB[aa:ba];W[cd];B[tt];W[ii])",
        b"\xef\xbb\xbf(;SZ[9]KM[6.50]\r\n;AB[aa][ba][ee];AE[ee]\r\n;W[cd];B[];W[ii])\r\n",
        b"(;FF[4]SZ[9:9]AB[ba:aa];KM[ 6.5 ];W[cd]AE[];B[];W[ii\n])",
        b"(;SZ[9]KM[650]AP[GNU Go:3.8]AP[foxwq];AB[aa];AB[ba];W[cd];B[];W[ii])",
        b"(;SZ[9]KM[325]AP[foxwq]AB[aa][ba];W[cd];B[];W[ii])",
        "(;CA[Shift_JIS]PB[能]SZ[9]KM[6.5]AB[aa][ba];W[cd]C[表];B[]C[評];W[ii])".encode("sjis"),
        "(;CA[GBK]PB[三]SZ[9]KM[6.5]AB[aa][ba];W[cd];B[];W[ii])".encode(),
        b"mail header\n(;SiZe[9]KM[6.5]AB[aa][ba]CA[junk]PB[\xe9\xff]"
        b"(;W[cd](;B[];W[ii])(;B[gg]))(;W[bb]))",
    ],
)
def test_spellings_of_one_game(tmp_path, data):
    (record,) = read(tmp_path, data).records
    assert record.board.moves == [(1, 29), (0, 81), (1, 80)]
    assert record.board.komi == 6.5
    assert record.board.stones[0, :3].tolist() == [1, 1, 0]
    assert record.board.stones[4, 4] == 0


@pytest.mark.parametrize(
    ("bad", "move", "reason"),
    [
        (b"(;SZ[9];B[aa];W[aa])", 2, "occupied"),
        (b"(;SZ[9]AB[ab][ba];W[aa])", 1, "suicide"),
        (b"(;SZ[9]AB[ba][ab]AW[ca][bb];W[aa];B[ba])", 2, "repeats"),
        (b"(;SZ[9];B[aa];W[jj])", 2, "not a point"),
        (b"(;SZ[9];B[aa];AW[bb];B[cc])", 1, "added or removed"),
        (b"(;SZ[9];B[aa]W[bb];B[cc])", 1, "two moves"),
        (b"(;SZ[9]AB[aa:zz])", None, "AB[aa:zz]"),
        (b"(;SZ[9];B[aa];W[bb]", None, "end of SGF"),
        (b"(;SZ[21];B[aa])", None, "size"),
        (b"(;SZ[9:7];B[aa])", None, "SZ"),
        (b"(;SZ[9]KM[six];B[aa])", None, "KM[six]"),
        (b"(;GM[2];B[aa])", None, "not a game of Go"),
        (b"(;SZ[9];B[aa] ??? (;W[bb])(;W[cc]))", None, "end of SGF"),
        pytest.param(b"(;SZ[9]" + b";B[]" * 10_001 + b")", None, "10,000 moves", id="long"),
    ],
)
def test_a_bad_game_is_set_aside_and_the_rest_are_read(tmp_path, bad, move, reason):
    found = read(tmp_path, b"(;B[dd])" + bad + b"(;SZ[5];B[cc])")
    assert [(r.game, r.board.size) for r in found.records] == [(1, 19), (3, 5)]
    (aside,) = found.set_aside
    assert (aside.path.name, aside.game, aside.move) == ("game.sgf", 2, move)
    assert reason in aside.reason


def test_text_between_games_is_passed_over_in_a_damaged_file_too(tmp_path):
    found = read(tmp_path, b"(;B[dd]) [note] (;B[cc])" + b"(;B[" * 1000)
    assert (len(found.records), len(found.set_aside)) == (2, 1)


@pytest.mark.parametrize("charset", ["utf-8", "gb2312", "big5"])
def test_a_result_is_read_in_its_charset(tmp_path, charset):
    (record,) = read(tmp_path, f"(;CA[{charset}]RE[黑中])".encode(charset)).records
    assert record.result == "黑中"


def test_the_check_command(tmp_path, capsys):
    read(tmp_path, b"(;SZ[9];B[aa];W[aa])(;SZ[9];B[aa])")
    (tmp_path / "empty.SGF").touch()
    assert main(["go", "check", str(tmp_path)]) == 0
    assert capsys.readouterr().out.splitlines() == [
        f"{tmp_path / 'empty.SGF'}, game 1: no SGF data found",
        f"{tmp_path / 'game.sgf'}, game 1, move 2: white cannot play A9: the point is occupied",
        "1 games replayed, 2 set aside",
    ]
    assert main(["go", "check", str(tmp_path / "missing.sgf")]) == 1
