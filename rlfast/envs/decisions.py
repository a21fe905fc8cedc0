"""Classic problems of planning: betting, moving cars, cutting trees and keeping stock."""

import math
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Floats
from rlfast.mdp import MDP, Labels
from rlfast.mdp.dynamics import Outcomes

_MAX_MEAN = 10_000
# Building the model refuses a reward that is not finite, and names its state and action.
_refusing_overflow = np.errstate(over="ignore", invalid="ignore")


def gambler(*, heads: float = 0.4, goal: int = 100) -> MDP:
    """Sutton and Barto's example 4.3: stake whole amounts on a coin until ruin or the goal.

    A state is the capital, and an action a stake from 1 to what is held or still needed. Reaching
    the goal, of at most 10,000, pays 1: at ``gamma=1`` a value is the chance of winning.
    """
    heads, goal = _checks.real("heads", heads, 0, 1), _checks.integer("goal", goal, 2, 10_000)
    capitals, stakes = np.arange(goal + 1), np.arange(1, goal // 2 + 1)
    capital, action = np.nonzero(stakes <= np.minimum(capitals, goal - capitals)[:, None])
    after = capital + np.array([[1], [-1]]) * stakes[action]
    columns = capital, action, after, [[heads], [1 - heads]], 1.0 * (after == goal)
    return _model(Labels(range(goal + 1)), Labels(stakes), *columns)


@_refusing_overflow
def car_rental(
    *,
    max_cars: int = 20,
    max_move: int = 5,
    requests: tuple[float, float] = (3, 4),
    returns: tuple[float, float] = (3, 2),
    rent: float = 10,
    move_cost: float = 2,
) -> MDP:
    """Jack's car rental, Sutton and Barto's example 4.2, with no Poisson tail cut off.

    A state is the cars at the two sites in the evening. An action moves that many from the first
    to the second overnight, or back if negative. Every outcome pays the day's expected profit.

    Args:
        max_cars: The most that a site holds, up to 30; any more vanish.
        max_move: The most that are moved in a night.
        requests: The mean number of requests in a day at each site.
        returns: The mean number of cars brought back, which can be rented from the next day.
        rent: The income from a rental.
        move_cost: The cost of moving a car.
    """
    size = _checks.integer("max_cars", max_cars, 1, 30) + 1
    max_move = min(_checks.integer("max_move", max_move), max_cars)
    rent, move_cost = _checks.real("rent", rent), _checks.real("move_cost", move_cost)
    sites = zip(_two_means("requests", requests), _two_means("returns", returns), strict=True)
    (first_day, first_rentals), (second_day, second_rentals) = (
        _site(size, *site) for site in sites
    )

    moves = np.arange(-max_move, max_move + 1)
    first, second = np.divmod(np.arange(size**2), size)
    state, action = np.nonzero((moves <= first[:, None]) & (-moves <= second[:, None]))
    at_first = np.minimum(first[state] - moves[action], max_cars)
    at_second = np.minimum(second[state] + moves[action], max_cars)
    rentals = first_rentals[at_first] + second_rentals[at_second]
    reward = rent * rentals - move_cost * np.abs(moves[action])
    probability = first_day[at_first][:, first] * second_day[at_second][:, second]
    states = Labels(tuple(zip(first.tolist(), second.tolist(), strict=True)))
    columns = state[:, None], action[:, None], np.arange(size**2), probability, reward[:, None]
    return _model(states, Labels(moves), *columns)


def forest(
    *, ages: int = 3, fire: float = 0.1, wait_reward: float = 4, cut_reward: float = 2
) -> MDP:
    """Forest management, as in the MDP toolbox of Chadès and others. A state is the forest's age.

    "wait" lets it age, unless a fire resets it. "cut" resets it and pays 1, or 0 at age 0.

    Args:
        ages: The number of states, up to 20 million.
        fire: The chance of a fire in a year.
        wait_reward: What waiting pays at the greatest age; it pays nothing at the others.
        cut_reward: What cutting pays at the greatest age.
    """
    age = np.arange(_checks.integer("ages", ages, 2, 20_000_000))[:, None]
    fire = _checks.real("fire", fire, 0, 1)
    after = np.minimum(age + 1, ages - 1) * [1, 0, 0]  # it grows, burns or is cut
    reward = np.minimum(age, 1) * [0.0, 0.0, 1.0]
    reward[-1, :2] = _checks.real("wait_reward", wait_reward)
    reward[-1, 2] = _checks.real("cut_reward", cut_reward)
    columns = age, [0, 0, 1], after, [1 - fire, fire, 1], reward
    return _model(Labels(range(ages)), Labels(("wait", "cut")), *columns)


@_refusing_overflow
def inventory(
    *,
    capacity: int = 20,
    demand: float = 5,
    price: float = 8,
    unit_cost: float = 2,
    order_cost: float = 4,
    holding_cost: float = 1,
) -> MDP:
    """Stock control with Poisson demand and lost sales, after Puterman's section 3.2.

    A state is the stock in hand, and an action the units ordered, which arrive at once.

    Args:
        capacity: The most that can be held, up to 500.
        demand: The mean demand in a period.
        price: The income from a unit sold.
        unit_cost: The cost of a unit ordered.
        order_cost: The fixed cost of ordering at all.
        holding_cost: The cost of each unit held once the order is in.
    """
    levels = np.arange(_checks.integer("capacity", capacity, 1, 500) + 1)
    left = _after_demand(len(levels), _checks.real("demand", demand, 0, _MAX_MEAN))
    held = levels[:, None] + levels
    stock, order, after = np.nonzero((held[..., None] >= levels) & (held <= capacity)[..., None])
    held = stock + order
    reward = (
        _checks.real("price", price) * (held - after)
        - _checks.real("unit_cost", unit_cost) * order
        - _checks.real("order_cost", order_cost) * (order > 0)
        - _checks.real("holding_cost", holding_cost) * held
    )
    labels = Labels(range(len(levels)))
    return _model(labels, labels, stock, order, after, left[held, after], reward)


def _model(states: Labels, actions: Labels, *columns: Any) -> MDP:
    """A model from state, action, successor, probability and reward, which are broadcast."""
    outcomes = Outcomes(*(column.ravel() for column in np.broadcast_arrays(*columns, False)))
    return MDP._from_indices(states, actions, outcomes)


def _two_means(name: str, means: Any) -> list[float]:
    if np.shape(means) != (2,):
        raise ValueError(f"{name} must be two means, one for each site, not {means!r}")
    return [_checks.real(name, mean, 0, _MAX_MEAN) for mean in means]


def _site(size: int, requests: float, returns: float) -> tuple[Floats, Floats]:
    """By the cars in the morning: the chance of each count in the evening, and the mean rentals."""
    cars = np.arange(size)
    left = _after_demand(size, requests)
    refilled = _after_demand(size, returns)[::-1, ::-1]  # returns use up the free places
    return left @ refilled, cars - left @ cars


def _after_demand(size: int, mean: float) -> Floats:
    """The chance that a stock of i falls to j under Poisson demand; any excess leaves 0."""
    reach = math.ceil(mean + 40 * math.sqrt(mean)) + 40  # the rest is below 1e-40
    counts = np.arange(size + reach)
    if mean == 0:
        exactly = 1.0 * (counts == 0)
    else:
        log_factorial = np.array([math.lgamma(count + 1) for count in counts])
        exactly = np.exp(counts * math.log(mean) - mean - log_factorial)
    taken = counts[:size, None] - counts[:size]
    left: Floats = np.where(taken >= 0, exactly[taken], 0)
    left[:, 0] = np.cumsum(exactly[::-1])[::-1][:size]
    return left
