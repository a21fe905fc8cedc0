"""A trained engine's knowledge: two networks in ONNX form, and the rollout patterns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlfast import _archive
from rlfast._archive import Saveable, saved_array
from rlfast._extras import import_extra
from rlfast._types import Floats, PathLike
from rlfast.go import features
from rlfast.go.board import Board
from rlfast.go.patterns import Patterns
from rlfast.mdp.dynamics import frozen


@dataclass(frozen=True, eq=False, repr=False)
class Model(Saveable):
    """What the four stages make. It runs on onnxruntime, without PyTorch.

    Attributes:
        size: The size of board that the networks know. The patterns play on any.
        patterns: The rollout policy.
        policy_onnx: The bytes of a graph from float ``planes`` to logits, the pass last.
        value_onnx: The bytes of a graph from ``planes`` to the mover's lead and its sharpness.
    """

    size: int
    patterns: Patterns
    policy_onnx: NDArray[np.uint8]
    value_onnx: NDArray[np.uint8]

    def __post_init__(self) -> None:
        Board(self.size)
        if not isinstance(self.patterns, Patterns):
            raise TypeError(f"patterns must be a go.Patterns, not {type(self.patterns).__name__}")
        for name in "policy_onnx", "value_onnx":
            graph = saved_array(name, getattr(self, name), np.uint8, (None,))
            object.__setattr__(self, name, frozen(graph.copy()))

    def policy(self, boards: Sequence[Board], symmetry: Any = 0) -> Floats:
        """(boards, size² + 1) probabilities of the moves, which are 0 for the illegal ones."""
        return self._policy(self._words(boards, symmetry), symmetry)

    def value(self, boards: Sequence[Board], symmetry: Any = 0) -> Floats:
        """Each position's value for its mover, from -1, a sure loss, to 1."""
        return self._value(self._words(boards, symmetry), boards)

    def evaluate(self, boards: Sequence[Board], symmetry: Any = 0) -> tuple[Floats, Floats]:
        """``policy`` and ``value`` together: an evaluator for ``mcts``."""
        words = self._words(boards, symmetry)
        return self._policy(words, symmetry), self._value(words, boards)

    def _words(self, boards: Sequence[Board], symmetry: Any) -> features.Words:
        words: features.Words = features.transform(features.encode(boards), symmetry)
        if (size := boards[0].size) != self.size:
            raise ValueError(f"this model knows {self.size}x{self.size}, not {size}x{size}")
        return words

    def _policy(self, words: features.Words, symmetry: Any) -> Floats:
        (logits,) = _run(self._sessions[0], words)
        logits = np.where(features.allowed_moves(words, "legal"), logits.astype(float), -np.inf)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        odds /= odds.sum(1, keepdims=True)
        turned_back: Floats = features.transform(odds, symmetry, inverse=True)
        return turned_back

    def _value(self, words: features.Words, boards: Sequence[Board]) -> Floats:
        lead, sharpness, *_ = _run(self._sessions[1], words)
        komi = features.own_komi(words, [board.komi for board in boards])
        values: Floats = np.tanh(sharpness * (lead + komi))
        return values

    @cached_property
    def _sessions(self) -> list[Any]:
        runtime = import_extra("onnxruntime", "go")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # a search's batches are too small to share
        try:
            return [
                runtime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])
                for graph in (self.policy_onnx, self.value_onnx)
            ]
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ValueError(f"the model's networks cannot be loaded: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.size, self.patterns, self.policy_onnx, self.value_onnx)

    def __repr__(self) -> str:
        kilobytes = (len(self.policy_onnx) + len(self.value_onnx)) // 1000
        return f"<Model: {self.size}x{self.size}, networks of {kilobytes:,} kB>"


def load_model(path: PathLike | None = None) -> Model:
    """The model in a file, or for None the 9x9 model that comes with rlfast."""
    model = _shipped() if path is None else _archive.load(path)
    if not isinstance(model, Model):
        raise ValueError(f"{path} holds a {type(model).__name__}, not a Go model")
    return model


@cache
def _shipped() -> Any:
    with resources.as_file(resources.files(__package__) / "9x9.rlfast") as path:
        return _archive.load(path)


def _run(session: Any, words: features.Words) -> Any:
    return session.run(None, {"planes": features.unpack(words).astype(np.float32, order="C")})
