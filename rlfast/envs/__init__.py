"""Built-in problems."""

from rlfast.envs.cards import blackjack
from rlfast.envs.classics import garnet, maximisation_bias, random_walk, river_swim
from rlfast.envs.control import cart_pole
from rlfast.envs.corridor import short_corridor
from rlfast.envs.decisions import car_rental, forest, gambler, inventory
from rlfast.envs.grids import causeway, cliff_walking, dyna_maze, gridworld, windy_grid

__all__ = [
    "blackjack",
    "car_rental",
    "cart_pole",
    "causeway",
    "cliff_walking",
    "dyna_maze",
    "forest",
    "gambler",
    "garnet",
    "gridworld",
    "inventory",
    "maximisation_bias",
    "random_walk",
    "river_swim",
    "short_corridor",
    "windy_grid",
]
