from __future__ import annotations

import typing

import numpy
import numpy.typing

import rlfast._core.learn
import rlfast._core.simulator

__all__: list[str] = ["LiveExperiment", "SimulatorExperiment", "Stepper", "Tabulation"]

class Tabulation:
    def __init__(
        self,
        partition: rlfast._core.simulator.Partition,
        n_keys: typing.SupportsInt | typing.SupportsIndex,
        settings: rlfast._core.learn.Settings,
        policy: typing.Any,
    ) -> None: ...

class SimulatorExperiment(rlfast._core.learn.Experiment):
    def __init__(
        self, simulator: rlfast._core.simulator.Simulator, tabulation: Tabulation
    ) -> None: ...

class LiveExperiment(rlfast._core.learn.Experiment):
    def __init__(
        self,
        open_env: typing.Any,
        actions: tuple[typing.SupportsInt | typing.SupportsIndex, ...],
        tabulation: Tabulation,
    ) -> None: ...

class Stepper:
    def __init__(
        self,
        experiment: LiveExperiment,
        seed: typing.SupportsInt | typing.SupportsIndex,
        earlier: dict[str, typing.Any] | None,
    ) -> None: ...
    def action(self) -> int | None: ...
    def begin_episode(self) -> None: ...
    def episodes(self) -> int: ...
    def finish(
        self,
    ) -> tuple[
        dict[str, typing.Any],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.int64],
        bool,
    ]: ...
    def key(self) -> int | None: ...
    def row(self, key: typing.SupportsInt | typing.SupportsIndex) -> list[float] | None: ...
    def steps(self) -> int: ...
    def take_step(self) -> None: ...
