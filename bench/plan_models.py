"""Models for the planning benchmarks, of the shapes that people solve."""

import numpy as np
import scipy.special

import rlfast as rl
from bench import workloads


def garnet(states: int, actions: int, branching: int) -> rl.MDP:
    return workloads.to_mdp(workloads.garnet(states, actions, branching))


def grid(side: int, goal: int = -1) -> rl.MDP:
    return workloads.to_mdp(workloads.slippery_grid(side, goal))


def shuffled_grid(side: int) -> rl.MDP:
    """The grid with its states in a random order."""
    tables = workloads.slippery_grid(side)
    order = np.random.default_rng(0).permutation(len(tables.reward))
    return workloads.to_mdp(
        tables._replace(
            probability=tables.probability[order],
            next_state=np.argsort(order)[tables.next_state[order]],
            reward=tables.reward[order],
        )
    )


def queue(places: int) -> rl.MDP:
    """Arrivals at rate 0.4, and four rates of service that trade cost against delay."""
    length, service = np.arange(places)[:, None, None], np.linspace(0.3, 0.6, 4)[:, None]
    return _model(
        np.clip(length + np.array([-1, 0, 1]), 0, places - 1),
        service * [1, -1, 0] + [0, 0.6, 0.4],
        -0.01 * length - 20 * service**2,
    )


def tandem(places: int) -> rl.MDP:
    """Two queues in a row, which share a server."""
    first, second = (each[:, None] for each in np.divmod(np.arange(places**2), places))
    here = first * places + second
    arrival = here + places * (first < places - 1)
    passed_on = here + (1 - places) * ((first > 0) & (second < places - 1))
    after = np.stack([arrival, passed_on, here - (second > 0)], axis=2)
    rates = np.array([[0.3, 0.6, 0.1], [0.3, 0.35, 0.35], [0.3, 0.1, 0.6]])
    return _model(after, rates, -(first + 2.0 * second)[..., None] / places)


def banded(states: int, reach: int) -> rl.MDP:
    """A reservoir: five releases each shift a bell of inflows, and pay by the level."""
    level, moves = np.arange(states)[:, None, None], np.arange(-reach, reach + 1)
    release = np.linspace(-0.3, 0.3, 5)[:, None]
    bell = scipy.special.softmax(-8 * (moves / reach + release) ** 2, axis=1)
    reward = np.sin(level / states * 9) + release - 4 * release**2
    return _model(np.clip(level + moves, 0, states - 1), bell, reward)


def dense(states: int, actions: int) -> rl.MDP:
    """Every action can lead to every state."""
    rng = np.random.default_rng(0)
    return rl.MDP.from_arrays(
        rng.dirichlet(np.ones(states), (states, actions)), rng.random((states, actions))
    )


def sticky(states: int, actions: int) -> rl.MDP:
    """Dense, but slow to mix: nearly all of the probability lies on a state's neighbours."""
    rng = np.random.default_rng(0)
    place = np.arange(states)
    aim = place[:, None, None] + rng.uniform(-1, 1, (states, actions, 1))
    weights = 1 / (1 + (place - aim) ** 4)
    reward = np.cos(place / states * 7)[:, None] + 0.1 * rng.random((states, actions))
    return rl.MDP.from_arrays(weights / weights.sum(axis=2, keepdims=True), reward)


def savings(assets: int, incomes: int) -> rl.MDP:
    """A household with a persistent income chooses its next assets, for a logarithmic utility."""
    wealth, income = np.linspace(0, 20, assets), np.exp(np.linspace(-1, 1, incomes))
    level = np.arange(incomes)
    shocks = scipy.special.softmax(-((level - 0.9 * level[:, None] - 0.3) ** 2), axis=1)
    spent = (1.02 * wealth[:, None] + income).reshape(-1, 1) - wealth
    state, action = (each[:, None] for each in np.nonzero(spent > 0))
    after, utility = action * incomes + level, np.log(spent[state, action])
    columns = np.broadcast_arrays(state, action, after, shocks[state[:, 0] % incomes], utility)
    return rl.MDP.from_outcomes(*(column.ravel() for column in columns))


def _model(after: np.ndarray, probability: np.ndarray, reward: np.ndarray) -> rl.MDP:
    """From tables that broadcast to (states, actions, outcomes)."""
    tables = np.broadcast_arrays(after, probability, reward)
    state, action, _ = np.indices(tables[0].shape)
    return rl.MDP.from_outcomes(*(column.ravel() for column in (state, action, *tables)))
