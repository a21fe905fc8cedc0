"""From a library and the data to the steps that a search may append."""

import dataclasses

import numpy as np

from rlfast._types import Floats
from rlfast.compose.catalogue import PROJECT, SCALE, SHIFT
from rlfast.compose.functions import Function
from rlfast.compose.library import Library

_MOST_PROJECTED = 8
_TUNED_TWINS = {"scale": SCALE, "shift": SHIFT, "project": PROJECT}


def actions_for(library: Library, X: Floats, y: Floats, *, tunes: bool) -> list[Function]:
    """Each function with its columns and starting constants, of which there may be several sets."""
    actions = []
    for function in library:
        if function._op == "matrix" and len(function.constants) != X.shape[1] ** 2:
            raise ValueError(
                f"{function.name} works on points in the plane, but X has {X.shape[1]} columns; "
                "default_library() takes any number"
            )
        if function.columns or function.constants:
            twin = _TUNED_TWINS.get(function._op) if tunes else None
            tuned = twin and twin.bind(columns=function.columns, constants=function.constants)
            actions.append(tuned or function)
        else:
            actions += [
                dataclasses.replace(function, columns=columns, constants=constants)
                for columns, constants in _starts(function._op, X, y)
            ] or [function]
    return actions


def _starts(op: str, X: Floats, y: Floats) -> list[tuple[tuple[int, ...], tuple[float, ...]]]:
    match op:
        case "column":
            return [((j,), ()) for j in range(X.shape[1])]
        case "project":
            return _sparse_projections(X, y) or [((0,), (1.0,))]
        case "scale":
            return [((), (factor,)) for factor in (2.0, 0.5, -1.0)]
        case "shift":
            return [((), (1.0,)), ((), (-1.0,)), ((), tuple((-X.mean(axis=0)).tolist()))]
        case "power":
            return [((), (1.5,))]
    return []


def _sparse_projections(X: Floats, y: Floats) -> list[tuple[tuple[int, ...], tuple[float, ...]]]:
    """Least-squares weights for two columns, three and so on, chosen by forward selection."""
    centred = X - X.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    varies = lengths > 1e-10 * np.abs(X[0]) + 1e-140
    centred *= np.divide(1, lengths, out=np.zeros_like(lengths), where=varies)
    unexplained = varies.astype(np.float64)  # each column's share that the chosen ones leave
    moments = centred.T @ (y - y.mean())
    useful = moments.copy()
    chosen: list[int] = []
    factor = np.zeros((0, X.shape[1]))  # the chosen columns' rows of a Cholesky factor
    projections = []
    while len(chosen) < _MOST_PROJECTED and unexplained.max() > 1e-8:
        gains = np.where(unexplained > 1e-8, useful**2 / np.maximum(unexplained, 1e-8), -1)
        j = int(gains.argmax())
        row = (centred.T @ centred[:, j] - factor.T @ factor[:, j]) / np.sqrt(unexplained[j])
        useful -= row * useful[j] / row[j]
        unexplained -= row**2
        factor = np.vstack([factor, row])
        chosen = sorted([*chosen, j])
        if len(chosen) > 1:
            gram = factor[:, chosen].T @ factor[:, chosen]
            weights = np.linalg.solve(gram, moments[chosen]) / lengths[chosen]
            projections.append((tuple(chosen), tuple(weights.tolist())))
    return projections
