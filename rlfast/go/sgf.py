"""Game records in the Smart Game Format, through sgfmill."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rlfast import _atomic
from rlfast._extras import import_extra
from rlfast._progress import Progress
from rlfast._types import PathLike
from rlfast.go.board import Board, checked_board
from rlfast.go.main_line import BadMove, main_lines


@dataclass(frozen=True)
class Record:
    """A game that was replayed.

    Attributes:
        board: The last position of the main line, with all the moves that led to it.
        result: The record's own result, such as ``"B+R"``, or None.
        path: Its file.
        game: Its place in that file, from 1.
    """

    board: Board
    result: str | None
    path: Path
    game: int


@dataclass(frozen=True)
class SetAside:
    """A game that could not be replayed. ``move`` counts from 1; None means no move is at fault."""

    path: Path
    game: int
    move: int | None
    reason: str

    def __str__(self) -> str:
        move = "" if self.move is None else f", move {self.move}"
        return f"{self.path}, game {self.game}{move}: {self.reason}"


@dataclass(frozen=True, repr=False)
class Collection:
    """What ``read_sgf`` found."""

    records: tuple[Record, ...]
    set_aside: tuple[SetAside, ...]

    def __repr__(self) -> str:
        return f"<Collection: {len(self.records):,} games, {len(self.set_aside):,} set aside>"


def read_sgf(paths: PathLike | Iterable[PathLike], *, progress: bool | None = None) -> Collection:
    """Replay the main line of every game in some files, and in the .sgf files under some folders.

    A game that breaks the rules or the format is set aside, and the others are still read.
    """
    files = list(_files([paths] if isinstance(paths, str | os.PathLike) else paths))
    found: list[Record | SetAside] = []
    with Progress(len(files), "files", show=progress) as watch:
        for done, path in enumerate(files):
            watch.report(done)
            found += _read_file(path)
    return Collection(
        tuple(game for game in found if isinstance(game, Record)),
        tuple(game for game in found if isinstance(game, SetAside)),
    )


def write_sgf(
    path: PathLike,
    board: Board,
    *,
    result: str | None = None,
    black: str | None = None,
    white: str | None = None,
    comment: str | None = None,
) -> None:
    """Write a board's setup and moves, with any result, players' names and comment."""
    game = import_extra("sgfmill.sgf", "go").Sgf_game(checked_board(board).size)

    def point(move: int) -> tuple[int, int] | None:
        row, column = divmod(move, board.size)
        return None if move == board.pass_move else (board.size - 1 - row, column)

    start = board.start()
    setup = (np.flatnonzero(start.stones == colour).tolist() for colour in (1, -1))
    game.root.set_setup_stones(*([point(stone) for stone in stones] for stones in setup))
    first = "w" if start.to_play else None
    texts = {"RU": "Chinese", "PL": first, "RE": result, "PB": black, "PW": white, "C": comment}
    game.root.set("KM", board.komi)
    for name, text in texts.items():
        if text is not None:
            game.root.set(name, text)
    node = game.root
    for player, move in board.moves:
        node = node.new_child()
        node.set_move("bw"[player], point(move))
    with _atomic.replacing(path) as file:
        file.write(game.serialise())


def _files(paths: Iterable[PathLike]) -> Iterator[Path]:
    for path in (Path(path).expanduser() for path in paths):
        if path.is_dir():
            yield from sorted(file for file in path.rglob("*.[sS][gG][fF]") if file.is_file())
        else:
            yield path


def _read_file(path: Path) -> Iterator[Record | SetAside]:
    number = 0
    for number, game in enumerate(main_lines(path.read_bytes()), 1):
        if isinstance(game, ValueError):
            yield SetAside(path, number, None, str(game))
            continue
        try:
            yield Record(game.replay(), game.text("RE"), path, number)
        except ValueError as error:
            move = error.number if isinstance(error, BadMove) else None
            yield SetAside(path, number, move, str(error))
    if number == 0:
        yield SetAside(path, 1, None, "no SGF data found")
