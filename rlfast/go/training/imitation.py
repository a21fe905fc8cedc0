"""Stage 1: a policy network, and the rollout policy, learn to predict the moves of records."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from rlfast import _checks, neural
from rlfast._types import PathLike
from rlfast.go import features
from rlfast.go.board import Board
from rlfast.go.training import folder as files
from rlfast.go.training.examples import draw, read_sources, tabulate
from rlfast.go.training.folder import Metrics
from rlfast.go.training.networks import PolicyNetwork, as_input
from rlfast.go.training.rollout_policy import fit_patterns
from rlfast.go.training.stage import Stage, annealed, device_of, in_chunks

_MAX_HELD_OUT_GAMES = 200  # of each source


def imitate(
    folder: PathLike,
    records: PathLike | Iterable[PathLike],
    *,
    size: int = 9,
    komi: float = 7.5,
    steps: int = 12_000,
    batch: int = 256,
    rate: float = 4e-3,
    width: int = 32,
    blocks: int = 3,
    device: str | None = None,
    seed: int | None = None,
    progress: bool | None = None,
) -> Metrics:
    """Stage 1: learn the policy network and the rollout patterns from game records.

    A tenth of the games is held out. Each folder of records is a source with an accuracy of its
    own, and with a share of the batches that goes with the square root of its size.

    Args:
        folder: Where the checkpoints go. A stage that was stopped goes on from its checkpoint.
        records: SGF files or folders. Games of other sizes are passed over.
        size: The board's size.
        komi: The komi of the later stages' games.
        steps: The number of updates in all.
        batch: The positions in an update.
        rate: The highest learning rate.
        width: The filters in each layer.
        blocks: The residual blocks, of two layers each.
        device: A PyTorch device. The default is the machine's accelerator, or else the CPU.
        seed: None draws one, or takes the checkpoint's.
        progress: Whether to show a bar; by default after a second, in a terminal or notebook.

    Returns:
        The steps done, and each source's held-out accuracy.
    """
    board, place = Board(size, komi), device_of(device)
    steps, batch = _checks.integer("steps", steps, 1), _checks.integer("batch", batch, 1)
    rate = _checks.real("rate", rate, 0, above=True)
    shape = _checks.integer("width", width, 1, 1024), _checks.integer("blocks", blocks, 1, 64)
    recipe = {"size": board.size, "komi": board.komi, "width": shape[0], "blocks": shape[1]}
    path = files.made(folder)
    stage = Stage(path / files.IMITATION, recipe, seed)

    sources = read_sources(records, board.size, progress)
    fit_patterns(sources, stage.random(1)).save(path / files.PATTERNS)
    training = [_table(source.training) for source in sources]
    held_out = {source.name: _table(source.held_out[:_MAX_HELD_OUT_GAMES]) for source in sources}
    policy = stage.build(lambda: PolicyNetwork(*shape)).to(place)
    optimizer = stage.adopt(policy, weight_decay=0.1)

    def learn(step: int, random: np.random.Generator) -> None:
        words, moves = draw(training, batch, random)
        symmetries = random.integers(features.N_SYMMETRIES, size=batch)
        words = features.transform(words, symmetries)
        moves = features.transform_moves(moves, size, symmetries)
        legal = features.allowed_moves(words, "legal")
        neural.imitation_update(policy, optimizer, features.unpack(words), moves, legal=legal)

    def measure() -> Metrics:
        return {f"accuracy on {name}": _accuracy(policy, *t) for name, t in held_out.items()}

    return stage.run(steps, lambda step: rate * annealed(step, steps), learn, measure, progress)


def _table(games: list[Board]) -> tuple[Any, ...]:
    return tabulate(games, lambda boards: (features.encode(boards),))


@torch.no_grad()
def _accuracy(policy: PolicyNetwork, all_words: features.Words, all_moves: Any) -> float:
    hits = 0
    for words, moves in in_chunks(all_words, all_moves):
        logits = policy(as_input(words, policy)).cpu().numpy()
        guesses = np.where(features.allowed_moves(words, "legal"), logits, -np.inf).argmax(1)
        hits += int((guesses == moves).sum())
    return hits / len(all_moves)
