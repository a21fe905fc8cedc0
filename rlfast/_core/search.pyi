from __future__ import annotations

import typing

import numpy
import numpy.typing

import rlfast._core.learn
import rlfast._core.model
import rlfast._core.simulator

__all__: list[str] = [
    "MAX_LENGTH",
    "MAX_VISITS",
    "ConnectFour",
    "Searcher",
    "Settings",
    "TicTacToe",
    "model_searcher",
    "python_searcher",
    "simulator_searcher",
]

class Settings:
    def __init__(
        self,
        puct: bool,
        c: typing.SupportsFloat | typing.SupportsIndex,
        mix: typing.SupportsFloat | typing.SupportsIndex,
        prove: bool,
        expand_after: typing.SupportsInt | typing.SupportsIndex,
        batch: typing.SupportsInt | typing.SupportsIndex,
        virtual_loss: typing.SupportsInt | typing.SupportsIndex,
        threads: typing.SupportsInt | typing.SupportsIndex,
        memory: typing.SupportsInt | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...

class Searcher:
    def advance(self, move: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def run(
        self,
        simulations: typing.SupportsInt | typing.SupportsIndex,
        seconds: typing.SupportsFloat | typing.SupportsIndex,
        progress: typing.Any,
    ) -> None: ...
    def summary(self) -> tuple[list[tuple[int, int, float, bool]], int, bool, int, int]: ...

class TicTacToe:
    @typing.overload
    def __init__(self) -> None: ...
    @typing.overload
    def __init__(
        self,
        occupied: typing.SupportsInt | typing.SupportsIndex,
        last_mover: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def bits(self) -> typing.Annotated[list[int], "FixedSize(2)"]: ...
    def cells(self) -> numpy.typing.NDArray[numpy.int8]: ...
    def copy(self) -> TicTacToe: ...
    def is_over(self) -> bool: ...
    def is_won(self) -> bool: ...
    def legal_moves(self) -> list[int]: ...
    def play(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def searcher(self, arg0: Settings, arg1: typing.Any, arg2: typing.Any) -> Searcher: ...
    def to_play(self) -> int: ...

class ConnectFour:
    @typing.overload
    def __init__(self) -> None: ...
    @typing.overload
    def __init__(
        self,
        occupied: typing.SupportsInt | typing.SupportsIndex,
        last_mover: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def bits(self) -> typing.Annotated[list[int], "FixedSize(2)"]: ...
    def cells(self) -> numpy.typing.NDArray[numpy.int8]: ...
    def copy(self) -> ConnectFour: ...
    def is_over(self) -> bool: ...
    def is_won(self) -> bool: ...
    def legal_moves(self) -> list[int]: ...
    def play(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def searcher(self, arg0: Settings, arg1: typing.Any, arg2: typing.Any) -> Searcher: ...
    def to_play(self) -> int: ...

def model_searcher(
    model: rlfast._core.model.Model,
    sampler: rlfast._core.learn.Sampler,
    state: typing.SupportsInt | typing.SupportsIndex,
    gamma: typing.SupportsFloat | typing.SupportsIndex,
    horizon: typing.SupportsInt | typing.SupportsIndex,
    settings: Settings,
    evaluator: typing.Any,
) -> Searcher: ...
def python_searcher(rules: typing.Any, settings: Settings, evaluator: typing.Any) -> Searcher: ...
def simulator_searcher(
    simulator: rlfast._core.simulator.Simulator,
    state: bytes,
    gamma: typing.SupportsFloat | typing.SupportsIndex,
    horizon: typing.SupportsInt | typing.SupportsIndex,
    settings: Settings,
    evaluator: typing.Any,
) -> Searcher: ...

MAX_LENGTH: int = 100000
MAX_VISITS: int = 2000000000
