"""A steadier rival to a searched classifier, for small tables where many columns matter a bit.

On such a table some few columns always separate the classes by luck, and a search finds them. Ridge
logistic regression on all columns does not overfit so. Where the evidence favours it, the short
weighted sum that best imitates it is used instead (Piironen and Vehtari call this projection).
"""

import math
from typing import NamedTuple

import numpy as np

from rlfast._types import Flags, Floats
from rlfast.compose.catalogue import PROJECT, SHIFT
from rlfast.compose.program import Program

# Larger tables take too long, and are seldom separated by luck.
_MOST_ROWS, _MOST_COLUMNS = 10_000, 300
_MOST_WORK = 2e7  # rows times columns squared
_MOST_TERMS = 10
_TOLERATED_NATS = 0.25  # on simulated tables, more costs accuracy and less only adds terms
_PRECISIONS = 4.0 ** np.arange(2, -5, -1)  # of the prior on each standardised weight


class _Fit(NamedTuple):
    weights: Floats  # the intercept first
    nats: float  # the loss in all, with the prior's penalty
    curvature: Floats


def description_length(program: Program, rows: int) -> float:
    """The nats that it takes to state a searched program, its columns, and then the labels."""
    columns = {column for step in program.steps for column in step.columns}
    choices = len(columns) * math.log(len(program.column_names))
    return rows * (program.loss or 0) + 0.5 * math.log(rows) * program.size + choices


def steadier(program: Program, X: Floats, y: Flags) -> Program:
    """``program``, or a shrunken weighted sum if all the columns together explain y better."""
    if len(X) > _MOST_ROWS:
        return program
    spread = X.std(axis=0)
    varying = np.flatnonzero(spread > 1e-10 * np.abs(X[0]) + 1e-140)
    if not 3 <= len(varying) <= _MOST_COLUMNS or len(X) * len(varying) ** 2 > _MOST_WORK:
        return program
    centre, spread = X.mean(axis=0)[varying], spread[varying]
    design = np.column_stack([np.ones(len(X)), (X[:, varying] - centre) / spread])
    nats, dense = _by_evidence(design, y.astype(np.float64))
    if nats > description_length(program, len(X)):
        return program

    terms, weights = _imitation(design, dense)
    picked = np.array(terms[1:]) - 1
    slopes = _rounded(weights[1:] / spread[picked], 1 / spread[picked])
    intercept = _rounded(weights[:1] - slopes @ centre[picked], np.ones(1))
    steps = (
        PROJECT.bind(columns=varying[picked].tolist(), constants=slopes.tolist()),
        SHIFT.bind(constants=intercept.tolist()),
    )
    margins = np.where(y, 1, -1) * (X[:, varying[picked]] @ slopes + intercept)
    return Program(steps, program.columns, float(np.logaddexp(0, -margins).mean()))


def _by_evidence(design: Floats, y: Floats) -> tuple[float, Floats]:
    """The least negative log evidence over the priors, by Laplace's method, and its weights."""
    options = []
    weights = np.zeros(design.shape[1])
    for precision in _PRECISIONS.tolist():
        weights, nats, curvature = _ridge_logistic(design, y, precision, weights)
        volume = np.linalg.slogdet(curvature)[1] - (len(weights) - 1) * math.log(precision)
        options.append((nats + 0.5 * float(volume), weights))
    return min(options, key=lambda option: option[0])


def _imitation(design: Floats, weights: Floats) -> tuple[list[int], Floats]:
    """Drops the term that the others can best make up for, until that starts to matter."""
    p = _sigmoid(design @ weights / 2)  # softened, so that more than the closest rows have a say
    covariance = np.linalg.inv((design.T * (p * (1 - p))) @ design + 1e-4 * np.eye(len(weights)))
    terms = list(range(len(weights)))
    lost = 0.0
    while len(terms) > 2:
        costs = 0.5 * weights[1:] ** 2 / covariance.diagonal()[1:]
        k = int(costs.argmin()) + 1
        lost += costs[k - 1]
        if lost > _TOLERATED_NATS and len(terms) <= _MOST_TERMS + 1:
            break
        along = covariance[k] / covariance[k, k]
        weights = np.delete(weights - weights[k] * along, k)
        covariance = np.delete(np.delete(covariance - np.outer(along, covariance[k]), k, 0), k, 1)
        del terms[k]
    return terms, weights


def _ridge_logistic(design: Floats, y: Floats, precision: float, weights: Floats) -> _Fit:
    """Newton's method, from the given weights."""
    prior = np.r_[1e-3, np.full(len(weights) - 1, precision)]

    def nats_at(point: Floats) -> float:
        odds = design @ point
        return float((np.logaddexp(0, odds) - y * odds).sum() + 0.5 * prior @ point**2)

    nats = nats_at(weights)
    while True:
        p = _sigmoid(design @ weights)
        curvature = (design.T * (p * (1 - p))) @ design + np.diag(prior)
        step = np.linalg.solve(curvature, design.T @ (y - p) - prior * weights)
        while (after := nats_at(weights + step)) > nats + 1e-6:
            step /= 2
        if after > nats - 1e-3:
            return _Fit(weights, nats, curvature)
        weights, nats = weights + step, after


def _rounded(values: Floats, units: Floats) -> Floats:
    """To about a hundredth of each unit."""
    digits = 2 - np.round(np.log10(units)).astype(int)
    return np.array([round(v, d) for v, d in zip(values.tolist(), digits.tolist(), strict=True)])


def _sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
