"""Built-in problems."""

from rlfast.envs.grids import causeway, cliff_walking, dyna_maze, gridworld, windy_grid

__all__ = [
    "causeway",
    "cliff_walking",
    "dyna_maze",
    "gridworld",
    "windy_grid",
]
