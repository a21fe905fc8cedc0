"""Game records in the Smart Game Format, through sgfmill."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rlfast import _atomic
from rlfast._extras import import_extra
from rlfast._progress import Progress
from rlfast._types import PathLike
from rlfast.go.board import Board

MAX_MOVES = 10_000

_COLOURS = "bw"
_OPEN_VALUE = re.compile(rb"(?<!\))\s*\[")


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


class _BadMove(ValueError):
    def __init__(self, number: int, reason: object) -> None:
        super().__init__(str(reason))
        self.number = number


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
    game = import_extra("sgfmill.sgf", "go").Sgf_game(board.size)

    def point(move: int) -> tuple[int, int] | None:
        row, column = divmod(move, board.size)
        return None if move == board.pass_move else (board.size - 1 - row, column)

    start = board.start()
    setup = (np.flatnonzero(start.stones == colour).tolist() for colour in (1, -1))
    game.root.set_setup_stones(*([point(stone) for stone in stones] for stones in setup))
    first = "w" if start.to_play else None
    texts = {"RE": result, "PB": black, "PW": white, "C": comment}
    for name, value in {"KM": board.komi, "RU": "Chinese", "PL": first, **texts}.items():
        if value is not None:
            game.root.set(name, value)
    node = game.root
    for player, move in board.moves:
        node = node.new_child()
        node.set_move(_COLOURS[player], point(move))
    with _atomic.replacing(path) as file:
        file.write(game.serialise())


def _files(paths: Iterable[PathLike]) -> Iterator[Path]:
    for path in (Path(path).expanduser() for path in paths):
        if path.is_dir():
            yield from sorted(file for file in path.rglob("*.[sS][gG][fF]") if file.is_file())
        else:
            yield path


def _read_file(path: Path) -> Iterator[Record | SetAside]:
    grammar = import_extra("sgfmill.sgf_grammar", "go")
    data = path.read_bytes()
    start = number = 0
    is_adrift = False  # in a broken game, whose variations look like games
    while True:
        tokens, end = grammar.tokenise(data, start)
        if not tokens:
            break
        # A value that is never closed takes in the rest of the file.
        text, start = data[start:end], len(data) if _OPEN_VALUE.match(data, end) else end
        if is_adrift and not any(("I", name) in tokens for name in (b"GM", b"FF", b"SZ")):
            continue
        number += 1
        try:
            is_adrift = True
            tree = grammar.parse_sgf_game(text)
            is_adrift = False
            yield Record(*_replay(tree), path, number)
        except ValueError as error:
            move = error.number if isinstance(error, _BadMove) else None
            yield SetAside(path, number, move, str(error))
    if number == 0:
        yield SetAside(path, 1, None, "no SGF data found")


def _replay(tree: Any) -> tuple[Board, str | None]:
    # Moves and numbers are ASCII, so a text's encoding, which is often mislabelled, cannot matter.
    game = import_extra("sgfmill.sgf", "go").Sgf_game.from_coarse_game_tree(tree, "iso-8859-1")
    if _property(game.root, "GM", 1) != 1:
        raise ValueError("it is not a game of Go")
    size = game.get_size()

    def move_of(point: tuple[int, int] | None) -> int:
        return int(size * size if point is None else (size - 1 - point[0]) * size + point[1])

    colours: dict[int, int | None] = {}
    turn = None
    moves: list[tuple[int, int]] = []
    for node in game.main_sequence_iter():
        if node.has_setup_stones():
            if moves:
                raise _BadMove(len(moves), "stones are added or removed after it")
            for name, colour in ("AE", None), ("AB", 0), ("AW", 1):
                colours |= dict.fromkeys(map(move_of, _property(node, name, ())), colour)
        if not moves:
            turn = _property(node, "PL", turn)
        try:
            mover, point = node.get_move()
        except ValueError:
            raise _BadMove(len(moves) + 1, "it is not a point of the board") from None
        if mover is not None:
            moves.append((_COLOURS.index(mover), move_of(point)))
        if len(moves) > MAX_MOVES:
            raise ValueError(f"it has more than {MAX_MOVES:,} moves")

    black, white = ([move for move, held in colours.items() if held == c] for c in (0, 1))
    has_handicap = bool(black) and game.root.has_property("HA")
    first = moves[0][0] if moves else int(turn == "w" if turn else has_handicap)
    board = Board(size, _property(game.root, "KM", 0), black=black, white=white, to_play=first)
    for number, (player, move) in enumerate(moves, 1):
        try:
            board.play(move, player)
        except ValueError as error:
            raise _BadMove(number, error) from None
    return board, _property(game.root, "RE", None)


def _property(node: Any, name: str, default: Any) -> Any:
    if not node.has_property(name) or not node.get_raw(name).strip():
        return default
    try:
        return node.get(name)
    except ValueError:
        raise ValueError(
            f"{name}[{node.get_raw(name).decode('latin-1'):.30}] is not valid"
        ) from None
