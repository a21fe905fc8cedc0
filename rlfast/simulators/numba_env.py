"""Compiles Python functions into an ``rlfast_env`` with Numba."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlfast import _core
from rlfast._extras import import_extra
from rlfast.simulators.capi import OUTPUT, Definition


def compile_definition(
    functions: dict[str, Callable[..., int]],
    state: np.dtype[Any],
    parameters: np.dtype[Any],
    **sizes: int,
) -> Definition:
    """The definition whose ``reset``, ``step`` and perhaps ``legal`` are ``functions``."""
    numba = import_extra("numba", "numba")
    state_type, out_type, parameters_type = map(numba.from_dtype, (state, OUTPUT, parameters))
    # Numba passes a record as a bare pointer, which is what the C interface expects.
    arguments = {
        "reset": (state_type, numba.uint64, out_type, parameters_type),
        "step": (state_type, numba.int64, numba.uint64, out_type, parameters_type),
        "legal": (state_type, numba.types.CPointer(numba.uint8), parameters_type),
    }
    compiled = {}
    for name, function in functions.items():
        plain = getattr(function, "py_func", function)
        compiled[name] = numba.cfunc(numba.int32(*arguments[name]), boundscheck=True)(plain)
    definition = Definition(
        version=_core.simulator.ABI_VERSION,
        state_size=state.itemsize,
        parameters_size=parameters.itemsize,
        **sizes,
        **{name: function.address for name, function in compiled.items()},
    )
    definition.machine_code = compiled  # lives as long as the addresses do
    return definition


def record_of(values: dict[str, Any]) -> np.ndarray[Any, Any]:
    """Named numbers and arrays as one record, laid out as C would lay it out."""
    arrays = {name: np.asarray(value) for name, value in values.items()}
    fields = [(name, array.dtype, array.shape) for name, array in arrays.items()]
    return np.array(tuple(arrays.values()), np.dtype(fields, align=True))
