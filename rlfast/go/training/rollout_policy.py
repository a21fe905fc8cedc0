"""Learns the fast rollout policy from records, by Adagrad on its log-likelihood."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rlfast import _checks, _core
from rlfast._types import Floats, PathLike
from rlfast.go.board import Board, kernel_boards
from rlfast.go.patterns import TRAITS, Patterns, shape_classes
from rlfast.go.training.examples import Source, draw, read_sources, tabulate
from rlfast.go.training.folder import reported

_BATCH = 512
_MAX_STEPS = 2000
_EPOCHS = 4
_RATE = 0.3
_SMOOTHING = 4.0  # of Adagrad's sums, so that a shape seen once moves little


def learn_patterns(
    records: PathLike | Iterable[PathLike],
    *,
    size: int = 9,
    seed: int | None = None,
    progress: bool | None = None,
) -> Patterns:
    """Fit a rollout policy to the games of one ``size`` in some SGF files or folders.

    The result plays on any size. It needs no PyTorch.
    """
    random = np.random.default_rng(_checks.seed(seed))
    return fit_patterns(read_sources(records, Board(size).size, progress), random)


def fit_patterns(sources: Sequence[Source], random: np.random.Generator) -> Patterns:
    """As ``learn_patterns``, from games already read. The held-out accuracy is logged."""
    tables = [_table(source.training) for source in sources]
    n_positions = sum(len(table[0]) for table in tables)
    n_shapes = shape_classes().max() + 1
    weights = np.zeros(n_shapes + len(TRAITS))
    squares = np.full(len(weights), _SMOOTHING)
    highest = np.full(len(weights), _core.go.MAX_LOGIT)
    highest[-_core.go.N_SELF_ATARIS :] = 0

    for _ in range(min(_EPOCHS * n_positions // _BATCH, _MAX_STEPS)):
        shapes, traits, moves = draw(tables, _BATCH, random)
        errors = _probabilities(weights, shapes, traits)
        errors[np.arange(_BATCH), moves] -= 1
        by_shape = np.bincount(shape_classes()[shapes].ravel(), errors.ravel(), n_shapes)
        by_set = np.bincount(traits.ravel(), errors.ravel(), 2 ** len(TRAITS))
        by_trait = [by_set.reshape(-1, 2, 2**i)[:, 1].sum() for i in range(len(TRAITS))]
        gradient = np.concatenate([by_shape, by_trait])
        squares += gradient**2
        weights = np.clip(weights - _RATE * gradient / squares**0.5, -_core.go.MAX_LOGIT, highest)

    accuracies = {}
    for source in sources:
        shapes, traits, moves = _table(source.held_out[:500])
        hits = _probabilities(weights, shapes, traits).argmax(1) == moves
        accuracies[f"accuracy on {source.name}"] = hits.sum() / max(len(hits), 1)
    reported("patterns", accuracies)
    return Patterns(*np.split(weights.astype(np.float32), [n_shapes]))


def _table(games: list[Board]) -> tuple[Any, ...]:
    """Shapes, traits and moves, for the moves that a rollout could have played."""
    shapes, traits, moves = tabulate(games, lambda b: _core.go.pattern_features(kernel_boards(b)))
    rows = np.flatnonzero(moves < shapes.shape[1])
    rows = rows[shapes[rows, moves[rows]] >= 0]
    return shapes[rows], traits[rows], moves[rows]


def _probabilities(weights: Floats, shapes: Any, traits: Any) -> Floats:
    by_set = np.zeros(1)  # the summed logits of each set of traits, indexed by its bits
    for weight in weights[-len(TRAITS) :]:
        by_set = np.concatenate([by_set, by_set + weight])
    odds: Floats = np.exp(weights[shape_classes()[shapes]] + by_set[traits]) * (shapes >= 0)
    odds /= odds.sum(1, keepdims=True)
    return odds
