from __future__ import annotations

import typing

import numpy
import numpy.typing

import rlfast._core.learn
import rlfast._core.simulator

__all__: list[str] = ["Actor", "Design", "Problem", "Reinforce"]

class Design:
    def __init__(
        self,
        n_actions: typing.SupportsInt | typing.SupportsIndex,
        n_features: typing.SupportsInt | typing.SupportsIndex,
        hidden: typing.SupportsInt | typing.SupportsIndex,
        gamma: typing.SupportsFloat | typing.SupportsIndex,
        adaptive: bool,
        baseline: bool,
        standardise: bool,
    ) -> None: ...
    @property
    def n_features(self) -> int: ...

class Problem:
    @staticmethod
    def of_live(
        open_env: typing.Any,
        actions: tuple[typing.SupportsInt | typing.SupportsIndex, ...],
        partition: rlfast._core.simulator.Partition,
        gives_features: bool,
    ) -> Problem: ...
    @staticmethod
    def of_model(
        sampler: rlfast._core.learn.Sampler,
        features: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    ) -> Problem: ...
    @staticmethod
    def of_simulator(
        simulator: rlfast._core.simulator.Simulator, bins: rlfast._core.simulator.Partition | None
    ) -> Problem: ...

class Reinforce(rlfast._core.learn.Experiment):
    def __init__(
        self,
        problem: Problem,
        design: Design,
        alpha: rlfast._core.learn.Schedule,
        limit: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def imitate(
        self,
        seed: typing.SupportsInt | typing.SupportsIndex,
        observations: typing.Annotated[numpy.typing.ArrayLike, numpy.uint64],
        features: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        actions: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        legal: typing.Annotated[numpy.typing.ArrayLike, numpy.bool_],
        epochs: typing.SupportsInt | typing.SupportsIndex,
        batch: typing.SupportsInt | typing.SupportsIndex,
        progress: typing.Any,
    ) -> tuple[dict[str, typing.Any], bool]: ...

class Actor:
    def __init__(
        self,
        design: Design,
        seed: typing.SupportsInt | typing.SupportsIndex,
        snapshot: dict[str, typing.Any],
        n_states: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def probabilities(
        self,
        inputs: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        legal: typing.Annotated[numpy.typing.ArrayLike, numpy.bool_] | None,
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def values(
        self, inputs: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]
    ) -> numpy.typing.NDArray[numpy.float64]: ...
