"""One limit on time, shared out among the searches of a fit."""

import math
import time
from collections.abc import Callable

from rlfast import _checks
from rlfast.compose.result import Found

# About the least that one core with AVX2 does, so that work, which repeats, usually ends a fit
# before the clock does.
EPISODES_PER_SECOND = 35_000


class Budget:
    """The work and the time that a fit has left."""

    def __init__(self, time_limit: float, episodes: int | None) -> None:
        seconds = _checks.real("time_limit", time_limit, 0, 1e9, above=True)
        if episodes is None:
            self._episodes = math.ceil(seconds * EPISODES_PER_SECOND)
        else:
            self._episodes = _checks.integer("episodes", episodes, 1, 2**60)
        self._deadline = time.monotonic() + seconds

    def spend(self, share: float, run: Callable[..., Found], already: int = 0) -> Found:
        """Calls ``run`` with a share of what is left. ``already`` is the work that it resumes."""
        found = run(
            episodes=max(int(share * self._episodes), 1),
            time_limit=max(share * (self._deadline - time.monotonic()), 1e-3),
        )
        self._episodes -= found.episodes - already
        return found
