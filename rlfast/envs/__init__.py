"""Built-in problems."""

from rlfast.envs.control import cart_pole
from rlfast.envs.corridor import short_corridor
from rlfast.envs.grids import causeway, cliff_walking, dyna_maze, gridworld, windy_grid

__all__ = [
    "cart_pole",
    "causeway",
    "cliff_walking",
    "dyna_maze",
    "gridworld",
    "short_corridor",
    "windy_grid",
]
