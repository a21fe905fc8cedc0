"""The values of a chain, by linear algebra. SciPy is imported only for large, tangled chains."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from rlfast._types import Floats
from rlfast.planning._problem import Problem, expectations, is_live, without

_KRYLOV_STEPS = 50
_ACCURACY = 1e-14
_WIDEST_FACTORED = 5000


def elimination_budget(chain: Problem) -> float:
    """The multiplications for which elimination is quicker than iterating."""
    return 2e6 + 400.0 * chain.n_outcomes


def chain_values(chain: Problem, guess: Floats | None = None, budget: float = 0) -> Floats:
    """Solve v = r + γ P v. An undiscounted chain must end from every state."""
    if found := chain.eliminate(max(budget, elimination_budget(chain))):
        return found[0]
    live = is_live(chain)
    v = np.zeros(chain.n_states)
    v[live] = _solve(_system(chain, live), chain.reward, None if guess is None else guess[live])
    return v


def gain_and_bias(chain: Problem) -> tuple[Floats, Floats]:
    """Solve g = P g and g + h = r + P h, with h = 0 in the first state of each closed class."""
    _, closed_class = chain.endless_totals()
    live, recurs = is_live(chain), closed_class >= 0
    gain, bias, reward = np.zeros((3, chain.n_states))
    reward[live] = chain.reward
    if recurs.any():
        import scipy.sparse

        # The column of each class's first state is free, since h is 0 there: it takes the gain.
        _, firsts, which = np.unique(closed_class[recurs], return_index=True, return_inverse=True)
        size = len(which)
        is_unknown = np.ones(size)
        is_unknown[firsts] = 0
        gains = scipy.sparse.csr_array(
            (np.ones(size), (np.arange(size), firsts[which])), (size,) * 2
        )
        found = _solve(_system(chain, recurs) * is_unknown + gains, reward[recurs], None)
        gain[recurs], bias[recurs] = found[firsts[which]], found * is_unknown

    passes = live & ~recurs
    if passes.any():
        transient = without(chain, recurs)
        gain += chain_values(transient.with_rewards(expectations(transient, gain)))
        bias += chain_values(transient.with_rewards(transient.pair_values(bias) - gain[passes]))
    return gain, bias


def _system(chain: Problem, states: Any) -> Any:
    """I − γ P among some states."""
    import scipy.sparse

    rows = chain.probability, chain.next, chain.first_outcome[chain.first_pair]
    moves = scipy.sparse.csr_array(rows, (chain.n_states,) * 2, copy=True)[states][:, states]
    return scipy.sparse.eye_array(moves.shape[0], format="csr") - chain.gamma * moves


def _solve(matrix: Any, right: Floats, guess: Floats | None) -> Floats:
    """The best solution found. Krylov steps suit chains that mix fast, and factors the others."""
    from scipy.sparse.linalg import bicgstab, lgmres

    matrix = matrix.tocsr()
    x = np.zeros(len(right)) if guess is None else guess
    residual = right - matrix @ x
    can_factor = None
    while (error := np.abs(residual).max()) > _ACCURACY * np.abs(x).max():
        # BiCGSTAB is quick but can break down; LGMRES is the last resort.
        krylov = bicgstab if can_factor is None else lgmres
        with np.errstate(all="ignore"):
            step, _ = krylov(matrix, residual / error, rtol=1e-8, maxiter=_KRYLOV_STEPS)
            trial = x + error * step
            left = right - matrix @ trial
        shrink = np.abs(left).max() / error
        if shrink < 1:
            x, residual = trial, left
        if can_factor is None and not shrink < 0.01:
            if error < 100 * _ACCURACY * np.abs(x).max():
                break
            if can_factor := _has_sparse_factors(matrix):
                return _interruptibly(lambda: _factor_and_solve(matrix, right))
        elif not shrink < 0.9:
            break
    return x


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


def _factor_and_solve(matrix: Any, right: Floats) -> Floats:
    from scipy.sparse.linalg import splu

    try:
        factors = splu(matrix.tocsc(), diag_pivot_thresh=0.01)
    except RuntimeError:  # singular in floating point; the error bound will show it
        return np.zeros(len(right))
    x: Floats = factors.solve(right)
    x += factors.solve(right - matrix @ x)
    return x


def _interruptibly(call: Callable[[], Floats]) -> Floats:
    """SuperLU never looks for Ctrl-C, so it runs on a thread that can be left behind."""
    from concurrent.futures import Future

    result: Future[Floats] = Future()

    def work() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return result.result()
