"""``gridworld`` on damaged text: it is refused, or every move goes where the map says."""

import rlfast as rl

MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
REWARDS = {".": -1, "S": -1, "G": 2, "X": -3}


def seeds():
    return [
        b"S..#\n.X.G\n",
        b"\xef\xbb\xbf\r\n  # s #\r\n\r\n\t. x g \r\n",
        b".",
    ]


def read(data):
    text = data.decode(errors="surrogateescape")
    try:
        mdp = rl.envs.gridworld(text, step=-1, goal=2, pit=-3)
    except ValueError as error:
        if "map" not in str(error):
            raise
        return
    marks = [mark for mark in text.removeprefix("\ufeff") if not mark.isspace()]
    assert all(mark.isascii() for mark in marks)
    assert "".join(mdp.grid) == "".join(marks).upper()

    cells = {(r, c): mark for r, row in enumerate(mdp.grid) for c, mark in enumerate(row)}
    cells = {cell: mark for cell, mark in cells.items() if mark != "#"}
    assert list(mdp.states) == list(cells)
    starts = "S" if "S" in cells.values() else "."
    assert (mdp.start > 0).tolist() == [mark == starts for mark in cells.values()]
    assert mdp.terminal.tolist() == [mark in "GX" for mark in cells.values()]
    for (row, column), mark in cells.items():
        for action, (down, across) in MOVES.items() if mark in ".S" else ():
            after = row + down, column + across
            after = after if after in cells else (row, column)
            expected = 1, after, REWARDS[cells[after]], cells[after] in "GX"
            assert mdp.outcomes((row, column), action) == [expected]
