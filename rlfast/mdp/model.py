"""The MDP class."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rlfast import _checks
from rlfast._archive import Saveable, saved_array
from rlfast._types import Flags, Floats, Label
from rlfast.mdp.columns import outcomes_of_columns
from rlfast.mdp.dynamics import (
    MAX_TABLE_CELLS,
    SUM_TOLERANCE,
    Dynamics,
    Outcomes,
    Pairs,
    build_dynamics,
    describe_pair,
    frozen,
    saved_dynamics,
)
from rlfast.mdp.exploration import explore, start_weights
from rlfast.mdp.labels import Labels
from rlfast.mdp.matrices import outcomes_of_matrices
from rlfast.mdp.toy_text import arguments_of_environment

__all__ = ["MAX_TABLE_CELLS", "MDP", "Outcome", "saved_names"]


class Outcome(NamedTuple):
    """One way in which an action can turn out."""

    probability: float
    next_state: Label
    reward: float
    terminated: bool


@dataclass(frozen=True, eq=False, repr=False)
class MDP(Saveable):
    """A finite Markov decision process: immutable, sparse and labelled.

    Make one with a ``from_`` method, or take one from ``rlfast.envs``. Arrays in results are
    indexed like ``states`` and ``actions``, whose labels are sorted if they can be.

    Attributes:
        states: The state labels in index order.
        actions: The action labels in index order.
        dynamics: The outcomes, as read-only arrays.
        start: The probability that an episode begins in each state.
        time_limit: The number of steps after which learning truncates an episode, or None.
        grid: The rows of the map, if the states are its ``(row, column)`` cells.
        features: An (S, F) array that ``Reinforce`` sees in place of the states, or None.
    """

    states: Labels
    actions: Labels
    dynamics: Dynamics
    start: Floats
    time_limit: int | None = None
    grid: tuple[str, ...] | None = None
    features: Floats | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.dynamics, Dynamics):
            raise TypeError("make a model with MDP.from_outcomes or MDP.from_arrays")
        object.__setattr__(self, "dynamics", Dynamics._make(map(frozen, self.dynamics)))
        object.__setattr__(self, "start", frozen(self.start))
        if self.features is not None:
            object.__setattr__(self, "features", _features(self.features, self.states))
        if self.time_limit is not None:
            object.__setattr__(
                self, "time_limit", _checks.integer("time_limit", self.time_limit, 1)
            )

    @classmethod
    def from_outcomes(
        cls,
        state: Any,
        action: Any,
        next_state: Any,
        probability: ArrayLike,
        reward: ArrayLike,
        *,
        terminated: ArrayLike | None = None,
        reward_std: ArrayLike | None = None,
        start: Any = None,
        time_limit: int | None = None,
    ) -> MDP:
        """A model from columns, one row per outcome.

        Labels are any hashables. A pair with no row is illegal, and a state with no row is
        terminal. A column of numbers may be given as one number for all rows.

        Args:
            state: Where the action is taken.
            action: The action.
            next_state: Where it leads.
            probability: The chance of this outcome. Those of a pair sum to 1 within 1e-5.
            reward: What this outcome pays.
            terminated: Whether this outcome ends the episode.
            reward_std: The standard deviation of Gaussian noise on the reward.
            start: A mapping from state to probability, one state, or a probability per state.
                By default episodes begin uniformly over the non-terminal states.
            time_limit: The number of steps after which learning truncates an episode.
        """
        parts = outcomes_of_columns(
            state, action, next_state, probability, reward, terminated, reward_std
        )
        return cls._from_indices(*parts, start=start, time_limit=time_limit)

    @classmethod
    def from_arrays(
        cls,
        P: Any,
        R: Any,
        *,
        layout: str = "sas",
        start: Any = None,
        terminal: ArrayLike | None = None,
        legal: ArrayLike | None = None,
        time_limit: int | None = None,
    ) -> MDP:
        """A model from dense or SciPy sparse matrices.

        Args:
            P: Transition probabilities: (S, A, S) or (S*A, S) with ``layout="sas"``, and
                (A, S, S) or a list of A matrices with ``layout="ass"``.
            R: Rewards: (S,) for the state acted in, (1, S) for the state arrived in, (S, A) per
                pair, or the shape of P per transition.
            layout: The order of P's axes.
            start: As in ``from_outcomes``.
            terminal: The indices, or a boolean mask, of the states that end an episode on arrival.
                Their rows are ignored.
            legal: An (S, A) mask of the actions allowed. The rows of the others are ignored.
            time_limit: As in ``from_outcomes``.
        """
        parts = outcomes_of_matrices(P, R, layout, terminal, legal)
        return cls._from_indices(*parts, start=start, time_limit=time_limit)

    @classmethod
    def from_gymnasium(cls, env_or_id: Any, **options: Any) -> MDP:
        """The model of a Gymnasium environment: its table ``P``, its start and its time limit.

        ``options`` go to ``gymnasium.make``. An environment whose behaviour is not all in ``P``,
        such as one with a wrapper that changes rewards, is refused.
        """
        return cls.from_outcomes(**arguments_of_environment(env_or_id, options))

    @classmethod
    def from_function(
        cls,
        start: Any,
        actions: Callable[[Any], Iterable[Label]] | Iterable[Label],
        outcomes: Callable[[Any, Any], Iterable[Any]],
        *,
        max_states: int = 1_000_000,
        time_limit: int | None = None,
    ) -> MDP:
        """A model of the states that Python functions can reach from a start.

        Args:
            start: One state, a list or set of equally likely ones, or a mapping from state to
                probability. States are any hashables.
            actions: A function from a state to its legal actions, of which a terminal state has
                none; or one list for all states.
            outcomes: A function from a state and an action to ``(probability, next_state, reward)``
                or ``(probability, next_state, reward, terminated)`` tuples. It may yield them.
            max_states: It is an error to meet more states than this, or 100 million outcomes.
            time_limit: As in ``from_outcomes``.
        """
        weights = start_weights(start)
        parts = explore(weights, actions, outcomes, _checks.integer("max_states", max_states, 1))
        return cls._from_indices(*parts, start=weights, time_limit=time_limit)

    @classmethod
    def _from_indices(
        cls,
        states: Labels,
        actions: Labels,
        outcomes: Outcomes | Pairs,
        *,
        start: Any = None,
        time_limit: int | None = None,
        grid: tuple[str, ...] | None = None,
    ) -> MDP:
        dynamics = build_dynamics(states, actions, outcomes)
        is_terminal = np.diff(dynamics.first_pair) == 0
        return cls(states, actions, dynamics, _start(start, states, is_terminal), time_limit, grid)

    def with_start(self, start: Any) -> MDP:
        """The same model with another start, given as in ``from_outcomes``."""
        return replace(self, start=_start(start, self.states, self.terminal))

    def with_time_limit(self, time_limit: int | None) -> MDP:
        """The same model with another time limit, or none."""
        return replace(self, time_limit=time_limit)

    def with_features(self, features: Any) -> MDP:
        """The same model, with numbers that ``Reinforce`` sees in place of each state.

        They are an (S, F) array, a function from a state's label to F numbers, or None.
        """
        if callable(features):
            features = list(map(features, self.states))
        return replace(self, features=features)

    @property
    def n_states(self) -> int:
        """The number of states, terminal ones included."""
        return len(self.states)

    @property
    def n_actions(self) -> int:
        """The number of distinct actions over all states."""
        return len(self.actions)

    @property
    def n_outcomes(self) -> int:
        """The number of outcomes with a positive probability."""
        return len(self.dynamics.next_state)

    @cached_property
    def terminal(self) -> Flags:
        """Whether each state has no legal action."""
        mask: Flags = np.diff(self.dynamics.first_pair) == 0
        return frozen(mask)

    @cached_property
    def legal(self) -> Flags:
        """An (S, A) mask of the actions allowed."""
        mask = np.zeros(self.table_shape(), bool)
        mask[self.dynamics.pair_states(), self.dynamics.action] = True
        return frozen(mask)

    @cached_property
    def is_deterministic(self) -> bool:
        """Whether every action has one possible result: its successor, its reward and its end."""
        d = self.dynamics
        if len(d.reward_std):
            return False
        if self.n_outcomes == len(d.action):
            return True
        is_first = np.zeros(self.n_outcomes, bool)
        is_first[d.first_outcome[:-1]] = True
        columns = d.next_state, d.reward, d.terminated
        return all((is_first[1:] | (column[1:] == column[:-1])).all() for column in columns)

    def table_shape(self) -> tuple[int, int]:
        """(S, A), the shape of a Q table. It is an error if that passes 2³⁰ cells."""
        if self.n_states * self.n_actions > MAX_TABLE_CELLS:
            raise ValueError(
                f"a table of {self.n_states:,} states by {self.n_actions:,} actions is past the "
                f"limit of {MAX_TABLE_CELLS:,} cells; let the states share their action labels"
            )
        return self.n_states, self.n_actions

    def outcomes(self, state: Label, action: Label) -> list[Outcome]:
        """What can follow an action in a state."""
        d = self.dynamics
        s, a = self.states.locate("state", state), self.actions.locate("action", action)
        legal = d.action[d.first_pair[s] : d.first_pair[s + 1]].tolist()
        if a not in legal:
            raise ValueError(f"{describe_pair(state, action)} is not legal")
        pair = d.first_pair[s] + legal.index(a)
        rows = slice(d.first_outcome[pair], d.first_outcome[pair + 1])
        columns = d.probability, d.next_state, d.reward, d.terminated
        return [
            Outcome(p, self.states[successor], reward, ends)
            for p, successor, reward, ends in zip(*(c[rows].tolist() for c in columns), strict=True)
        ]

    def _to_record(self) -> dict[str, Any]:
        return {**super()._to_record(), "dynamics": self.dynamics._asdict()}

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        states, actions, grid = saved_names(record)
        dynamics = saved_dynamics(states, actions, record["dynamics"])
        start = saved_array("start", record["start"], np.float64, (len(states),))
        _start(start, states, np.diff(dynamics.first_pair) == 0)  # scaling it again moves bits
        return cls(
            states, actions, dynamics, start, record["time_limit"], grid, record.get("features")
        )

    def __reduce__(self) -> tuple[Any, ...]:
        fields = self.states, self.actions, self.dynamics, self.start, self.time_limit, self.grid
        return MDP, (*fields, self.features)

    def __repr__(self) -> str:
        limit = "" if self.time_limit is None else f", time limit {self.time_limit:,}"
        return (
            f"<MDP: {self.n_states:,} states, {self.n_actions:,} actions, "
            f"{self.n_outcomes:,} outcomes{limit}>"
        )


def saved_names(record: dict[str, Any]) -> tuple[Labels, Labels, tuple[str, ...] | None]:
    """The states, actions and map in an untrusted record."""
    states, actions, grid = record["states"], record["actions"], record["grid"]
    if not (isinstance(states, Labels) and isinstance(actions, Labels)):
        raise ValueError("the states or actions have no labels")
    if grid is not None and not (isinstance(grid, tuple) and set(map(type, grid)) == {str}):
        raise ValueError("the map is not text")
    return states, actions, grid


def _features(features: Any, states: Labels) -> Floats:
    table = np.array(_checks.floats("features", features), order="C")
    if table.ndim not in (1, 2) or len(table) != len(states) or not table.size:
        raise ValueError(
            f"features has shape {table.shape}; it needs a row for each of {len(states):,} states"
        )
    for state in np.argwhere(~np.isfinite(table))[:1, 0]:
        raise ValueError(f"the features of state {states[state]!r} are not all finite")
    return frozen(table.reshape(len(states), -1))


def _start(start: Any, states: Labels, is_terminal: Flags) -> Floats:
    weights = np.zeros(len(states))
    if start is None:
        weights[~is_terminal] = 1 / np.count_nonzero(~is_terminal)
    elif hasattr(start, "items"):  # a mapping, or a pandas Series
        chosen = [states.locate("state", label) for label, _ in start.items()]
        weights[chosen] = _checks.floats("start", [weight for _, weight in start.items()])
    elif isinstance(start, list) or (hasattr(start, "__array__") and np.ndim(start)):
        weights = _checks.floats("start", start).ravel()
        if len(weights) != len(states):
            raise ValueError(f"start has {len(weights):,} probabilities for {len(states):,} states")
    elif not isinstance(start, Hashable):
        raise TypeError("start must be a state, a mapping or a probability for each state")
    else:
        weights[states.locate("state", start)] = 1

    for state in np.flatnonzero(~(weights >= 0))[:1]:
        raise ValueError(f"start gives state {states[state]!r} the probability {weights[state]}")
    if abs(weights.sum() - 1) > SUM_TOLERANCE:
        raise ValueError(f"the probabilities in start sum to {weights.sum():.9g}, not 1")
    for state in np.flatnonzero(is_terminal & (weights > 0))[:1]:
        raise ValueError(f"start includes state {states[state]!r}, which is terminal")
    normalised: Floats = weights / weights.sum()
    return normalised
