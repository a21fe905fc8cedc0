"""Inputs that several topics share. No kernel was tuned on them."""

import pickle
import tempfile
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numpy as np

import rlfast as rl

GAMMA = 0.97
_SCRATCH = tempfile.TemporaryDirectory(prefix="rlfast-surface-")


def kept(make: Callable[..., Any]) -> Callable[..., Any]:
    """Make an input once, and hand out copies, so that no call finds what another left cached."""
    pickled = cache(lambda *arguments: pickle.dumps(make(*arguments)))
    return wraps(make)(lambda *arguments: pickle.loads(pickled(*arguments)))


def new_folder() -> Path:
    """An empty folder that is removed at exit."""
    return Path(tempfile.mkdtemp(dir=_SCRATCH.name))


def labelled(indices: np.ndarray, labels: str) -> Any:
    """A column of states as "integers", sparse "ids", "text" or "tuples"."""
    if labels in ("integers", "ids"):
        return indices if labels == "integers" else indices * 7919 + 10**12
    label = "town {}".format if labels == "text" else lambda index: divmod(index, 317)
    return np.fromiter(map(label, range(indices.max() + 1)), object)[indices].tolist()


@kept
def road_columns(towns: int, labels: str = "integers", actions: int = 6) -> dict[str, Any]:
    """A road network's outcomes: ragged, mostly local, and with a way out of one town in 50.

    A fifth of the actions are illegal, and the others have one to four outcomes.
    """
    rng = np.random.default_rng(towns)
    is_legal = rng.random((towns, actions)) < 0.8
    is_legal[:, 0] = is_legal[0] = True
    state, action = np.nonzero(is_legal)
    pair = np.repeat(np.arange(len(state)), rng.integers(1, 5, len(state)))
    state, action = state[pair], action[pair]
    distance = rng.zipf(1.5, len(pair)) % towns * np.where(action % 2, -1, 1)
    weight = rng.uniform(0.1, 1, len(pair))
    return {
        "state": labelled(state, labels),
        "action": action,
        "next_state": labelled((state + distance) % towns, labels),
        "probability": weight / np.bincount(pair, weight)[pair],
        "reward": -rng.lognormal(size=len(pair)).round(3),
        "terminated": (state % 50 == 0) | (rng.random(len(pair)) < 0.01),
    }


@kept
def roads(towns: int, labels: str = "integers", actions: int = 6) -> rl.MDP:
    return rl.MDP.from_outcomes(**road_columns(towns, labels, actions), time_limit=400)


def named_roads(towns: int) -> rl.MDP:
    return roads(towns, "text")


@cache
def cave_map(cells: int) -> str:
    """A map three times as wide as it is high, with scattered pillars, pits and goals."""
    rows = max(round((cells / 3) ** 0.5), 2)
    kinds = np.random.default_rng(cells).choice(
        list(".#XG"), (rows, cells // rows), p=[0.45, 0.5, 0.049, 0.001]
    )
    kinds[::2] = kinds[:, ::2] = "."
    kinds[0, 0], kinds[-1, -1] = "S", "G"
    return "\n".join(map("".join, kinds))


@kept
def cave(cells: int) -> rl.MDP:
    return rl.envs.gridworld(cave_map(cells), slip=0.15, time_limit=2000)


@kept
def trip_columns(rows: int, labels: str = "integers") -> dict[str, Any]:
    """A log of random trips, with a town for every 40 rows."""
    mdp = roads(max(rows // 40, 5))
    trips = rl.simulate(mdp, "uniform", episodes=rows // 3, time_limit=12, record=True, seed=0)
    columns = {name: np.asarray(column[:rows]) for name, column in trips.transitions().items()}
    return columns | {name: labelled(columns[name], labels) for name in ("state", "next_state")}


@kept
def trips(rows: int) -> rl.Log:
    return rl.read_log(trip_columns(rows, "text"))


@kept
def measurements(rows: int, columns: int = 5) -> tuple[np.ndarray, np.ndarray]:
    """X and y of a noisy law in three of the columns."""
    rng = np.random.default_rng(rows)
    X = rng.gamma(4, 0.5, (rows, columns))
    return X, X[:, 0] * np.sqrt(X[:, 2]) / (1 + X[:, 1]) + rng.normal(0, 0.05, rows)


def grades(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """X of `measurements`, and three classes."""
    X, y = measurements(rows)
    return X, np.array(["low", "fair", "high"])[y.argsort().argsort() * 3 // rows]


@kept
def pole_pairs(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Cart-pole's observations, and an expert's actions."""
    observations = np.random.default_rng(rows).laplace(size=(rows, 4)) * [0.4, 0.6, 0.04, 0.5]
    return observations, (observations @ [0.2, 0.3, 12, 1.5] > 0).astype(int)
