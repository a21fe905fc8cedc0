"""Imitation and REINFORCE on any PyTorch module. This needs the ``torch`` extra."""

from rlfast._extras import import_extra

import_extra("torch", "torch")

from rlfast.neural.episodes import Episodes, play
from rlfast.neural.losses import imitation_loss, log_probabilities, reinforce_loss
from rlfast.neural.training import Training, imitate, reinforce
from rlfast.neural.updates import imitation_update, reinforce_update, sample_actions

__all__ = [
    "Episodes",
    "Training",
    "imitate",
    "imitation_loss",
    "imitation_update",
    "log_probabilities",
    "play",
    "reinforce",
    "reinforce_loss",
    "reinforce_update",
    "sample_actions",
]
