"""One step of learning, on the device that holds the module.

A policy is a module from a batch of observations to (N, A) logits. Arrays and tensors may be
anywhere: they are moved to the module's device, a chunk at a time.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from rlfast import _checks
from rlfast.neural.columns import Columns
from rlfast.neural.losses import DIVERGED, imitation_loss, log_probabilities, reinforce_loss


@torch.no_grad()
def sample_actions(
    policy: nn.Module,
    observations: Any,
    *,
    legal: Any = None,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Draw an action index for each observation. ``generator`` must be on the module's device."""
    batch = Columns(policy, observations=observations, legal=legal).rows(slice(None))
    probabilities = log_probabilities(policy(batch["observations"]), batch.get("legal")).exp()
    cumulative = probabilities.cumsum(1)
    total = cumulative[:, -1:]
    if not math.isfinite(total.sum()):
        raise FloatingPointError(f"the policy's logits are not finite: {DIVERGED}")
    # A threshold in (0, total] never picks an action of probability 0.
    uniform = torch.rand(total.shape, generator=generator, device=total.device, dtype=total.dtype)
    return (cumulative < (1 - uniform) * total).sum(1)


def imitation_update(
    policy: nn.Module,
    optimizer: Optimizer,
    observations: Any,
    actions: Any,
    *,
    legal: Any = None,
    chunk: int | None = None,
) -> float:
    """Step up the mean of ∇ log π(a*|s), and return the loss before the step.

    Args:
        policy: A module from observations to logits.
        optimizer: Any optimizer of its parameters.
        observations: N observations. Booleans and floats are cast to the module's type. Integers
            are too, unless the module has an embedding.
        actions: The expert's (N,) action indices, or (N, A) probabilities.
        legal: An (N, A) mask.
        chunk: The most rows to pass through the module at once, to bound its memory.
    """

    def loss(rows: dict[str, Tensor]) -> Tensor:
        logits = policy(rows["observations"])
        return imitation_loss(logits, rows["actions"], legal=rows.get("legal"))

    batch = Columns(policy, observations=observations, actions=actions, legal=legal)
    return _descend(loss, batch, optimizer, chunk)


def reinforce_update(
    policy: nn.Module,
    optimizer: Optimizer,
    observations: Any,
    actions: Any,
    returns: Any,
    *,
    legal: Any = None,
    discounts: Any = None,
    baseline: Any = None,
    entropy: float = 0.0,
    chunk: int | None = None,
) -> float:
    """Step up the mean of γᵗ (Gₜ - baseline) ∇ log π(aₜ|sₜ), and return the loss before the step.

    Args:
        policy: A module from observations to logits.
        optimizer: Any optimizer of its parameters, and of the baseline's if that is to learn.
        observations: N observations, as in ``imitation_update``.
        actions: The (N,) indices of the actions taken.
        returns: The (N,) returns Gₜ that followed them.
        legal: An (N, A) mask.
        discounts: The (N,) factors γᵗ. None means 1, as when γ is 1.
        baseline: A number, (N,) numbers, or a module from observations to (N,) or (N, 1) values,
            whose halved mean squared error joins the loss.
        entropy: The weight of a bonus for the policy's entropy.
        chunk: The most rows to pass through the modules at once, to bound their memory.
    """
    entropy = _checks.real("entropy", entropy, 0)
    critic = baseline if isinstance(baseline, nn.Module) else None

    def loss(rows: dict[str, Tensor]) -> Tensor:
        seen, errors = rows["observations"], rows["returns"]
        values = rows.get("baseline") if critic is None else critic(seen)
        if values is not None:
            if values.shape not in (errors.shape, (*errors.shape, 1)):
                raise ValueError(f"baseline must give one value a row, not {tuple(values.shape)}")
            errors = errors - values.reshape(errors.shape)
        advantages = errors * rows.get("discounts", 1)
        total = reinforce_loss(
            policy(seen), rows["actions"], advantages, legal=rows.get("legal"), entropy=entropy
        )
        return total if critic is None else total + errors.square().mean() / 2

    if critic is None and baseline is not None and np.ndim(baseline) == 0:
        baseline = np.full(len(observations), float(baseline))
    batch = Columns(
        policy,
        observations=observations,
        actions=actions,
        returns=returns,
        legal=legal,
        discounts=discounts,
        baseline=baseline if critic is None else None,
    )
    return _descend(loss, batch, optimizer, chunk)


def _descend(
    loss: Callable[[dict[str, Tensor]], Tensor],
    batch: Columns,
    optimizer: Optimizer,
    chunk: int | None,
) -> float:
    if batch.size == 0:
        raise ValueError("there are no observations to learn from")
    chunk = batch.size if chunk is None else _checks.integer("chunk", chunk, 1)
    optimizer.zero_grad()
    total = 0.0
    for first in range(0, batch.size, chunk):
        share = min(chunk, batch.size - first) / batch.size
        part = share * loss(batch.rows(slice(first, first + chunk)))
        torch.autograd.backward(part)
        total += part.item()
    if not math.isfinite(total):
        raise FloatingPointError(
            f"the loss is {total}, so the parameters were left as they were: {DIVERGED}"
        )
    optimizer.step()
    return total
