"""Functions and steps in the form that the kernels take."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from rlfast import _checks, _core
from rlfast._types import Floats
from rlfast.compose.functions import START, Function
from rlfast.simulators.capi import function_address

# A function's index in the table, with its columns and constants.
type KernelStep = tuple[int, Sequence[int], Sequence[float]]


class FunctionTable:
    """Numbers the functions of some steps, and turns steps to and from those numbers."""

    def __init__(self, steps: Iterable[Function]) -> None:
        self._functions: list[Function] = []
        self._indices: dict[tuple[object, ...], int] = {}
        for step in (START, *steps):
            for function in (*step._parts, step):
                if self._indices.setdefault(_key(function), len(self._indices)) == len(self):
                    self._functions.append(function)

    def __len__(self) -> int:
        return len(self._functions)

    @property
    def calls_python(self) -> bool:
        codes = [function._code for function in self._functions if function._code is not None]
        return any(function_address(code) is None for code in codes)

    def kernel(self, width: int, actions: Iterable[Function] = ()) -> _core.compose.Library:
        functions = list(map(self._kernel_function, self._functions))
        return _core.compose.Library(width, functions, self.encode(actions))

    def encode(self, steps: Iterable[Function]) -> list[KernelStep]:
        return [(self._indices[_key(step)], step.columns, step.constants) for step in steps]

    def decode(self, steps: Iterable[KernelStep]) -> tuple[Function, ...]:
        return tuple(_step(self._functions[index], *rest) for index, *rest in steps)  # type: ignore[arg-type]

    def _kernel_function(self, function: Function) -> _core.compose.Function:
        address = function_address(function._code) if function._code is not None else None
        is_python = function._op == "foreign" and address is None
        return _core.compose.Function(
            function.name,
            function._op,
            function.takes,
            function.gives,
            function.cost,
            function.decides,
            function._tunable,
            self.encode(function._parts),
            _on_columns(function) if is_python else None,
            address or 0,
        )


def _key(function: Function) -> tuple[object, ...]:
    """All that tells functions apart, which a step's columns and constants do not."""
    return function.name, function._op, function.cost, function._parts, id(function._code)


def _step(function: Function, columns: Sequence[int], constants: Sequence[float]) -> Function:
    if (function.columns, function.constants) == (tuple(columns), tuple(constants)):
        return function
    return dataclasses.replace(function, columns=tuple(columns), constants=tuple(constants))


def _on_columns(function: Function) -> Callable[[Floats], Floats]:
    """A user's NumPy code, as a function from and to arrays of shape (columns, rows)."""

    def call(columns: Floats) -> Floats:
        if function._code is None:
            raise ValueError(
                f"a file holds no code, so {function.name!r} must be supplied: "
                "call .using(functions) on what was loaded"
            )
        if function.takes == "vector":
            arguments = [columns.T]
        else:
            arguments = list(columns) if function.takes == "pair" else [columns.ravel()]
        with np.errstate(all="ignore"):  # what is not finite prunes the chain
            result = _checks.floats(f"the result of {function.name}", function._code(*arguments))
        expected = columns.shape[1:] if function.gives == "scalar" else arguments[0].shape
        if result.shape != expected:
            raise ValueError(
                f"{function.name} gives a {function.gives}, so its result must have shape "
                f"{expected}, not {result.shape}"
            )
        return np.ascontiguousarray(result.T)

    return call
