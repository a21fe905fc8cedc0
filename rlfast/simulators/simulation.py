"""A simulator as the tabular learners see it: finitely many cells, and numbered actions."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rlfast import _core
from rlfast._archive import Saveable
from rlfast.mdp.toy_text import opened
from rlfast.simulators.bins import edges_of
from rlfast.simulators.cells import N_KEYS, Axis, Cells
from rlfast.simulators.compiled import CompiledEnv
from rlfast.simulators.spaces import Number, actions_of, numbers_of


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Saveable):
    """An environment, and the cell of each of its observations.

    Attributes:
        env: A ``CompiledEnv``, a Gymnasium environment or its id; None if a file could not hold it.
        name: What the environment is called.
        cells: The table row of each observation.
        first_action: The label of action 0.
        n_actions: The number of actions.
    """

    env: Any
    name: str
    cells: Cells
    first_action: int
    n_actions: int

    @contextmanager
    def kernel(self) -> Iterator["_core.simulator.Simulator | _core.simulator.LiveEnv"]:
        """The environment as kernels step it."""
        if isinstance(self.env, CompiledEnv):
            yield self.env._kernel
            return
        actions = tuple(range(self.first_action, self.first_action + self.n_actions))
        with opened(self.env) as env:
            yield _core.simulator.LiveEnv(env, actions, self.cells.kernel)

    def __repr__(self) -> str:
        count = f"{self.cells.count:,}" if self.cells.count < N_KEYS else "hashed"
        return f"<Simulation of {self.name}: {count} states, {self.n_actions:,} actions>"


def discretise(env: Any, bins: Any, *, low: Any = None, high: Any = None) -> Simulation:
    """An environment with real observations, as a problem for the tabular learners.

    Each feature is cut into bins, and each combination of bins is a state. The outermost bins
    reach to infinity. Results take real observations: ``run.action(observation)``.

    Args:
        env: A ``CompiledEnv`` with features, or a Gymnasium environment or id with a ``Box`` in
            its observations. Discrete parts of a ``Tuple`` or ``Dict`` are kept as they are.
        bins: The number of equal bins between ``low`` and ``high``: one for all features, or one
            each. A feature's entry may instead list the edges between its bins. One bin ignores it.
        low: The lower ends: one for all features, or one each. None takes the ``Box``'s own.
        high: The upper ends, likewise.
    """
    name, actions, numbers = _describe(env)
    features = [number for number in numbers if number.is_boxed]
    if not features:
        raise ValueError(f"{name} has discrete observations already; pass it to train as it is")
    edges = iter(edges_of(features, bins, low, high))
    axes: list[Axis] = [next(edges) if n.is_boxed else (n.low, n.high) for n in numbers]
    return Simulation(env, name, Cells(tuple(axes)), actions.start, len(actions))


def is_simulator(problem: object) -> bool:
    """Whether ``simulation_of`` is meant for this problem."""
    gymnasium = sys.modules.get("gymnasium")  # no Env exists until that is imported
    return isinstance(problem, Simulation | CompiledEnv | str) or (
        gymnasium is not None and isinstance(problem, gymnasium.Env)
    )


def simulation_of(problem: Any) -> Simulation:
    """A simulator whose observations are discrete, or have been made so."""
    if isinstance(problem, Simulation):
        return problem
    name, actions, numbers = _describe(problem)
    if not all(number.is_whole for number in numbers):
        raise ValueError(
            f"{name} has real observations, which a table cannot index; "
            "pass rlfast.discretise(env, bins, low=..., high=...) instead"
        )
    cells = Cells(tuple((number.low, number.high) for number in numbers))
    return Simulation(problem, name, cells, actions.start, len(actions))


def _describe(env: Any) -> tuple[str, range, list[Number]]:
    """The name, the actions and the numbers of an observation."""
    if isinstance(env, CompiledEnv):
        feature = Number(-float("inf"), float("inf"), is_whole=False, is_boxed=True)
        key = Number(0, (env.n_states or N_KEYS) - 1)
        return env.name, range(env.n_actions), [feature] * env.n_features or [key]
    if isinstance(env, Simulation) or not is_simulator(env):
        raise TypeError(
            f"expected a CompiledEnv, a Gymnasium Env or its id, not {type(env).__name__}"
        )
    with opened(env) as live:
        name = (
            type(live.unwrapped).__name__ if live.unwrapped.spec is None else live.unwrapped.spec.id
        )
        return name, actions_of(live.action_space), numbers_of(live.observation_space)
