"""The two losses, as functions of a batch of logits, for loops that do their own stepping."""

import math

import torch
from torch import Tensor

DIVERGED = "if the data is finite, training has diverged; try a smaller learning rate"
_SUM_TOLERANCE = 0.02  # half precision rounds coarsely


def log_probabilities(logits: Tensor, legal: Tensor | None = None) -> Tensor:
    """log π, a softmax over the legal actions, in at least single precision.

    Args:
        logits: (N, A) preferences.
        legal: An (N, A) mask. An illegal action gets -inf.
    """
    if logits.ndim != 2:
        raise ValueError(f"logits must have shape (rows, actions), not {tuple(logits.shape)}")
    logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
    if legal is not None:
        _require_shape("legal", legal, logits.shape)
        allowed = legal.bool()
        if not allowed.any(1).all():
            raise ValueError("legal has a row in which no action is allowed")
        logits = torch.where(allowed, logits, -math.inf)
    return logits.log_softmax(1)


def imitation_loss(logits: Tensor, actions: Tensor, *, legal: Tensor | None = None) -> Tensor:
    """The mean of -log π(a*|s).

    Args:
        logits: (N, A) preferences.
        actions: The expert's (N,) action indices, or (N, A) probabilities.
        legal: An (N, A) mask.
    """
    log_policy = log_probabilities(logits, legal)
    if actions.ndim != 2:
        return -_of_actions(log_policy, actions, legal).mean()
    _require_shape("actions", actions, logits.shape)
    if ((actions < 0).any(1) | ((actions.sum(1) - 1).abs() > _SUM_TOLERANCE)).any():
        raise ValueError("each row of actions must hold probabilities that sum to 1")
    if legal is not None and (actions.bool() & ~legal.bool()).any():
        raise ValueError("actions gives a probability to an action that is not legal")
    return _cross_entropy(actions, log_policy).mean()


def reinforce_loss(
    logits: Tensor,
    actions: Tensor,
    advantages: Tensor,
    *,
    legal: Tensor | None = None,
    entropy: float = 0.0,
) -> Tensor:
    """The mean of -advantage · log π(a|s), less ``entropy`` times the mean entropy of π.

    Args:
        logits: (N, A) preferences.
        actions: The (N,) indices of the actions taken.
        advantages: (N,) values of γᵗ (Gₜ - baseline). No gradient flows into them.
        legal: An (N, A) mask.
        entropy: The weight of a bonus that keeps the policy from collapsing.
    """
    log_policy = log_probabilities(logits, legal)
    _require_shape("advantages", advantages, logits.shape[:1])
    losses = -advantages.detach() * _of_actions(log_policy, actions, legal)
    if entropy:
        losses = losses - entropy * _cross_entropy(log_policy.exp(), log_policy)
    return losses.mean()


def _cross_entropy(probabilities: Tensor, log_policy: Tensor) -> Tensor:
    # 0 · -inf would be NaN, in the value and in its gradient.
    return -(probabilities * torch.where(probabilities > 0, log_policy, 0)).sum(1)


def _of_actions(log_policy: Tensor, actions: Tensor, legal: Tensor | None) -> Tensor:
    rows, n_actions = log_policy.shape
    _require_shape("actions", actions, torch.Size([rows]))
    if actions.is_floating_point():
        raise TypeError(f"actions must be integer indices, not {actions.dtype}")
    column = actions.long()[:, None]
    # On an accelerator a bad index would be a failed assertion that spoils the whole process.
    if ((column < 0) | (column >= n_actions)).any():
        raise ValueError(f"actions must be indices from 0 to {n_actions - 1:,}")
    if legal is not None and not legal.gather(1, column).all():
        raise ValueError("actions holds an action that is not legal in its row")
    return log_policy.gather(1, column)[:, 0]


def _require_shape(name: str, tensor: Tensor, shape: torch.Size) -> None:
    if tensor.shape != shape:
        raise ValueError(f"{name} must have shape {tuple(shape)}, not {tuple(tensor.shape)}")
