"""Imitation and REINFORCE on a PyTorch module."""

from functools import partial

import torch
from torch import nn

import rlfast as rl
from bench.surface.case import Call, Case, Size, changing, members
from bench.surface.inputs import GAMMA, kept, pole_pairs
from rlfast import neural

ROWS = Size("rows", 8, 10_000)
EPISODES = Size("episodes", 2, 500)


@kept
def policy() -> nn.Module:
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(4, 48), nn.Tanh(), nn.Linear(48, 2))


def batch(n: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Logits and actions."""
    observations, actions = map(torch.from_numpy, pole_pairs(n))
    return observations[:, :2].float(), actions


def learning() -> tuple[nn.Module, torch.optim.Optimizer]:
    module = policy()
    return module, torch.optim.SGD(module.parameters(), lr=0.01)


def play(n: int) -> Call:
    return partial(neural.play, rl.envs.cart_pole(), policy(), episodes=n, seed=0)


def sample_actions(n: int) -> Call:
    generator = torch.Generator().manual_seed(0)
    return partial(neural.sample_actions, policy(), pole_pairs(n)[0], generator=generator)


CASES = [
    Case(
        "neural.log_probabilities", ROWS, lambda n: partial(neural.log_probabilities, batch(n)[0])
    ),
    Case("neural.imitation_loss", ROWS, lambda n: partial(neural.imitation_loss, *batch(n))),
    Case(
        "neural.reinforce_loss",
        ROWS,
        lambda n: partial(neural.reinforce_loss, *batch(n), torch.ones(n), entropy=0.01),
    ),
    Case("neural.play", EPISODES, play),
    *members("Episodes", EPISODES, kept(lambda n: play(n)()), "lengths returns"),
    *changing(
        Case("neural.sample_actions", ROWS, sample_actions),
        Case(
            "neural.imitation_update",
            ROWS,
            lambda n: partial(neural.imitation_update, *learning(), *pole_pairs(n)),
        ),
        Case(
            "neural.reinforce_update",
            ROWS,
            lambda n: partial(neural.reinforce_update, *learning(), *pole_pairs(n), torch.ones(n)),
        ),
        Case(
            "neural.imitate: 500 pairs",
            Size("epochs", 1, 10, 10**9),
            lambda n: partial(neural.imitate, policy(), *pole_pairs(500), epochs=n, seed=0),
        ),
        Case(
            "neural.reinforce",
            Size("steps", 20, 3000, 10**13),
            lambda n: partial(
                neural.reinforce, rl.envs.cart_pole(), policy(), gamma=GAMMA, steps=n, seed=0
            ),
        ),
    ),
]
