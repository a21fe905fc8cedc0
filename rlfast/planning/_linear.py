"""The values of a chain, by linear algebra. SciPy is imported only for large, tangled chains."""

import threading
from collections.abc import Callable, Iterator
from math import isqrt
from typing import Any

import numpy as np

from rlfast._types import Flags, Floats
from rlfast.planning._problem import Problem, back_up, is_live

_KRYLOV_STEPS = 50
_ACCURACY = 1e-14
_WIDEST_FACTORED = 5000


class ChainSolver:
    """Solves v = r + γ P v for the chains of one call, and remembers what worked."""

    def __init__(self) -> None:
        # Costs are in the units of `Problem.backup_cost`.
        self.budget = 0.0  # what elimination may spend, if more than its usual
        self.last_cost = 0.0
        self._matrix: Any = None  # the last one that was factored
        self._factors: Any = None

    def eliminate(self, chain: Problem, budget: float = 0) -> tuple[Floats, Floats] | None:
        """The values and the expected times to the end, if elimination is the quickest way."""
        found = chain.eliminate(budget or max(self.budget, 5e5 + 100.0 * chain.n_outcomes))
        set_up = 10.0 * chain.n_outcomes + 30 * chain.n_states
        self.last_cost = set_up + (found[2] if found else 500 * chain.backup_cost)
        return found[:2] if found else None

    def values(self, chain: Problem, guess: Floats | None = None) -> Floats:
        """The best values found. An undiscounted chain must end from every state."""
        if found := self.eliminate(chain):
            return found[0]
        live, v = is_live(chain), np.zeros(chain.n_states)
        matrix, right = _system(chain, live), chain.reward
        x = np.zeros(len(right)) if guess is None else guess[live]
        if self._matrix is None:  # Krylov steps suit chains that mix fast, and factors the others
            x, is_solved = _improve(matrix, right, x, "bicgstab", 0.01)
            if is_solved or not _has_sparse_factors(matrix):
                v[live] = x if is_solved else _improve(matrix, right, x, "lgmres", 0.9)[0]
                return v
        try:
            v[live] = self._solve_by_factors(matrix, right)
        except RuntimeError:  # singular in floating point; the error bound will show it
            v[live] = x
        return v

    def _solve_by_factors(self, matrix: Any, right: Floats) -> Floats:
        from scipy.sparse.linalg import splu

        last = self._matrix
        if last is None or last.shape != matrix.shape or (last != matrix).nnz:
            self._matrix = self._factors = None
            # The diagonal dominates, so there is no need to pivot.
            self._factors = _interruptibly(lambda: splu(matrix.tocsc(), diag_pivot_thresh=0))
            self._matrix = matrix
        x: Floats = self._factors.solve(right)
        x += self._factors.solve(right - matrix @ x)
        return x


def krylov_iterates(chain: Problem, v: Floats, goal: float) -> Iterator[Floats]:
    """Ever better values by BiCGSTAB, for about as long as factoring a grid would take."""
    from scipy.sparse.linalg import LinearOperator, bicgstab

    size, moves = chain.n_states, chain.with_rewards(np.zeros(len(chain.reward)))
    system = LinearOperator((size, size), lambda x: x - back_up(moves, x).v, dtype=np.float64)
    residual = back_up(chain, v).v - v
    while error := np.abs(residual).max():
        enough = min(goal * size**0.25 / error, 1e-3)  # of the 2-norm; the goal is of the largest
        step, _ = bicgstab(system, residual / error, rtol=0, atol=enough, maxiter=2 * isqrt(size))
        v = v + error * step
        residual = back_up(chain, v).v - v
        if not np.abs(residual).max() < error / 100:
            return
        yield v


def _system(chain: Problem, live: Flags) -> Any:
    """I − γ P among the states that are not terminal."""
    import scipy.sparse

    rows = chain.probability, chain.next, chain.first_outcome
    moves = scipy.sparse.csr_array(rows, (len(chain.reward), chain.n_states), copy=True)[:, live]
    return scipy.sparse.eye_array(moves.shape[0], format="csr") - chain.gamma * moves


def _improve(
    matrix: Any, right: Floats, x: Floats, method: str, shrink: float
) -> tuple[Floats, bool]:
    """Rounds of a Krylov method while each shrinks the residual enough. Says if that solved it."""
    import scipy.sparse.linalg

    krylov = getattr(scipy.sparse.linalg, method)
    residual = right - matrix @ x
    while (error := np.abs(residual).max()) > _ACCURACY * np.abs(x).max():
        step, _ = krylov(matrix, residual / error, rtol=1e-8, maxiter=_KRYLOV_STEPS)
        trial = x + error * step
        residual = right - matrix @ trial
        if not np.abs(residual).max() < shrink * error:
            return x, bool(error < 100 * _ACCURACY * np.abs(x).max())
        x = trial
    return x, True


def _has_sparse_factors(matrix: Any) -> bool:
    """Whether the graph, less a few hubs, has narrow cuts. A random graph's factors are dense."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    if matrix.shape[0] <= _WIDEST_FACTORED:
        return True
    links = abs(matrix) + abs(matrix.T)
    degree = np.diff(links.indptr)
    is_plain = degree <= 20 * degree.mean()
    links = links[is_plain][:, is_plain].tocsr()
    rank = np.argsort(reverse_cuthill_mckee(links, symmetric_mode=True))
    row, column = links.nonzero()
    return bool(np.abs(rank[row] - rank[column]).max(initial=0) <= _WIDEST_FACTORED)


def _interruptibly(call: Callable[[], Any]) -> Any:
    """SuperLU never looks for Ctrl-C, so it runs on a thread that can be left behind."""
    from concurrent.futures import Future

    result: Future[Any] = Future()

    def work() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return result.result()
