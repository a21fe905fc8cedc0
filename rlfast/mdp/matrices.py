"""Outcomes from dense or sparse transition matrices. A sparse one is never made dense."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlfast import _checks
from rlfast._types import Flags, Floats
from rlfast.mdp.dynamics import MAX_TABLE_CELLS, Outcomes, describe_pair
from rlfast.mdp.labels import Labels

_SHAPES = {
    "sas": "(S, A, S) or (S*A, S)",
    "ass": "(A, S, S), or be a list of A matrices of shape (S, S)",
}


class _Entries(NamedTuple):
    """The nonzeros of P, which is seen as a matrix with one row per pair."""

    n_states: int
    n_actions: int
    row: Any
    state: Any
    action: Any
    next_state: Any
    probability: Floats


def outcomes_of_matrices(
    P: Any, R: Any, layout: str, terminal: Any, legal: Any
) -> tuple[Labels, Labels, Outcomes]:
    """The states, actions and outcomes of the arguments of ``MDP.from_arrays``."""
    _checks.one_of("layout", layout, _SHAPES)
    entries = _entries(_as_matrix("P", P, layout), layout)
    is_legal = _legal_pairs(entries.n_states, entries.n_actions, terminal, legal)

    is_missing = is_legal.copy()
    is_missing[entries.state, entries.action] = False
    for state, action in np.argwhere(is_missing)[:1].tolist():
        raise ValueError(
            f"the probabilities of {describe_pair(state, action)} sum to 0, not 1; "
            "mark illegal actions with legal= and end states with terminal="
        )
    outcomes = Outcomes(
        entries.state,
        entries.action,
        entries.next_state,
        entries.probability,
        _rewards(_as_matrix("R", R, layout), entries, layout),
        np.zeros(len(entries.state), bool),
    )
    if not is_legal.all():
        outcomes = outcomes.take(is_legal[entries.state, entries.action])
    return Labels(range(entries.n_states)), Labels(range(entries.n_actions)), outcomes


def _is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocoo")


def _as_matrix(name: str, given: Any, layout: str) -> Any:
    """A dense float array or a sparse matrix; a list of sparse matrices is stacked."""
    is_list = isinstance(given, list | tuple) or getattr(given, "dtype", None) == np.dtype(object)
    if is_list and any(map(_is_sparse, given)):
        import scipy.sparse

        blocks = [block if _is_sparse(block) else scipy.sparse.csr_array(block) for block in given]
        if len({block.shape for block in blocks}) > 1:
            raise ValueError(f"the matrices in {name} differ in shape")
        if layout == "sas" and len(blocks) != blocks[0].shape[-1]:
            raise ValueError(f'{name} looks like a matrix for each action; pass layout="ass"')
        return scipy.sparse.vstack(blocks)
    return given if _is_sparse(given) else _checks.floats(name, given)


def _entries(P: Any, layout: str) -> _Entries:
    n_states = P.shape[-1] if P.ndim else 0
    fits = n_states and 0 not in P.shape and P.ndim in (2, 3)
    if fits and P.ndim == 3:
        fits = P.shape[layout.index("s")] == n_states
    if not fits or math.prod(P.shape[:-1]) % n_states:
        raise ValueError(
            f"with layout={layout!r}, P must have shape {_SHAPES[layout]}, not {P.shape}"
        )
    if math.prod(P.shape[:-1]) > MAX_TABLE_CELLS:
        raise ValueError(f"P has shape {P.shape}, past the limit of {MAX_TABLE_CELLS:,} rows")
    P = P.reshape(-1, n_states)
    if _is_sparse(P):
        nonzeros = P.tocoo(copy=False)
        row, next_state, probability = nonzeros.row, nonzeros.col, nonzeros.data
    else:
        row, next_state = np.nonzero(P)
        probability = P[row, next_state]
    n_actions = P.shape[0] // n_states
    state, action = np.divmod(row, n_actions) if layout == "sas" else np.divmod(row, n_states)[::-1]
    probability = _checks.floats("P", probability)
    return _Entries(n_states, n_actions, row, state, action, next_state, probability)


def _rewards(R: Any, entries: _Entries, layout: str) -> Floats:
    S, A = entries.n_states, entries.n_actions
    per_transition = ((S * A, S), (S, A, S) if layout == "sas" else (A, S, S))
    if _is_sparse(R):
        if R.shape in per_transition:
            found = R.reshape(S * A, S).tocsr()[entries.row, entries.next_state]
            return _checks.floats("R", found).ravel()
        if math.prod(R.shape) <= S * A:
            R = _checks.floats("R", R.toarray())
    if R.shape == (S,):
        index: Any = entries.state
    elif R.shape == (S, A):
        index = entries.state, entries.action
    elif R.shape == (S * A,):
        index = entries.row
    elif R.shape == per_transition[0]:
        index = entries.row, entries.next_state
    elif R.shape == per_transition[1]:
        pair = entries.state, entries.action
        index = *(pair if layout == "sas" else pair[::-1]), entries.next_state
    elif R.shape in ((1, S), (1, 1, S)):
        R, index = R.ravel(), entries.next_state
    else:
        raise ValueError(
            f"R has shape {R.shape}; with {S} states and {A} actions it must be {(S,)} per state, "
            f"{(S, A)} per pair, {(1, S)} per state arrived in, or the shape of P"
        )
    rewards: Floats = R[index]
    return rewards


def _legal_pairs(n_states: int, n_actions: int, terminal: Any, legal: Any) -> Flags:
    is_legal = np.ones((n_states, n_actions), bool)
    if legal is not None:
        mask = _checks.floats("legal", legal)
        if mask.shape != is_legal.shape or not np.isin(mask, (0, 1)).all():
            raise ValueError(f"legal must be a mask of True and False with shape {is_legal.shape}")
        is_legal &= mask == 1
    if terminal is not None:
        is_legal[_terminal_states(terminal, n_states)] = False
    return is_legal


def _terminal_states(terminal: Any, n_states: int) -> Any:
    if hasattr(terminal, "filled") and np.ma.is_masked(terminal):
        raise ValueError("terminal has a masked entry; fill it")
    given = np.atleast_1d(list(terminal) if isinstance(terminal, set | frozenset) else terminal)
    if given.dtype == bool and given.shape == (n_states,):
        return given
    if given.ndim > 1 or (given.size and given.dtype.kind not in "iu"):
        raise ValueError(f"terminal must be state indices or a boolean mask of length {n_states}")
    for state in given[(given < 0) | (given >= n_states)][:1]:
        raise ValueError(f"terminal names state {state}, but the states are 0 to {n_states - 1}")
    if len(given) == n_states and given.max() <= 1:
        raise ValueError("terminal looks like a mask of 0 and 1; pass terminal.astype(bool)")
    return given.astype(np.int64)
