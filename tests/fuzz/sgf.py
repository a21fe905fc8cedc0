"""``read_sgf`` on damaged text: each game is set aside with a reason, or it is written back."""

import tempfile
from pathlib import Path

from rlfast import go


def seeds():
    return [
        b"(;GM[1]FF[4]CA[UTF-8]SZ[9]KM[6.5]RE[W+R]C[a \\] b];B[ee];W[cc](;B[];W[tt])(;B[gg]))",
        b"\xef\xbb\xbf(;SZ[5:5]HA[2]AB[aa:bb][dd]AW[ee]PL[W]\r\n;AE[ab];W[cc])\n(;B[ss])",
        b"(;CA[Shift_JIS]AP[foxwq]KM[375]PB[\x94\x5c]SZ[3];B[ba];W[aa];B[ab];W[cc];W[aa])",
    ]


def read(data):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "game.sgf")).write_bytes(data)
        found = go.read_sgf(path)
        numbers = sorted(game.game for game in (*found.records, *found.set_aside))
        assert numbers == list(range(1, max(len(numbers), 1) + 1))
        assert all(game.reason for game in found.set_aside)
        for record in found.records[:2]:
            go.write_sgf(path, record.board, result=record.result)
            (again,) = go.read_sgf(path).records
            assert (again.board, again.result) == (record.board, record.result)
