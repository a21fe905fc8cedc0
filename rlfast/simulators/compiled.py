"""Environments that run inside the kernels, through the C interface."""

import ctypes
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import CapsuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rlfast import _checks, _core
from rlfast.simulators.capi import Definition
from rlfast.simulators.numba_env import compile_definition, record_of

SimulatorError = _core.simulator.SimulatorError


class Step(NamedTuple):
    """What follows an action."""

    state: NDArray[Any]
    observation: Any
    reward: float
    terminated: bool
    truncated: bool


class CompiledEnv:
    """An environment in C, Cython or Numba, which kernels step without the GIL.

    It is immutable. The state of an episode is a small array that the caller holds, so an episode
    can go on from any state, any number of times.

    Args:
        definition: A function that returns the capsule of an ``rlfast_env``, or that capsule.
            Only with an importable function can the environment be pickled.
        parameters: An array or bytes, which the environment's functions receive a copy of.
        time_limit: The number of steps after which an episode is truncated.
        state_dtype: What the state is made of, for Python's view of it. By default, bytes.
        name: What to call the environment.
    """

    def __init__(
        self,
        definition: Any,
        *,
        parameters: Any = b"",
        time_limit: int | None = None,
        state_dtype: DTypeLike = np.uint8,
        name: str | None = None,
    ) -> None:
        if time_limit is not None:
            time_limit = _checks.integer("time_limit", time_limit, 1)
        self._definition = definition
        self._parameters = _plain("parameters", parameters).tobytes()
        self._time_limit = time_limit
        self._name = str(name or getattr(definition, "__name__", "environment"))
        self._code = definition() if callable(definition) else definition  # kept loaded
        self._kernel = _core.simulator.Simulator(
            _address_of(self._code), self._parameters, time_limit or 0
        )
        self._state_dtype = np.dtype(state_dtype)
        size = self._state_dtype.itemsize
        if self._state_dtype.hasobject or not size or self._kernel.state_size % size:
            raise ValueError(
                f"a state of {self._kernel.state_size} bytes is not made of {self._state_dtype}"
            )

    @classmethod
    def from_library(cls, path: str | os.PathLike[str], symbol: str, **options: Any) -> CompiledEnv:
        """The ``rlfast_env`` that a shared library exports as ``symbol``.

        ``options`` are those of ``CompiledEnv``.
        """
        load = partial(_load_definition, str(Path(path).resolve()), symbol)
        return cls(load, **{"name": symbol, **options})

    @classmethod
    def from_numba(
        cls,
        reset: Callable[..., int],
        step: Callable[..., int],
        legal: Callable[..., int] | None = None,
        *,
        state: Mapping[str, DTypeLike],
        n_actions: int,
        n_states: int | None = None,
        n_features: int = 0,
        parameters: Mapping[str, Any] | None = None,
        time_limit: int | None = None,
        name: str | None = None,
    ) -> CompiledEnv:
        """An environment from Python functions, which Numba compiles.

        Each returns ``OK`` from ``rlfast.simulators``; ``step`` may return ``TERMINATED`` or
        ``TRUNCATED`` instead. ``random`` is 64 random bits, as an unsigned integer.

        Args:
            reset: ``reset(state, random, out, parameters)`` fills in a zeroed ``state``, and sets
                ``out.key`` or ``out.features``.
            step: ``step(state, action, random, out, parameters)`` changes ``state``, and sets the
                observation and ``out.reward``.
            legal: ``legal(state, allowed, parameters)`` sets ``allowed[action]`` to 1 for each
                legal action. Without it, all are legal.
            state: The name and dtype of each field of the state, such as ``{"x": int}``.
            n_actions: The number of actions.
            n_states: The bound on keys. Without it, a key is any 64 bits.
            n_features: The length of an observation, if it is a real vector.
            parameters: The name and value, a number or an array, of each field of ``parameters``.
            time_limit: The number of steps after which an episode is truncated.
            name: What to call the environment.
        """
        functions = {"reset": reset, "step": step, **({} if legal is None else {"legal": legal})}
        state_dtype = np.dtype(list(dict(state).items()), align=True)
        record = _plain("parameters", record_of(dict(parameters or {})))
        build = partial(
            compile_definition,
            functions,
            state_dtype,
            record.dtype,
            n_actions=_checks.integer("n_actions", n_actions, 1),
            n_states=0 if n_states is None else _checks.integer("n_states", n_states, 1),
            n_features=_checks.integer("n_features", n_features),
        )
        return cls(
            build, parameters=record, time_limit=time_limit, state_dtype=state_dtype, name=name
        )

    @property
    def name(self) -> str:
        """What the environment is called."""
        return self._name

    @property
    def n_actions(self) -> int:
        """The number of actions, which count from 0."""
        return self._kernel.n_actions

    @property
    def n_states(self) -> int | None:
        """The bound on observations, or None if they are 64-bit keys or real vectors."""
        return self._kernel.n_states or None

    @property
    def n_features(self) -> int:
        """The length of an observation if it is a real vector, and otherwise 0."""
        return self._kernel.n_features

    @property
    def time_limit(self) -> int | None:
        """The number of steps after which learning truncates an episode, or None."""
        return self._time_limit

    def reset(self, *, seed: int | None = None) -> tuple[NDArray[Any], Any]:
        """A first state and its observation. ``seed`` is the ``random`` that the code receives."""
        block, observation = self._kernel.reset(_checks.seed(seed))
        return self._state_of(block), observation

    def step(self, state: Any, action: int, *, seed: int | None = None) -> Step:
        """What follows an action in a state, which is left as it is. No time limit applies."""
        action = _checks.integer("action", action, 0, self.n_actions - 1)
        block, *answer = self._kernel.step(self._block_of(state), action, _checks.seed(seed))
        return Step._make([self._state_of(block), *answer])

    def legal_actions(self, state: Any) -> list[int]:
        """The actions allowed in a state that has not terminated."""
        return self._kernel.legal_actions(self._block_of(state))

    def _state_of(self, block: bytes) -> NDArray[Any]:
        return np.frombuffer(bytearray(block), self._state_dtype)

    def _block_of(self, state: Any) -> bytes:
        """A state as kernels take it."""
        try:
            block = state if isinstance(state, bytes) else np.asarray(state, self._state_dtype)
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"state must be made of {self._state_dtype}: {error}") from None
        block = _plain("state", block).tobytes()
        if len(block) != self._kernel.state_size:
            raise ValueError(
                f"state has {len(block):,} bytes; those of {self.name} have "
                f"{self._kernel.state_size:,}"
            )
        return block

    def __reduce__(self) -> tuple[Callable[..., CompiledEnv], tuple[Any, ...]]:
        if not callable(self._definition):
            raise TypeError(
                "a pointer cannot go to another process: give CompiledEnv the importable "
                "function that returns the capsule, not the capsule"
            )
        rebuild = partial(
            CompiledEnv,
            parameters=self._parameters,
            time_limit=self._time_limit,
            state_dtype=self._state_dtype,
            name=self._name,
        )
        return rebuild, (self._definition,)

    def __repr__(self) -> str:
        sees = "64-bit keys" if self.n_states is None else f"{self.n_states:,} states"
        sees = f"{self.n_features} features" if self.n_features else sees
        limit = "" if self.time_limit is None else f", time limit {self.time_limit:,}"
        return f"<CompiledEnv {self.name}: {sees}, {self.n_actions:,} actions{limit}>"


def _cart_pole() -> object:
    return _core.simulator.cart_pole()


# The names are written into saved files. Each state is made of doubles.
BUILT_IN = {"cart_pole": _cart_pole}


def built_in(name: str, time_limit: int | None) -> CompiledEnv:
    """An environment whose code is in the extension."""
    return CompiledEnv(BUILT_IN[name], time_limit=time_limit, state_dtype=float, name=name)


def _plain(name: str, value: Any) -> NDArray[Any]:
    array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)
    if array.dtype.hasobject or array.dtype.kind == "U":
        raise TypeError(f"{name} must be bytes or an array of numbers, not {type(value).__name__}")
    return array


def _address_of(code: object) -> int:
    if isinstance(code, Definition):
        return ctypes.addressof(code)
    if isinstance(code, CapsuleType):
        return _core.simulator.env_address(code)
    raise TypeError(
        "definition must be the capsule of an rlfast_env or a function that returns one, "
        f"not {type(code).__name__}"
    )


def _load_definition(path: str, symbol: str) -> Definition:
    return Definition.in_dll(ctypes.CDLL(path), symbol)
