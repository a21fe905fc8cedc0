"""Outcomes from dense or sparse transition matrices. A sparse one is never made dense."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlfast import _checks
from rlfast._types import Flags, Floats, Indices, Integers
from rlfast.mdp.dynamics import MAX_TABLE_CELLS, Pairs, describe_pair
from rlfast.mdp.labels import Labels

_SHAPES = {
    "sas": "(S, A, S) or (S*A, S)",
    "ass": "(A, S, S), or be a list of A matrices of shape (S, S)",
}


class _Rows(NamedTuple):
    """The legal pairs in order, and where each is in P, seen as a matrix with a row per pair."""

    n_states: int
    n_actions: int
    state: Integers
    action: Integers
    row: Integers


def outcomes_of_matrices(
    P: Any, R: Any, layout: str, terminal: Any, legal: Any
) -> tuple[Labels, Labels, Pairs]:
    """The states, actions and outcomes of the arguments of ``MDP.from_arrays``."""
    _checks.one_of("layout", layout, _SHAPES)
    P = _with_a_row_per_pair(_as_matrix("P", P, layout), layout)
    n_states, n_actions = P.shape[1], P.shape[0] // P.shape[1]
    pair = np.flatnonzero(_legal_pairs(n_states, n_actions, terminal, legal))
    state = pair // n_actions
    action = pair - state * n_actions
    row = pair if layout == "sas" else action * n_states + state
    rows = _Rows(n_states, n_actions, state, action, row)

    is_whole = layout == "sas" and len(row) == P.shape[0]
    widths, next_state, probability = _nonzeros(P if is_whole else P[row])
    for empty in np.flatnonzero(widths == 0)[:1]:
        where = describe_pair(int(state[empty]), int(action[empty]))
        raise ValueError(
            f"the probabilities of {where} sum to 0, not 1; "
            "mark illegal actions with legal= and end states with terminal="
        )
    reward = _rewards(_as_matrix("R", R, layout), rows, widths, next_state, layout)
    first, ends = np.cumulative_sum(widths, include_initial=True), np.zeros(len(reward), bool)
    pairs = Pairs(state, action, first, next_state, probability, reward, np.empty(0), ends)
    return Labels(range(n_states)), Labels(range(n_actions)), pairs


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


def _with_a_row_per_pair(P: Any, layout: str) -> Any:
    n_states = P.shape[-1] if P.ndim else 0
    fits = n_states and 0 not in P.shape and P.ndim in (2, 3)
    if fits and P.ndim == 3:
        fits = P.shape[layout.index("s")] == n_states
    if not fits or math.prod(P.shape[:-1]) % n_states:
        other = "ass" if layout == "sas" else "sas"
        fits_other = P.ndim == 3 and 0 not in P.shape and P.shape[other.index("s")] == n_states
        hint = f"; that shape fits layout={other!r}" if fits_other else ""
        raise ValueError(
            f"with layout={layout!r}, P must have shape {_SHAPES[layout]}, not {P.shape}{hint}"
        )
    if math.prod(P.shape[:-1]) > MAX_TABLE_CELLS:
        raise ValueError(f"P has shape {P.shape}, past the limit of {MAX_TABLE_CELLS:,} rows")
    P = P.reshape(-1, n_states)
    if not _is_sparse(P):
        return P
    import scipy.sparse

    rows = scipy.sparse.csr_array(P)
    rows.check_format()  # a matrix that was made from raw indices may point anywhere
    return rows


def _nonzeros(P: Any) -> tuple[Integers, Indices, Floats]:
    """Their count in each row, and new arrays of their columns and values."""
    if _is_sparse(P):
        probability = np.array(_checks.floats("P", P.data))
        return np.diff(P.indptr).astype(np.int64), P.indices.astype(np.int32), probability
    is_entry = P != 0
    columns = np.broadcast_to(np.arange(P.shape[1], dtype=np.int32), P.shape)
    if is_entry.all():
        return np.full(len(P), P.shape[1], np.int64), columns.flatten(), P.flatten()
    return np.count_nonzero(is_entry, axis=1), columns[is_entry], P[is_entry]


def _rewards(R: Any, rows: _Rows, widths: Integers, next_state: Indices, layout: str) -> Floats:
    S, A = rows.n_states, rows.n_actions
    per_transition = ((S * A, S), (S, A, S) if layout == "sas" else (A, S, S))
    if _is_sparse(R) and R.shape not in per_transition and math.prod(R.shape) <= S * A:
        R = _checks.floats("R", R.toarray())
    rewards: Floats
    if R.shape == (S,):
        rewards = R[rows.state].repeat(widths)
    elif R.shape == (S, A) and not _is_sparse(R):
        rewards = R[rows.state, rows.action].repeat(widths)
    elif R.shape == (S * A,):
        rewards = R[rows.row].repeat(widths)
    elif R.shape in per_transition:
        R = R.reshape(S * A, S)
        found = (R.tocsr() if _is_sparse(R) else R)[rows.row.repeat(widths), next_state]
        rewards = _checks.floats("R", found).ravel()
    elif R.shape in ((1, S), (1, 1, S)):
        rewards = R.ravel()[next_state]
    else:
        raise ValueError(
            f"R has shape {R.shape}; with {S} states and {A} actions it must be {(S,)} per state, "
            f"{(S, A)} per pair, {(1, S)} per state arrived in, or the shape of P"
        )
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
