from __future__ import annotations

import collections.abc
import typing

import numpy
import numpy.typing

import rlfast._core.search

__all__: list[str] = [
    "MAX_LOGIT",
    "MAX_SIZE",
    "MIN_SIZE",
    "N_SELF_ATARIS",
    "Board",
    "Patterns",
    "areas",
    "pattern_features",
    "planes",
    "play_each",
    "stones",
]

class Patterns:
    def __init__(
        self,
        shape: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        traits: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    ) -> None: ...

class Board:
    def __init__(
        self,
        size: typing.SupportsInt | typing.SupportsIndex,
        black: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        white: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        to_play: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def copy(self) -> Board: ...
    def legal_moves(self) -> list[int]: ...
    def passes(self) -> int: ...
    def play(self, move: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def resume(self, player: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def rollouts(
        self,
        count: typing.SupportsInt | typing.SupportsIndex,
        patterns: Patterns,
        with_ownership: bool,
        seed: typing.SupportsInt | typing.SupportsIndex,
        threads: typing.SupportsInt | typing.SupportsIndex,
        progress: typing.Any,
    ) -> tuple[numpy.typing.NDArray[numpy.int16], numpy.typing.NDArray[numpy.int64]]: ...
    def searcher(
        self,
        komi: typing.SupportsFloat | typing.SupportsIndex,
        patterns: Patterns,
        settings: rlfast._core.search.Settings,
        evaluator: typing.Any,
        wrap: typing.Any,
    ) -> rlfast._core.search.Searcher: ...
    def to_play(self) -> int: ...
    def turns(self) -> list[tuple[int, int]]: ...

def areas(boards: collections.abc.Sequence[Board]) -> numpy.typing.NDArray[numpy.int8]: ...
def pattern_features(
    boards: collections.abc.Sequence[Board],
) -> tuple[numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.uint16]]: ...
def planes(boards: collections.abc.Sequence[Board]) -> numpy.typing.NDArray[numpy.uint32]: ...
def play_each(
    boards: collections.abc.Sequence[Board],
    moves: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
) -> list[bool]: ...
def stones(boards: collections.abc.Sequence[Board]) -> numpy.typing.NDArray[numpy.int8]: ...

MAX_LOGIT: float = 6.0
MAX_SIZE: int = 19
MIN_SIZE: int = 2
N_SELF_ATARIS: int = 3
