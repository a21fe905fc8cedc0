"""How long an episode may last, given that REINFORCE learns only when it ends."""

import math

LONGEST_EPISODE = 1_000_000
_SHORTEST_CUT = 1_000


def episode_limit(time_limit: int | None, gamma: float) -> int:
    """The time limit; without one, the step at which γᵗ is too small for a float to notice."""
    if time_limit is not None:
        return time_limit
    if gamma == 1:
        return LONGEST_EPISODE
    negligible = math.ceil(-53 / math.log2(gamma)) if gamma else 0
    return min(max(negligible, _SHORTEST_CUT), LONGEST_EPISODE)
