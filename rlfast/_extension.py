"""Loads the compiled extension and picks its instruction-set level."""

import os

from rlfast import _core

__version__ = "0.1.0"

if _core.__version__ != __version__:
    raise ImportError(
        f"rlfast {__version__} found the extension of version {_core.__version__} at "
        f"{_core.__file__}; install the package again"
    )

if _forced_level := os.environ.get("RLFAST_SIMD"):
    _core.set_active_level(_forced_level)


def simd_level() -> str:
    """The instruction set that the kernels use: "baseline", "avx2" or "avx512".

    It is the best that the processor has, unless the environment variable ``RLFAST_SIMD`` names
    another at import. The baseline is SSE2 on x86-64 and NEON on Arm.
    """
    return _core.active_level()
