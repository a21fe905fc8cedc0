"""A module playing many episodes of a compiled environment at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from rlfast import _checks, _core
from rlfast._types import Flags, Floats, Integers
from rlfast.gradient.horizon import episode_limit
from rlfast.neural.columns import Device
from rlfast.neural.losses import DIVERGED
from rlfast.simulators import CompiledEnv

MAX_EPISODES = 2**24


@dataclass(frozen=True, eq=False, repr=False)
class Episodes:
    """A row for each step of some episodes, in order of time.

    Attributes:
        episode: Which episode the step belongs to.
        time: The number of steps before it.
        observations: (N, features) numbers, or (N,) states.
        legal: An (N, A) mask, or None if every action is always legal.
        actions: The action taken.
        rewards: What it paid.
        returns_to_go: The discounted return Gₜ from this step.
    """

    episode: Integers
    time: Integers
    observations: NDArray[Any]
    legal: Flags | None
    actions: Integers
    rewards: Floats
    returns_to_go: Floats

    @property
    def returns(self) -> Floats:
        """The undiscounted sum of each episode's rewards."""
        return np.bincount(self.episode, self.rewards).astype(np.float64, copy=False)

    @property
    def lengths(self) -> Integers:
        """The number of steps in each episode."""
        return np.bincount(self.episode)

    def __repr__(self) -> str:
        returns = self.returns
        return f"<Episodes: {len(returns):,}, mean return {returns.mean():.4g}>"


def play(
    env: CompiledEnv,
    policy: nn.Module,
    *,
    episodes: int,
    gamma: float = 1.0,
    greedy: bool = False,
    seed: int | None = None,
) -> Episodes:
    """Play episodes side by side, with one call of the module for each time step.

    Args:
        env: The environment.
        policy: A module from observations to logits, on any device.
        episodes: How many to play.
        gamma: The discount of ``returns_to_go``.
        greedy: Whether to take the likeliest action, instead of drawing one.
        seed: Sets the environment's chance and the draws of actions.
    """
    return play_streams(
        env,
        policy,
        range(_checks.integer("episodes", episodes, 1, MAX_EPISODES)),
        _checks.real("gamma", gamma, 0, 1),
        _checks.seed(seed),
        greedy=_checks.flag("greedy", greedy),
    )


@torch.no_grad()
def play_streams(
    env: CompiledEnv,
    policy: nn.Module,
    streams: range,
    gamma: float,
    seed: int,
    *,
    greedy: bool = False,
) -> Episodes:
    """An episode for each of some streams of a seed."""
    if not isinstance(env, CompiledEnv):
        raise TypeError(f"env must be a CompiledEnv, not {type(env).__name__}")
    device = Device(policy)
    limit = episode_limit(env.time_limit, gamma)
    batch = _core.batch.Batch(env._kernel, len(streams), limit, seed, streams.start)
    while playing := batch.playing:
        logits = policy(device.observations(torch.from_numpy(batch.waiting())))
        if logits.shape != (playing, env.n_actions):
            raise ValueError(
                f"the policy must give logits of shape {(playing, env.n_actions)}, "
                f"not {tuple(logits.shape)}"
            )
        if not batch.advance(logits.cpu().double().numpy(), greedy):
            raise FloatingPointError(f"the policy's logits are not finite: {DIVERGED}")
    return Episodes(**batch.columns(gamma))
