"""``GtpServer`` on any bytes: answers are well framed, and a failed command changes nothing."""

import io
import os
import re
from pathlib import Path
from unittest import mock

from rlfast import go

RESPONSE = re.compile(r"(?:[=?][0-9]* (?:\n?[ -~]+)*+\n\n)?")


def seeds():
    return [
        b"1 boardsize 5\nclear_board\nkomi -2.5\nplay b C3\r\n2 genmove w # why\nundo\nshowboard\n",
        b"boardsize 7\nfixed_handicap 2\ntime_settings 9 3 1\ntime_left w 2 1\nreg_genmove WHITE\n",
        b"boardsize 3\nset_free_handicap A2 B1\nplay w A1\nfinal_score\nfinal_status_list seki\n",
        b"boardsize 2\nplace_free_handicap 2\nplay w pass\nplay b pass\nkgs-genmove_cleanup w\n",
        b"\tname\nversion\nknown_command undo\nlist_commands\nloadsgf \xff.sgf 3\ngenmove b\nquit",
    ]


def read(data):
    server = go.GtpServer(go.Engine(simulations=2, seed=0))
    for line in map(os.fsdecode, data.split(b"\n")[:20]):
        before, output = server.board.copy(), io.StringIO()
        with mock.patch.object(Path, "is_file", return_value=False):  # so no path is ever opened
            server.serve([line], output)
        assert RESPONSE.fullmatch(response := output.getvalue()), response
        assert response.startswith("=") or server.board == before
