"""Python's view of ``include/rlfast.h``."""

import ctypes
from pathlib import Path
from types import CapsuleType
from typing import Any

import numpy as np

from rlfast import _core

OK, TERMINATED, TRUNCATED = 1, 2, 3

OUTPUT = np.dtype(
    [("reward", "f8"), ("key", "u8"), ("features", "f8", _core.simulator.MAX_FEATURES)]
)

_REALS = ctypes.POINTER(ctypes.c_double)
_FUNCTION_ARGUMENTS = (_REALS, _REALS, ctypes.c_int64, ctypes.c_int64)


class Definition(ctypes.Structure):
    """An ``rlfast_env``."""

    _fields_ = (
        ("version", ctypes.c_int64),
        ("state_size", ctypes.c_int64),
        ("parameters_size", ctypes.c_int64),
        ("n_actions", ctypes.c_int64),
        ("n_states", ctypes.c_int64),
        ("n_features", ctypes.c_int64),
        ("reset", ctypes.c_void_p),
        ("step", ctypes.c_void_p),
        ("legal", ctypes.c_void_p),
    )


def get_include() -> str:
    """The folder that holds ``rlfast.h``, for a compiler's include path."""
    return str(Path(__file__).parents[1] / "include")


def function_address(function: Any) -> int | None:
    """The address of a compiled ``rlfast_function``, or None for a Python function.

    It may be a capsule from Cython, a Numba ``cfunc`` or a ctypes function. The caller keeps
    ``function`` alive while the address is in use.
    """
    if isinstance(function, CapsuleType):
        return _core.simulator.function_address(function)
    pointer = getattr(function, "ctypes", function)
    if not isinstance(pointer, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return None
    is_declared = pointer.argtypes is None or tuple(pointer.argtypes) == _FUNCTION_ARGUMENTS
    if not (pointer and is_declared and pointer.restype is ctypes.c_int):
        raise TypeError(
            "a compiled function must be int32(double* input, double* output, int64 rows, "
            "int64 width)"
        )
    return ctypes.cast(pointer, ctypes.c_void_p).value
