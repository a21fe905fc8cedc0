"""Whole training loops. They change the module in place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim import Optimizer

from rlfast import _checks
from rlfast._budget import Budget
from rlfast._progress import Progress
from rlfast._types import Floats, Integers
from rlfast.neural.columns import Columns
from rlfast.neural.episodes import MAX_EPISODES, Episodes, play_streams
from rlfast.neural.losses import DIVERGED
from rlfast.neural.updates import imitation_update, reinforce_update
from rlfast.simulators import CompiledEnv

_DEFAULT_RATE = 3e-3
_CHUNK = 2**16


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """What ``reinforce`` did.

    Attributes:
        returns: The undiscounted return of each episode.
        lengths: The steps of each episode.
        optimizer: Pass it to another call to go on from here.
        seed: The seed that was given or drawn.
    """

    returns: Floats
    lengths: Integers
    optimizer: Optimizer
    seed: int

    @property
    def steps(self) -> int:
        """The steps taken in all."""
        return int(self.lengths.sum())

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the returns by episode."""
        from rlfast.plotting import learning_curves

        return learning_curves(self.returns, ax=ax)

    def __repr__(self) -> str:
        return f"<Training: {len(self.returns):,} episodes, {self.steps:,} steps>"


def reinforce(
    env: CompiledEnv,
    policy: nn.Module,
    *,
    gamma: float,
    episodes: int | None = None,
    steps: int | None = None,
    batch: int = 16,
    baseline: bool | nn.Module = True,
    entropy: float = 0.0,
    optimizer: Optimizer | None = None,
    device: torch.device | str | None = None,
    seed: int | None = None,
    progress: bool | None = None,
) -> Training:
    """Train a module by REINFORCE, with one update for each batch of episodes.

    Args:
        env: The environment.
        policy: A module from observations to logits.
        gamma: The discount.
        episodes: How many episodes to play.
        steps: Or, stop after the batch that brings the steps to this many.
        batch: The episodes that are played side by side for one update.
        baseline: True for the mean return of the batch's other episodes from the same time step,
            False for none, or a module from observations to values, which learns too.
        entropy: The weight of a bonus for the policy's entropy.
        optimizer: By default Adam at a rate of 0.003.
        device: Where to move the modules. By default they stay where they are.
        seed: Sets the episodes' chance. The module's first weights are the caller's.
        progress: Whether to show a bar; by default, in a terminal after a second.

    Raises:
        FloatingPointError: Training diverged.
    """
    gamma = _checks.real("gamma", gamma, 0, 1)
    unit, budget = Budget.of(episodes, steps)
    batch = _checks.integer("batch", batch, 1, MAX_EPISODES)
    critic = baseline if isinstance(baseline, nn.Module) else None
    is_batch_mean = critic is None and _checks.flag("baseline", baseline)
    seed = _checks.seed(seed)
    optimizer = _prepare([policy] if critic is None else [policy, critic], optimizer, device)

    returns, lengths = [np.zeros(0)], [np.zeros(0, np.int64)]
    played = done = 0
    with Progress(budget, unit, show=progress) as watch:
        try:
            while done < budget:
                count = min(batch, budget - done) if steps is None else batch
                seen = play_streams(env, policy, range(played, played + count), gamma, seed)
                reinforce_update(
                    policy,
                    optimizer,
                    seen.observations,
                    seen.actions,
                    seen.returns_to_go,
                    legal=seen.legal,
                    discounts=gamma**seen.time,
                    baseline=_mean_of_others(seen) if is_batch_mean else critic,
                    entropy=entropy,
                    chunk=_CHUNK,
                )
                returns.append(seen.returns)
                lengths.append(seen.lengths)
                played += count
                done += count if steps is None else len(seen.actions)
                watch.report(min(done, budget))
            _require_finite(optimizer)
        except KeyboardInterrupt as interrupt:
            watch.error = interrupt
    return watch.deliver(Training(np.hstack(returns), np.hstack(lengths), optimizer, seed))


def imitate(
    policy: nn.Module,
    observations: Any,
    actions: Any,
    *,
    legal: Any = None,
    epochs: int = 10,
    batch: int = 64,
    optimizer: Optimizer | None = None,
    device: torch.device | str | None = None,
    seed: int | None = None,
    progress: bool | None = None,
) -> Floats:
    """Train a module on an expert's pairs, and return the mean loss of each epoch.

    ``observations``, ``actions`` and ``legal`` are as in ``imitation_update``. Each epoch takes
    them in a new order, ``batch`` at a time. The other options are those of ``reinforce``.
    """
    epochs = _checks.integer("epochs", epochs)
    batch = _checks.integer("batch", batch, 1)
    shuffler = np.random.default_rng(_checks.seed(seed))
    optimizer = _prepare([policy], optimizer, device)
    pairs = Columns(policy, observations=observations, actions=actions, legal=legal)
    if pairs.size == 0:
        raise ValueError("there are no observations to learn from")

    losses: list[float] = []
    with Progress(epochs * pairs.size, "pairs", show=progress) as watch:
        try:
            for epoch in range(epochs):
                total, done = 0.0, epoch * pairs.size
                for chosen in torch.split(
                    torch.from_numpy(shuffler.permutation(pairs.size)), batch
                ):
                    rows: dict[str, Any] = pairs.rows(chosen)
                    total += len(chosen) * imitation_update(policy, optimizer, **rows)
                    watch.report(done := done + len(chosen))
                losses.append(total / pairs.size)
            _require_finite(optimizer)
        except KeyboardInterrupt as interrupt:
            watch.error = interrupt
    return watch.deliver(np.array(losses))


def _prepare(
    modules: list[nn.Module], optimizer: Optimizer | None, device: torch.device | str | None
) -> Optimizer:
    together = nn.ModuleList(modules).to(device)
    if optimizer is None:
        return torch.optim.Adam(together.parameters(), _DEFAULT_RATE)
    if device is not None:  # loading moves an optimizer's state to where its parameters now are
        optimizer.load_state_dict(optimizer.state_dict())
    return optimizer


def _require_finite(optimizer: Optimizer) -> None:
    """A bad update shows in the next one's loss, but the last has no next."""
    parameters = (p for group in optimizer.param_groups for p in group["params"])
    if not all(p.isfinite().all() for p in parameters if p.grad is not None):
        raise FloatingPointError(f"the parameters are not finite: {DIVERGED}")


def _mean_of_others(seen: Episodes) -> Floats:
    """Leaving the step's own episode out keeps the gradient unbiased."""
    others = np.bincount(seen.time)[seen.time] - 1
    sums = np.bincount(seen.time, seen.returns_to_go)[seen.time] - seen.returns_to_go
    means: Floats = sums / np.maximum(others, 1)
    return means
