from __future__ import annotations

import collections.abc
import typing

import numpy
import numpy.typing

__all__: list[str] = [
    "ABI_VERSION",
    "MAX_ACTIONS",
    "MAX_FEATURES",
    "LiveEnv",
    "Partition",
    "Simulator",
    "SimulatorError",
    "cart_pole",
    "env_address",
    "function_address",
]

class SimulatorError(RuntimeError):
    """
    An environment failed, or gave an answer that its definition rules out.
    """

class Simulator:
    def __init__(
        self,
        address: typing.SupportsInt | typing.SupportsIndex,
        parameters: bytes,
        time_limit: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def legal_actions(self, state: bytes) -> list[int]: ...
    def reset(
        self, random: typing.SupportsInt | typing.SupportsIndex
    ) -> tuple[bytes, typing.Any]: ...
    def step(
        self,
        state: bytes,
        action: typing.SupportsInt | typing.SupportsIndex,
        random: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[bytes, typing.Any, float, bool, bool]: ...
    @property
    def n_actions(self) -> int: ...
    @property
    def n_features(self) -> int: ...
    @property
    def n_states(self) -> int: ...
    @property
    def restricts_actions(self) -> bool: ...
    @property
    def state_size(self) -> int: ...

class Partition:
    def __init__(
        self,
        axes: collections.abc.Sequence[
            tuple[
                collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex] | None,
                typing.SupportsInt | typing.SupportsIndex,
                typing.SupportsInt | typing.SupportsIndex,
            ]
        ],
        is_hashed: bool,
    ) -> None: ...
    def key(self, observation: typing.Any) -> int: ...
    def numbers(self, observation: typing.Any) -> numpy.typing.NDArray[numpy.float64]: ...

class LiveEnv:
    def __init__(
        self,
        env: typing.Any,
        actions: tuple[typing.SupportsInt | typing.SupportsIndex, ...],
        partition: Partition,
    ) -> None: ...
    def forget(self) -> None: ...
    def simulator(self) -> Simulator: ...

def cart_pole() -> typing.Any: ...
def env_address(capsule: typing.Any) -> int: ...
def function_address(capsule: typing.Any) -> int: ...

ABI_VERSION: int = 1
MAX_ACTIONS: int = 65536
MAX_FEATURES: int = 256
