"""The options of a tree search, and its evaluator's contract."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlfast import _checks
from rlfast._types import Floats

type Evaluator = Callable[[Any], tuple[Any, Any]]

DEFAULT_C = {"uct": 1.4, "puct": 2.5}
MAX_BATCH_SIZE = 4096


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The keywords that ``mcts`` and ``TreeSearch`` share.

    Attributes:
        evaluator: A callable from a batch of positions to ``(priors, values)``. The priors are a
            row of weights per position and a column per move; those of the legal moves are scaled
            to sum to 1. Each value is for the player to move. Either part may be None: priors are
            then uniform, and values 0. Without an evaluator, rollouts value the leaves.
        mix: λ. With an evaluator a leaf is worth (1 − λ)·its value + λ·a rollout.
        selection: ``"uct"`` picks by Q + c·√(ln ΣN / N), and ``"puct"`` by Q + c·P·√ΣN / (1 + N).
            The default is PUCT with an evaluator and UCT without.
        c: The weight of exploration: by default 1.4 for UCT and 2.5 for PUCT. Its unit is a win
            or, where there is none, the range of the returns seen.
        prove: Whether to work out exact values where there is no chance. A search ends early when
            it has proven the root.
        expand_after: Without an evaluator, the rollouts from a leaf before its moves are listed.
        batch: The most positions in one call of the evaluator.
        virtual_loss: The lost visits that each path of a batch counts for until it is valued.
        memory: The most bytes that the tree may take. A full tree stops growing, and the search
            goes on from its leaves.
        threads: None means every core. Without an evaluator each thread grows its own tree; with
            one they share the rollouts of each batch. A Python game uses one.
        seed: With a budget in simulations, one seed and thread count give one result.
    """

    evaluator: Evaluator | None = None
    mix: float = 0.0
    selection: str | None = None
    c: float | None = None
    prove: bool = True
    expand_after: int = 1
    batch: int = 16
    virtual_loss: int = 3
    memory: int = 2**30
    threads: int | None = 1
    seed: int | None = None

    def settings(self) -> dict[str, Any]:
        """All but the evaluator, checked, with the defaults filled in and a seed drawn."""
        has_evaluator = self.evaluator is not None
        if has_evaluator and not callable(self.evaluator):
            raise TypeError(f"evaluator must be callable, not {type(self.evaluator).__name__}")
        usual = "puct" if has_evaluator else "uct"
        selection = usual if self.selection is None else self.selection
        _checks.one_of("selection", selection, DEFAULT_C)
        mix = _checks.real("mix", self.mix, 0, 1)
        if 0 < mix < 1 and not has_evaluator:
            raise ValueError("mix weighs rollouts against an evaluator, and there is none")
        return {
            "puct": selection == "puct",
            "c": DEFAULT_C[selection] if self.c is None else _checks.real("c", self.c, 0),
            "mix": mix,
            "prove": _checks.flag("prove", self.prove),
            "expand_after": _checks.integer("expand_after", self.expand_after, 1, 2**30),
            "batch": _checks.integer("batch", self.batch, 1, MAX_BATCH_SIZE),
            "virtual_loss": _checks.integer("virtual_loss", self.virtual_loss, 1, 1000),
            "threads": _checks.threads(self.threads),
            "memory": _checks.integer("memory", self.memory, 1),
            "seed": _checks.seed(self.seed),
        }


def checked_evaluator(
    evaluator: Evaluator, n_moves: int, show: Callable[[Any], Any] | None = None
) -> Callable[[Any], tuple[NDArray[np.float32], Floats]]:
    """``evaluator`` with its answers checked and made whole. ``show`` converts its batch."""

    def evaluate(batch: Any) -> tuple[NDArray[np.float32], Floats]:
        size = len(batch)
        answer = evaluator(show(batch) if show else batch)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise TypeError("the evaluator must return a pair: (priors, values)")
        priors, values = answer
        priors = np.ones((size, n_moves)) if priors is None else _checks.floats("priors", priors)
        values = np.zeros(size) if values is None else _checks.floats("values", values)
        if priors.shape != (size, n_moves):
            raise ValueError(f"the priors have shape {priors.shape}, not {(size, n_moves)}")
        if values.shape not in ((size,), (size, 1)):
            raise ValueError(f"the values have shape {values.shape}, not {(size,)}")
        greatest = priors.max(axis=1, keepdims=True, initial=math.ulp(0))
        if not (priors.min() >= 0 and greatest.max() < math.inf):
            raise ValueError("the priors must be finite and not negative: weights, not logits")
        if not np.isfinite(values).all():
            raise ValueError("the evaluator's values must be finite")
        return (priors / greatest).astype(np.float32, order="C"), values.ravel()

    return evaluate
