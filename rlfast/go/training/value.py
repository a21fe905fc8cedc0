"""Stage 3: the value network learns from one position of each game of self-play."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rlfast import _atomic, _checks
from rlfast._progress import Progress
from rlfast._types import PathLike
from rlfast.go import features
from rlfast.go.board import Board
from rlfast.go.training import folder as files
from rlfast.go.training import self_play
from rlfast.go.training.examples import draw
from rlfast.go.training.folder import Metrics, fan_out
from rlfast.go.training.networks import PolicyNetwork, ValueNetwork, as_input
from rlfast.go.training.stage import (
    Stage,
    annealed,
    device_of,
    in_chunks,
    policy_of,
    read_checkpoint,
)

_GAMES_PER_FILE = 512
_MAX_HELD_OUT_FILES = 8
# The final score says who would have won under any komi, which makes a game worth several.
_KOMI_SHIFTS = 0, 0, 0, -2, 2, -4, 4, -8, 8, -16, 16
_OWNERSHIP_WEIGHT = 3.0


def fit_value(
    folder: PathLike,
    *,
    games: int = 150_000,
    steps: int = 10_000,
    batch: int = 256,
    rate: float = 3e-3,
    jobs: int | None = 1,
    device: str | None = None,
    seed: int | None = None,
    progress: bool | None = None,
) -> Metrics:
    """Stage 3: learn the value network, by squared error on the outcomes of self-play.

    In each game the imitation policy plays to a random depth, one random move follows, and the
    reinforced policy finishes. One position from soon after the random move is kept. The network
    also learns who owns each point at the end. The other arguments are as in ``imitate``.

    Args:
        games: The games to learn from. Up to 4,096 more are played and held out.
        jobs: The joblib workers that play the games. None means one for each core.

    Returns:
        The steps done, and the held-out mean squared errors of the network and of the mean of 100
        uniform rollouts. Outcomes are ±1, so always guessing 0 has an error of 1.
    """
    games = _checks.integer("games", games, 1)
    steps, batch = _checks.integer("steps", steps, 1), _checks.integer("batch", batch, 1)
    rate = _checks.real("rate", rate, 0, above=True)
    place = device_of(device)
    policies = [
        policy_of(checkpoint := read_checkpoint(folder, name)).to(place)
        for name in (files.IMITATION, files.REINFORCE)
    ]
    recipe = checkpoint["recipe"]
    board = Board(recipe["size"], recipe["komi"])
    stage = Stage(files.made(folder) / files.VALUE, recipe, seed)
    network = stage.build(lambda: ValueNetwork(recipe["width"], recipe["blocks"])).to(place)
    network.body.load_state_dict(policies[0].body.state_dict())
    optimizer = stage.adopt(network, weight_decay=0.1)
    training, held_out = _positions(folder, stage, board, policies, games, jobs, progress)

    def learn(step: int, random: np.random.Generator) -> None:
        symmetries = random.integers(features.N_SYMMETRIES, size=batch)
        words, owners = (features.transform(c, symmetries) for c in draw([training], batch, random))
        value_errors, ownership_loss = _errors(network, words, owners, board.komi)
        optimizer.zero_grad()
        torch.autograd.backward(value_errors.mean() + _OWNERSHIP_WEIGHT * ownership_loss)
        optimizer.step()

    @torch.no_grad()
    def measure() -> Metrics:
        words, owners, rollout_errors = held_out
        errors = [_errors(network, w, o, board.komi)[0][:, 0] for w, o in in_chunks(words, owners)]
        return {
            "held-out games": len(words),
            "error": torch.cat(errors).mean().item(),
            "error of 100 uniform rollouts": float(rollout_errors.mean()),
        }

    return stage.run(steps, lambda step: rate * annealed(step, steps), learn, measure, progress)


def _errors(
    network: ValueNetwork, words: features.Words, owners: Any, komi: float
) -> tuple[Tensor, Tensor]:
    """The squared errors of the value under each shift of the komi, and the loss on ownership."""
    lead, sharpness, logits = network(as_input(words, network))
    owned = lead.new_tensor(owners)
    komis = lead.new_tensor(features.own_komi(words, komi)[:, None] + _KOMI_SHIFTS)
    values = torch.tanh(sharpness[:, None] * (lead[:, None] + komis))
    outcomes = torch.sign(owned.sum(1, keepdim=True) + komis)
    ownership_loss = functional.binary_cross_entropy_with_logits(logits, (owned + 1) / 2)
    return (values - outcomes).square(), ownership_loss


def _positions(
    folder: PathLike,
    stage: Stage,
    board: Board,
    policies: list[PolicyNetwork],
    games: int,
    jobs: int | None,
    progress: bool | None,
) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """The training and the held-out table. Only the files that are missing are played."""
    home = files.made(folder, files.VALUE_GAMES)
    totals = games, min(games // 10 + 1, _MAX_HELD_OUT_FILES * _GAMES_PER_FILE)
    paths: tuple[list[Path], list[Path]] = [], []
    missing = []
    for is_held_out, total in enumerate(totals):
        for first in range(0, total, _GAMES_PER_FILE):
            count = min(_GAMES_PER_FILE, total - first)
            path = home / f"{'held-out' if is_held_out else 'training'}-{first}-{count}.npz"
            paths[is_held_out].append(path)
            if not path.exists():
                missing.append((path, count, is_held_out, stage.random(1, is_held_out, first)))

    work = ((board, policies, *each[1:]) for each in missing)
    with Progress(sum(each[1] for each in missing), "games", show=progress) as watch:
        done = 0
        for (path, count, *_), table in zip(missing, fan_out(jobs, _games, work), strict=True):
            with _atomic.replacing(path) as file:
                np.savez(file, *table)
            watch.report(done := done + count)
    return _read(paths[0]), _read(paths[1])


def _read(paths: list[Path]) -> tuple[Any, ...]:
    tables = []
    for path in paths:
        with np.load(path) as arrays:
            tables.append(list(arrays.values()))
    return tuple(np.concatenate(column) for column in zip(*tables, strict=True))


def _games(
    start: Board,
    policies: list[PolicyNetwork],
    count: int,
    is_held_out: bool,
    random: np.random.Generator,
) -> list[Any]:
    """One position of each game, its final owners for the mover, and the rollouts' error there."""
    boards = [start.copy() for _ in range(count)]
    depths = random.integers(int(0.8 * start.pass_move), size=count)
    schedule = np.sign(np.arange(self_play.max_moves(start.size)) - depths[:, None]) + 1
    for _ in self_play.play(boards, [policies[0], None, policies[1]], schedule, random):
        pass

    # Were the position always the very next one, the network would take every last move for bad.
    kept = np.minimum(depths + random.geometric(0.25, count), [len(b.moves) - 1 for b in boards])
    positions = [
        next(itertools.islice(board.positions(), index, None))[0]
        for board, index in zip(boards, kept.tolist(), strict=True)
    ]
    signs = np.array([1 - 2 * position.to_play for position in positions], np.int8)
    owners = np.array([board.areas().ravel() for board in boards]) * signs[:, None]
    table = [features.encode(positions), owners]
    if is_held_out:
        seeds = random.integers(2**63, size=count)
        means = [
            np.sign(p.rollouts(100, seed=s)).mean() for p, s in zip(positions, seeds, strict=True)
        ]
        table.append((means - self_play.outcomes(boards)) ** 2)
    return table
