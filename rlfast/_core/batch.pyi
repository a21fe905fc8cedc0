from __future__ import annotations

import typing

import numpy
import numpy.typing

import rlfast._core.simulator

__all__: list[str] = ["Batch"]

class Batch:
    def __init__(
        self,
        simulator: rlfast._core.simulator.Simulator,
        episodes: typing.SupportsInt | typing.SupportsIndex,
        limit: typing.SupportsInt | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
        first_stream: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def advance(
        self, logits: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], greedy: bool
    ) -> bool: ...
    def columns(
        self, gamma: typing.SupportsFloat | typing.SupportsIndex
    ) -> dict[str, typing.Any]: ...
    def waiting(self) -> numpy.ndarray: ...
    @property
    def playing(self) -> int: ...
