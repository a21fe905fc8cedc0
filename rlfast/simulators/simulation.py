"""A simulator as the tabular learners see it: finitely many cells, and numbered actions."""

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from threading import RLock
from typing import Any, Self

import numpy as np

from rlfast import _checks, _core
from rlfast._archive import Saveable, saved_array
from rlfast.mdp import MDP, Labels
from rlfast.mdp.toy_text import opened
from rlfast.simulators.bins import edges_of
from rlfast.simulators.compiled import CompiledEnv
from rlfast.simulators.observations import Observations
from rlfast.simulators.partition import N_KEYS, Axis, Keys, Numbering, Partition
from rlfast.simulators.saving import env_of_record, options_of, record_of_env
from rlfast.simulators.spaces import Number, actions_of, numbers_of

# Up to this many cells a table has a row for every state. Past it, only for the states met.
MAX_DENSE_CELLS = 2**22


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Saveable):
    """An environment, and the state that each of its observations belongs to.

    Attributes:
        env: A ``CompiledEnv``, a Gymnasium environment or its id; None if a file could not hold it.
        name: What the environment is called.
        actions: The action labels in index order.
        is_real: Whether the observations are real and left as they are, for ``Reinforce``.
    """

    env: Any
    name: str
    actions: Labels
    _partition: Partition | Numbering
    _options: str = ""  # tells apart environments that a file cannot hold
    is_real: bool = False
    _lock: RLock = field(default_factory=RLock, init=False)

    @property
    def n_actions(self) -> int:
        """The number of actions."""
        return len(self.actions)

    @property
    def n_states(self) -> int | None:
        """The number of rows in a table, or None if rows are added as states are met."""
        count = self._partition.count
        return count if count * self.n_actions <= MAX_DENSE_CELLS else None

    @property
    def states(self) -> Labels:
        """The state labels, where a table has a row for each."""
        return Observations(self._partition, range(self.table_shape()[0]))

    @property
    def is_live(self) -> bool:
        """Whether the environment is stepped through Python."""
        return not isinstance(self.env, CompiledEnv)

    def table_shape(self) -> tuple[int, int]:
        """(S, A). It is an error if the table grows as states are met."""
        self.require_discrete()
        if self.n_states is None:
            is_open = isinstance(self._partition, Numbering)
            why = "no list of states" if is_open else f"over {MAX_DENSE_CELLS:,} state-action pairs"
            raise ValueError(
                f"{self.name} has {why}, so a run's table holds only the states that it met. What "
                "needs all the states is ruled out: keep_q (use rerun), truth, target, and an "
                "array for q0 or policy"
            )
        return self.n_states, self.n_actions

    def require_discrete(self) -> None:
        """Raise an error unless a table can index the observations."""
        if self.is_real:
            raise ValueError(
                f"{self.name} has real observations, which a table cannot index; "
                "pass rlfast.discretise(env, bins, low=..., high=...) instead"
            )

    def require_env(self) -> None:
        """Raise an error if the environment was left behind by saving."""
        if self.env is None:
            raise ValueError(
                f"the code of {self.name} was not kept with this result; pass the environment "
                "again as problem="
            )

    def _states_of(self, keys: Keys) -> Labels:
        return Observations(self._partition, saved_array("keys", keys, np.uint64, (None,)))

    def _with_env(self, env: Any) -> Simulation:
        """The same states and actions, on an environment that takes the place of this one's."""
        env = env.env if isinstance(env, Simulation) else env
        name, actions, numbers = _describe(env)
        axes = getattr(self._partition, "axes", ())
        if (
            self.actions != actions
            or len(axes) != len(numbers)
            or not all(map(_fits, axes, numbers, strict=True))
        ):
            raise ValueError(f"{name} does not have the observations and actions of {self.name}")
        return replace(self, env=env, name=name, _options=options_of(env))

    @contextmanager
    def _borrow(self) -> Iterator[Any]:
        """The Gymnasium environment, for one run at a time."""
        with nullcontext() if isinstance(self.env, str) else self._lock, opened(self.env) as env:
            yield env

    def __reduce__(self) -> tuple[Any, ...]:
        fields = self.env, self.name, self.actions, self._partition, self._options, self.is_real
        return Simulation, fields

    def __repr__(self) -> str:
        states = "hashed" if self.n_states is None else f"{self.n_states:,}"
        sees = "real observations" if self.is_real else f"{states} states"
        return f"<Simulation of {self.name}: {sees}, {self.n_actions:,} actions>"

    def _to_record(self) -> dict[str, Any]:
        return {
            "env": record_of_env(self.env),
            "name": self.name,
            "actions": self.actions,
            "partition": self._partition,
            "options": self._options,
            "is_real": self.is_real,
        }

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        if not isinstance(record["partition"], Partition | Numbering):
            raise TypeError("a simulator's observations are not described")
        fields = (record[name] for name in ("name", "actions", "partition", "options"))
        simulation = cls(env_of_record(record["env"]), *fields)
        return replace(simulation, is_real=record.get("is_real", False))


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
    return Simulation(env, name, actions, Partition(tuple(axes)), options_of(env))


