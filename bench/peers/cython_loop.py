"""Compiles cython_q.pyx and calls it as the Numba loops are called."""

from collections.abc import Callable

import numpy as np
import pyximport

from bench.peers import numba_q
from bench.workloads import ALPHA, EPSILON, GAMMA, Tables


def prepare(tables: Tables) -> Callable[..., np.ndarray]:
    """Return learn(steps, seed) -> Q."""
    pyximport.install()
    from bench.peers import cython_q

    def kernel(cumulative, successor, reward, terminated, *rest):
        ends = terminated.view(np.uint8)
        cython_q.learn(cumulative, successor, reward, ends, *rest, ALPHA, GAMMA, EPSILON)

    return numba_q.prepare(kernel, tables)
