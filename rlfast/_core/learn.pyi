from __future__ import annotations

import collections.abc
import typing

import numpy
import numpy.typing

import rlfast._core.model

__all__: list[str] = [
    "Experiment",
    "ModelExperiment",
    "PowerTable",
    "Sampler",
    "Schedule",
    "Settings",
    "find_endless_state",
    "sweep",
    "train",
]

class PowerTable:
    def __init__(
        self,
        omega: typing.SupportsFloat | typing.SupportsIndex,
        delay: typing.SupportsFloat | typing.SupportsIndex = 0.0,
    ) -> None: ...

class Schedule:
    def __init__(
        self,
        clock: str,
        start: typing.SupportsFloat | typing.SupportsIndex,
        end: typing.SupportsFloat | typing.SupportsIndex = 0.0,
        factor: typing.SupportsFloat | typing.SupportsIndex = 1.0,
        increment: typing.SupportsFloat | typing.SupportsIndex = 0.0,
        powers: PowerTable | None = None,
    ) -> None: ...

class Settings:
    def __init__(
        self,
        method: str,
        gamma: typing.SupportsFloat | typing.SupportsIndex,
        alpha: Schedule,
        exploration: str,
        exploration_rate: Schedule,
        q0_table: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None,
        q0_low: typing.SupportsFloat | typing.SupportsIndex,
        q0_high: typing.SupportsFloat | typing.SupportsIndex,
        n: typing.SupportsInt | typing.SupportsIndex,
        trace: str,
        lam: typing.SupportsFloat | typing.SupportsIndex,
        target_policy: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None,
        planning_steps: typing.SupportsInt | typing.SupportsIndex,
        threshold: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...

class Experiment:
    pass

class Sampler:
    def __init__(self, model: rlfast._core.model.Model) -> None: ...

class ModelExperiment(Experiment):
    def __init__(
        self,
        sampler: Sampler,
        time_limit: typing.SupportsInt | typing.SupportsIndex | None,
        settings: Settings,
        from_transitions: bool,
    ) -> None: ...

def find_endless_state(model: rlfast._core.model.Model) -> int | None: ...
def sweep(
    experiments: collections.abc.Sequence[Experiment],
    experiment_of_job: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    seeds: typing.Annotated[numpy.typing.ArrayLike, numpy.uint64],
    by_steps: bool,
    edges: typing.Annotated[numpy.typing.ArrayLike, numpy.uint64],
    truth: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    evaluate: typing.Any,
    returns: numpy.typing.NDArray[numpy.float64],
    lengths: numpy.typing.NDArray[numpy.float64],
    errors: numpy.typing.NDArray[numpy.float64],
    values: numpy.typing.NDArray[numpy.float64],
    q: numpy.typing.NDArray[numpy.float64],
    steps: numpy.typing.NDArray[numpy.int64],
    has_diverged: numpy.typing.NDArray[numpy.bool_],
    threads: typing.SupportsInt | typing.SupportsIndex,
    progress: typing.Any,
) -> None: ...
def train(
    experiment: Experiment,
    seed: typing.SupportsInt | typing.SupportsIndex,
    earlier: dict[str, typing.Any] | None,
    steps: typing.SupportsInt | typing.SupportsIndex | None,
    episodes: typing.SupportsInt | typing.SupportsIndex | None,
    track_steps: typing.SupportsInt | typing.SupportsIndex | None,
    track_episodes: typing.SupportsInt | typing.SupportsIndex | None,
    truth: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None,
    progress: typing.Any,
) -> tuple[
    dict[str, typing.Any],
    int,
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.int64],
    numpy.typing.NDArray[numpy.float64],
    bool,
]: ...
