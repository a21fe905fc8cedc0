"""Stage 2: REINFORCE improves a copy of the policy, against a pool of its earlier versions."""

import copy
from typing import Any

import numpy as np

from rlfast import _checks, neural
from rlfast._types import PathLike
from rlfast.go import features
from rlfast.go.board import Board
from rlfast.go.training import folder as files
from rlfast.go.training import self_play
from rlfast.go.training.folder import Metrics, fan_out
from rlfast.go.training.networks import PolicyNetwork
from rlfast.go.training.stage import Stage, device_of, policy_of, read_checkpoint

_STEPS_PER_OPPONENT = 20
_MAX_POOL = 32
_INTERIM_GAMES = 200


def reinforce(
    folder: PathLike,
    *,
    steps: int = 300,
    batch: int = 128,
    rate: float = 5e-4,
    test_games: int = 1000,
    jobs: int | None = 1,
    device: str | None = None,
    seed: int | None = None,
    progress: bool | None = None,
) -> Metrics:
    """Stage 2: improve the imitation policy by REINFORCE, with +1 for a win and -1 for a loss.

    Each update plays one opponent from a pool, which starts with the imitation policy and gains
    a copy of the learner every 20 updates. The other arguments are as in ``imitate``.

    Args:
        batch: The games in an update, half of them with each colour.
        test_games: The games against the imitation policy at the end. Both sample their moves.
        jobs: The joblib workers that share each batch of games. None means one for each core.

    Returns:
        The steps done, and the win rate against the imitation policy.
    """
    steps, batch = _checks.integer("steps", steps, 1), _checks.integer("batch", batch, 2)
    rate = _checks.real("rate", rate, 0, above=True)
    test_games = _checks.integer("test_games", test_games, 2)
    place, n_jobs = device_of(device), files.n_workers(jobs)
    start = read_checkpoint(folder, files.IMITATION)
    stage = Stage(files.made(folder) / files.REINFORCE, start["recipe"], seed)
    pool = stage.extra.setdefault("pool", [start["network"]])
    policy, opponent = policy_of(start).to(place), policy_of(start).to(place)
    optimizer = stage.adopt(policy, weight_decay=0)
    board = Board(start["recipe"]["size"], start["recipe"]["komi"])

    def play(weights: Any, games: int, random: np.random.Generator) -> list[Any]:
        opponent.load_state_dict(weights)
        shares = np.array_split(np.arange(games) % 2, min(max(n_jobs, games // 512), games))
        work = zip(shares, random.spawn(len(shares)), strict=True)
        parts = fan_out(n_jobs, _games, ((board, policy, opponent, *each) for each in work))
        return [np.concatenate(column) for column in zip(*parts, strict=True)]

    def learn(step: int, random: np.random.Generator) -> None:
        words, moves, returns, _ = play(pool[random.integers(len(pool))], batch, random)
        is_white = features.plane(words[:, 0], "white to play")
        means = np.bincount(is_white, returns, 2) / np.bincount(is_white, minlength=2).clip(1)
        neural.reinforce_update(
            policy,
            optimizer,
            features.unpack(words),
            moves,
            returns,
            legal=features.allowed_moves(words),
            baseline=means[is_white.astype(int)],
            chunk=256,
        )
        if (step + 1) % _STEPS_PER_OPPONENT == 0:
            pool.append(copy.deepcopy(policy.state_dict()))
            del pool[1:-_MAX_POOL]

    def measure() -> Metrics:
        is_final = stage.done >= steps
        games = test_games if is_final else min(test_games, _INTERIM_GAMES)
        results = play(pool[0], games, stage.random(1 + is_final))[-1]
        return {"test games": games, "win rate against imitation": float(results.mean() + 1) / 2}

    return stage.run(steps, lambda step: rate, learn, measure, progress)


def _games(
    start: Board,
    policy: PolicyNetwork,
    opponent: PolicyNetwork,
    colours: Any,
    random: np.random.Generator,
) -> tuple[Any, ...]:
    """The positions, moves and returns of ``policy`` as the given colours, and its results."""
    boards = [start.copy() for _ in colours]
    schedule = (colours[:, None] + np.arange(self_play.max_moves(start.size))) % 2
    played = self_play.play(boards, [policy, opponent], schedule, random)
    own = [decisions[1:] for decisions in played if decisions.player == 0]
    games, words, moves = (np.concatenate(column) for column in zip(*own, strict=True))
    results = self_play.outcomes(boards) * (1 - 2 * colours)
    return words, moves, results[games], results
