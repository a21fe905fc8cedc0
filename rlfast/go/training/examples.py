"""Games to learn from, split by game into a training and a held-out part."""

import os
import warnings
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rlfast._types import PathLike
from rlfast.go.board import Board
from rlfast.go.sgf import read_sgf

HELD_OUT_SHARE = 0.1


class Source(NamedTuple):
    """The games of one file or folder."""

    name: str
    training: list[Board]
    held_out: list[Board]


def read_sources(
    paths: PathLike | Iterable[PathLike], size: int, progress: bool | None
) -> list[Source]:
    """The games of the given size, with a Source for each folder.

    Files that are named one by one make a single Source.
    """
    names = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    groups = {name: [name] for name in names if Path(name).expanduser().is_dir()}
    if files := [name for name in names if name not in groups]:
        groups[files[0] if len(files) == 1 else f"{len(files):,} files"] = files
    if not groups:
        raise ValueError("records is empty: give SGF files or folders of them")
    return [_source(name, group, size, progress) for name, group in groups.items()]


def _source(name: str, paths: list[str], size: int, progress: bool | None) -> Source:
    collection = read_sgf(paths, progress=progress)
    if collection.set_aside:
        warnings.warn(
            f"{len(collection.set_aside):,} games are set aside, such as {collection.set_aside[0]}"
            " (rlfast go check lists them all)",
            stacklevel=4,
        )
    boards = [record.board for record in collection.records if record.board.size == size]
    # A game's side depends on its moves alone: on no seed or file name, and copies stay together.
    keyed = [(zlib.crc32(repr(board.moves).encode()), board) for board in boards if board.moves]
    keys = sorted({key for key, _ in keyed})
    if len(keys) < 2:
        others = len(collection.records) - len(boards)
        raise ValueError(
            f"{name} holds {len(keys)} different {size}x{size} games, and 2 are needed"
            + (f"; for its {others:,} of other sizes, give size" if others else "")
        )
    first_kept = keys[max(1, round(HELD_OUT_SHARE * len(keys)))]
    return Source(
        name,
        [board for key, board in keyed if key >= first_kept],
        [board for key, board in keyed if key < first_kept],
    )


def tabulate(
    games: Iterable[Board], describe: Callable[[list[Board]], tuple[Any, ...]]
) -> tuple[Any, ...]:
    """The arrays that ``describe`` makes of every position of some games, and then the moves."""
    parts = []
    for game in games:
        boards, moves = zip(*game.positions(), strict=True)
        parts.append((*describe(list(boards)), np.array(moves)))
    return tuple(np.concatenate(column) for column in zip(*parts, strict=True))


def draw(tables: Sequence[tuple[Any, ...]], count: int, random: np.random.Generator) -> list[Any]:
    """Some random rows of the sources' tables.

    A source's share goes with the square root of its size, so a few good games count beside many.
    """
    weights = np.sqrt([len(table[0]) for table in tables])
    parts = []
    for table, share in zip(
        tables, random.multinomial(count, weights / weights.sum()), strict=True
    ):
        rows = random.integers(len(table[0]), size=share)
        parts.append([column[rows] for column in table])
    return [np.concatenate(column) for column in zip(*parts, strict=True)]
