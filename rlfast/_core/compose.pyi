from __future__ import annotations

import collections.abc
import typing

import numpy
import numpy.typing

__all__: list[str] = ["Function", "Library", "Problem", "Search"]

class Function:
    def __init__(
        self,
        name: str,
        op: str,
        takes: str,
        gives: str,
        cost: typing.SupportsFloat | typing.SupportsIndex,
        decides: bool,
        tunable: bool,
        parts: collections.abc.Sequence[
            tuple[
                typing.SupportsInt | typing.SupportsIndex,
                collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
                collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex],
            ]
        ],
        code: typing.Any,
        address: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...

class Library:
    def __init__(
        self,
        width: typing.SupportsInt | typing.SupportsIndex,
        functions: collections.abc.Sequence[Function],
        actions: collections.abc.Sequence[
            tuple[
                typing.SupportsInt | typing.SupportsIndex,
                collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
                collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex],
            ]
        ],
    ) -> None: ...
    def predict(
        self,
        program: collections.abc.Sequence[
            tuple[
                typing.SupportsInt | typing.SupportsIndex,
                collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
                collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex],
            ]
        ],
        x: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def size(
        self,
        program: collections.abc.Sequence[
            tuple[
                typing.SupportsInt | typing.SupportsIndex,
                collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
                collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex],
            ]
        ],
    ) -> float | None:
        """
        None if the program is ill formed.
        """

class Problem:
    def __init__(
        self,
        library: Library,
        x: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        loss: str,
        custom: typing.Any,
        tuning: str,
    ) -> None: ...
    def polish(
        self,
        programs: collections.abc.Sequence[
            collections.abc.Sequence[
                tuple[
                    typing.SupportsInt | typing.SupportsIndex,
                    collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
                    collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex],
                ]
            ]
        ],
        seconds: typing.SupportsFloat | typing.SupportsIndex,
        threads: typing.SupportsInt | typing.SupportsIndex,
        progress: typing.Any,
        is_stopped: bool,
    ) -> list[list[tuple[int, list[int], list[float]]]]: ...
    def rank(
        self,
        programs: collections.abc.Sequence[
            collections.abc.Sequence[
                tuple[
                    typing.SupportsInt | typing.SupportsIndex,
                    collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
                    collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex],
                ]
            ]
        ],
    ) -> tuple[list[tuple[list[tuple[int, list[int], list[float]]], float, float]], int]: ...

class Search:
    def __init__(
        self,
        problem: Problem,
        method: str,
        max_length: typing.SupportsInt | typing.SupportsIndex,
        max_joined_length: typing.SupportsInt | typing.SupportsIndex,
        max_size: typing.SupportsFloat | typing.SupportsIndex,
        reward: str,
        epsilon: typing.SupportsFloat | typing.SupportsIndex,
        gamma: typing.SupportsFloat | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
        memory_limit: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def copy(self) -> Search: ...
    def programs(self) -> list[list[tuple[int, list[int], list[float]]]]: ...
    def run(
        self,
        episodes: typing.SupportsInt | typing.SupportsIndex,
        seconds: typing.SupportsFloat | typing.SupportsIndex,
        target_loss: typing.SupportsFloat | typing.SupportsIndex,
        threads: typing.SupportsInt | typing.SupportsIndex,
        progress: typing.Any,
    ) -> str: ...
    @property
    def episodes(self) -> int: ...
    @property
    def proven_length(self) -> int: ...
    @property
    def states(self) -> int: ...
    @property
    def steps(self) -> int: ...