def is_simulator(problem: object) -> bool:
    """Whether ``simulation_of`` is meant for this problem."""
    gymnasium = sys.modules.get("gymnasium")  # no Env exists until that is imported
    return isinstance(problem, Simulation | CompiledEnv | str) or (
        gymnasium is not None and isinstance(problem, gymnasium.Env)
    )


def simulation_of(problem: Any, *, may_be_real: bool = False) -> Simulation:
    """A simulator whose observations are discrete or have been made so, unless ``may_be_real``."""
    if isinstance(problem, Simulation):
        simulation = problem
    else:
        name, actions, numbers = _describe(problem)
        no_edges = np.empty(0)
        partition = Partition(tuple((n.low, n.high) if n.is_whole else no_edges for n in numbers))
        is_real = not all(number.is_whole for number in numbers)
        simulation = Simulation(problem, name, actions, partition, options_of(problem), is_real)
    if not may_be_real:
        simulation.require_discrete()
    return simulation


def simulation_with_actions(actions: Any) -> Simulation:
    """Any hashable observations, and some actions: their number, their labels or their space."""
    limit = _core.simulator.MAX_ACTIONS
    if isinstance(actions, MDP):
        raise TypeError("an agent takes a simulator or its actions: pass rlfast.to_gymnasium(mdp)")
    if isinstance(actions, set | frozenset):
        raise TypeError("a set of actions has no order, so a seed would not repeat; pass a list")
    if hasattr(actions, "sample"):
        labels = actions_of(actions)
    elif isinstance(actions, Collection):
        _checks.integer("the number of actions", len(actions), 1, limit)
        labels = Labels(tuple(actions))
        if len(set(labels)) < len(labels):
            raise ValueError(f"an action occurs twice in {labels!r}")
    else:
        labels = Labels(range(_checks.integer("the number of actions", actions, 1, limit)))
    return Simulation(None, "the agent's environment", labels, Numbering())


def _describe(env: Any) -> tuple[str, Labels, list[Number]]:
    """The name, the actions and the numbers of an observation."""
    if isinstance(env, CompiledEnv):
        feature = Number(-float("inf"), float("inf"), is_whole=False, is_boxed=True)
        key = Number(0, (env.n_states or N_KEYS) - 1)
        return env.name, Labels(range(env.n_actions)), [feature] * env.n_features or [key]
    if isinstance(env, Simulation) or not is_simulator(env):
        raise TypeError(
            f"expected a CompiledEnv, a Gymnasium Env or its id, not {type(env).__name__}"
        )
    with opened(env) as live:
        name = (
            type(live.unwrapped).__name__ if live.unwrapped.spec is None else live.unwrapped.spec.id
        )
        return name, actions_of(live.action_space), numbers_of(live.observation_space)


def _fits(axis: Axis, number: Number) -> bool:
    return axis == (number.low, number.high) if isinstance(axis, tuple) else number.is_boxed
