"""How long imitation goes on."""

import math

from rlfast import _checks

DEFAULT_BATCH = 32
_LEAST_EPOCHS, _LEAST_UPDATES = 10, 2_000


def checked_epochs(epochs: int | None, n_pairs: int, batch: int) -> int:
    """The passes over the pairs: those asked for, or else enough for the policy to settle."""
    if epochs is None:
        return max(_LEAST_EPOCHS, _LEAST_UPDATES // math.ceil(n_pairs / batch))
    return _checks.integer("epochs", epochs)
