"""Imitation and REINFORCE on any PyTorch module. This needs the ``torch`` extra."""

from rlfast._extras import import_extra

import_extra("torch", "torch")

from rlfast.neural.losses import imitation_loss, log_probabilities, reinforce_loss
from rlfast.neural.updates import imitation_update, reinforce_update, sample_actions

__all__ = [
    "imitation_loss",
    "imitation_update",
    "log_probabilities",
    "reinforce_loss",
    "reinforce_update",
    "sample_actions",
]
