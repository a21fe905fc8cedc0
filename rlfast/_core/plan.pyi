from __future__ import annotations

import typing

import numpy
import numpy.typing

import rlfast._core.model

__all__: list[str] = ["GaussSeidel", "Greedy", "Policy", "Problem"]

class Problem:
    def __init__(
        self, model: rlfast._core.model.Model, threads: typing.SupportsInt | typing.SupportsIndex
    ) -> None: ...
    def backup(
        self,
        v: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        tie: typing.SupportsFloat | typing.SupportsIndex | None = None,
    ) -> tuple[
        numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.int64], float, float, float
    ]: ...
    def bracket(
        self,
        v: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        w: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        capped: typing.SupportsFloat | typing.SupportsIndex,
        slack: typing.SupportsFloat | typing.SupportsIndex,
    ) -> tuple[float, numpy.typing.NDArray[numpy.int64]]: ...
    def eliminate(
        self, budget: typing.SupportsFloat | typing.SupportsIndex
    ) -> (
        tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64], float]
        | None
    ): ...
    def end_components(
        self, candidates: typing.Annotated[numpy.typing.ArrayLike, numpy.bool_]
    ) -> tuple[numpy.typing.NDArray[numpy.bool_], numpy.typing.NDArray[numpy.int32]]: ...
    def endless_totals(
        self,
    ) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.int32]]: ...
    def follow(self, choice: typing.Annotated[numpy.typing.ArrayLike, numpy.int64]) -> Problem: ...
    def has_goal(self) -> bool: ...
    def induct(
        self,
        final: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        horizon: typing.SupportsInt | typing.SupportsIndex,
        tol: typing.SupportsFloat | typing.SupportsIndex,
        sign: typing.SupportsFloat | typing.SupportsIndex = 1.0,
        action: typing.Annotated[numpy.typing.ArrayLike, numpy.int32] | None = None,
    ) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.int64], float]: ...
    def neighbourhood(self, enough: typing.SupportsInt | typing.SupportsIndex) -> int: ...
    def pair_values(
        self, v: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def posed(
        self,
        gamma: typing.SupportsFloat | typing.SupportsIndex,
        sign: typing.SupportsFloat | typing.SupportsIndex,
        threads: typing.SupportsInt | typing.SupportsIndex,
    ) -> Problem: ...
    def regroup(
        self,
        first: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        pairs: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        renamed: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    ) -> Problem: ...
    def shaped(self, v: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]) -> Problem: ...
    def sweep_in_place(
        self, v: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def toward_goals(self) -> numpy.typing.NDArray[numpy.int64]: ...
    def with_gamma(self, gamma: typing.SupportsFloat | typing.SupportsIndex) -> Problem: ...
    def with_rewards(
        self, rewards: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]
    ) -> Problem: ...
    @property
    def backup_cost(self) -> int: ...
    @property
    def chain_cost(self) -> int: ...
    @property
    def first_outcome(self) -> numpy.typing.NDArray[numpy.int64]: ...
    @property
    def first_pair(self) -> numpy.typing.NDArray[numpy.int64]: ...
    @property
    def gamma(self) -> float: ...
    @property
    def least_mass(self) -> float: ...
    @property
    def most_mass(self) -> float: ...
    @property
    def n_outcomes(self) -> int: ...
    @property
    def n_states(self) -> int: ...
    @property
    def next(self) -> numpy.typing.NDArray[numpy.int32]: ...
    @property
    def pair_noise(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def probability(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def reward(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def reward_noise(self) -> float: ...
    @property
    def rounding(self) -> float: ...

class GaussSeidel:
    def __init__(self, problem: Problem) -> None: ...
    def restart(
        self,
        v: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        boldness: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def sweep(
        self,
        count: typing.SupportsInt | typing.SupportsIndex,
        negligible: typing.SupportsFloat | typing.SupportsIndex,
    ) -> tuple[float, float]: ...
    def values(self) -> numpy.typing.NDArray[numpy.float64]: ...

class Greedy:
    def __init__(self, problem: Problem) -> None: ...
    def backup(
        self,
        v: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        tie: typing.SupportsFloat | typing.SupportsIndex,
    ) -> tuple[
        numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.int64], float, float, float
    ]: ...
    def sweep(
        self, v: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]
    ) -> tuple[numpy.typing.NDArray[numpy.float64], float, float, float]: ...
    @property
    def n_changed(self) -> int: ...

class Policy:
    def __init__(self, model: rlfast._core.model.Model) -> None: ...
    def add_actions(
        self, actions: typing.Annotated[numpy.typing.ArrayLike, numpy.int64]
    ) -> bool: ...
    def add_weights(
        self, weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]
    ) -> None: ...
    def chain(
        self,
        gamma: typing.SupportsFloat | typing.SupportsIndex,
        threads: typing.SupportsInt | typing.SupportsIndex,
    ) -> Problem: ...
    def simulate(
        self,
        gamma: typing.SupportsFloat | typing.SupportsIndex,
        episodes: typing.SupportsInt | typing.SupportsIndex,
        time_limit: typing.SupportsInt | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
        record: bool,
        threads: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.int64],
        numpy.typing.NDArray[numpy.uint8],
        numpy.typing.NDArray[numpy.int64],
        numpy.typing.NDArray[numpy.float64],
    ]: ...
