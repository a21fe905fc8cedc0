from __future__ import annotations

import typing

import numpy
import numpy.typing

__all__: list[str] = ["Model"]

class Model:
    def __init__(
        self,
        n_actions: typing.SupportsInt | typing.SupportsIndex,
        first_pair: numpy.typing.NDArray[numpy.int64],
        action: numpy.typing.NDArray[numpy.int32],
        first_outcome: numpy.typing.NDArray[numpy.int64],
        next_state: numpy.typing.NDArray[numpy.int32],
        probability: numpy.typing.NDArray[numpy.float64],
        reward: numpy.typing.NDArray[numpy.float64],
        reward_std: numpy.typing.NDArray[numpy.float64],
        terminated: numpy.typing.NDArray[numpy.bool_],
        start: numpy.typing.NDArray[numpy.float64],
    ) -> None: ...
