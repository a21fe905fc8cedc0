"""What ``solve`` and ``evaluate`` return."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from types import NoneType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rlfast import _checks
from rlfast._archive import Saveable, saved_array
from rlfast._types import Flags, Floats, Integers, Label
from rlfast._values import NO_ACTION, StateValues
from rlfast.mdp import MDP, Labels
from rlfast.mdp.dynamics import frozen
from rlfast.mdp.model import MAX_TABLE_CELLS, saved_names
from rlfast.planning._problem import NO_PAIR, problem_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SAVED_KINDS: dict[str, tuple[type, ...]] = {
    "start_value": (float,),
    "gain": (NoneType, float, np.ndarray),
    "error_bound": (float,),
    "horizon": (NoneType, int),
    "minimize": (bool,),
    "iterations": (int,),
    "method": (str,),
}


@dataclass(frozen=True, eq=False, repr=False)
class Stage(StateValues):
    """One value and one action for each state: a step of a finite horizon, or a sweep."""

    states: Labels = field()
    actions: Labels = field()
    v: Floats = field()
    policy: Integers = field()
    grid: tuple[str, ...] | None

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the values and actions: as a map, if the states are cells."""
        from rlfast.plotting import value_map

        return value_map(self.v, self.policy, self.states, self.actions, grid=self.grid, ax=ax)


@dataclass(frozen=True, eq=False, repr=False)
class _Planned(Saveable):
    states: Labels
    actions: Labels
    grid: tuple[str, ...] | None
    v: Floats
    policy: Integers
    start_value: float
    gain: float | Floats | None
    error_bound: float
    gamma: float
    horizon: int | None
    _mdp: MDP | None  # for the tables that are made on first use; a loaded result has them

    def __post_init__(self) -> None:
        self.v.setflags(write=False)
        self.policy.setflags(write=False)

    @cached_property
    def q(self) -> Floats:
        """The value of each action in each state, (S, A); with a horizon, (steps, S, A)."""
        return frozen(self._action_values(-np.inf))

    def at(self, step: int) -> Stage:
        """The values and actions at a step of the horizon, counted from 0."""
        v, policy = self.v, self.policy
        step = _checks.integer("step", step, 0, (self.horizon or 1) - 1)
        if self.horizon is not None:
            v, policy = v[step], policy[step]
        return Stage(self.states, self.actions, v, policy, self.grid)

    def value(self, state: Label, step: int = 0) -> float:
        """The value of a state."""
        return self.at(step).value(state)

    def action(self, state: Label, step: int = 0) -> Any:
        """The label of the policy's action in a state, or None if the state is terminal."""
        return self.at(step).action(state)

    def to_frame(self, step: int = 0) -> Any:
        """A pandas data frame with a row per state: its label, value and action."""
        return self.at(step).to_frame()

    def plot(self, *, ax: "Axes | None" = None, step: int = 0) -> "Axes":
        """Draw the values and actions: as a map, if the states are cells."""
        return self.at(step).plot(ax=ax)

    def _action_values(self, illegal: float) -> Floats:
        assert self._mdp is not None
        mdp, d = self._mdp, self._mdp.dynamics
        later = self.v[None] if self.horizon is None else self.v[1:]
        shape = len(later), *mdp.table_shape()
        if np.prod(shape, dtype=float) > MAX_TABLE_CELLS:
            raise ValueError(
                f"q would have shape {shape}, past the limit of {MAX_TABLE_CELLS:,} cells"
            )
        problem = problem_of(mdp, self.gamma, 1, 1)
        q = np.full(shape, illegal)
        q[:, mdp.terminal] = 0
        states = d.pair_states()
        gain = 0 if self.gain is None else np.broadcast_to(self.gain, mdp.n_states)[states]
        for table, v in zip(q, later, strict=True):
            table[states, d.action] = problem.pair_values(np.append(v, 0)) - gain
        return q[0] if self.horizon is None else q

    def _tables(self) -> dict[str, Any]:
        return {"q": self.q}

    def _to_record(self) -> dict[str, Any]:
        names = [f.name for f in fields(self) if not f.name.startswith("_")]
        return {name: getattr(self, name) for name in names} | self._tables()

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        (states, actions, _), horizon = saved_names(record), record["horizon"]
        for name, kinds in _SAVED_KINDS.items():
            if name in record and type(record[name]) not in kinds:
                raise ValueError(f"{name} is a {type(record[name]).__name__}")
        _checks.real("gamma", record["gamma"], 0, 1)
        if isinstance(record["gain"], np.ndarray):
            saved_array("gain", record["gain"], np.float64, (len(states),))
        shape = (len(states),) if horizon is None else (horizon, len(states))
        saved_array(
            "v", record["v"], np.float64, shape if horizon is None else (horizon + 1, len(states))
        )
        policy = saved_array("policy", record["policy"], np.int64, shape)
        if not NO_ACTION <= policy.min() <= policy.max() < len(actions):
            raise ValueError("the policy takes an action that does not exist")
        given = {f.name: None if f.name.startswith("_") else record[f.name] for f in fields(cls)}
        result = cls(**given)  # type: ignore[arg-type]
        for name, dtype in ("q", np.float64), ("optimal_actions", np.bool_):
            if hasattr(cls, name):
                vars(result)[name] = frozen(
                    saved_array(name, record[name], dtype, (*shape, len(actions)))
                )
        return result

    def _summary(self) -> str:
        if isinstance(self.gain, np.ndarray):
            answer = f"gain {self.gain.min():.6g} to {self.gain.max():.6g}"
        elif self.gain is not None:
            answer = f"gain {self.gain:.6g}"
        else:
            horizon = "" if self.horizon is None else f", horizon {self.horizon:,}"
            answer = f"gamma {self.gamma:.12g}{horizon}, start value {self.start_value:.6g}"
        return f"{len(self.states):,} states, {answer} ± {self.error_bound:.1g}"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(_Planned):
    """The value of a policy.

    Attributes:
        v: The value of each state. With a horizon H it is (H + 1, S), and row 0 is the first step.
            Under the average criterion it is relative: only its differences mean anything.
        policy: The index of the policy's likeliest action in each state; -1 if terminal.
        start_value: The expected value of the model's start; the gain, for an average.
        gain: The reward per step, or None if an average was not asked for.
        error_bound: No entry of ``v`` is further than this from the truth; for an average, no
            state's gain is.
    """

    def __repr__(self) -> str:
        return f"<Evaluation: {self._summary()}>"


@dataclass(frozen=True, eq=False, repr=False)
class Solution(_Planned):
    """Optimal values and an optimal policy.

    Attributes:
        v: The value of each state. With a horizon H it is (H + 1, S), and row 0 is the first step.
            Under the average criterion it is relative: only its differences mean anything.
        policy: The index of each state's action, or -1 if terminal; (H, S) with a horizon.
        start_value: The expected value of the model's start; the gain, for an average.
        gain: The reward per step, or None if an average was not asked for.
        error_bound: No entry of ``v`` is further than this from the truth; for an average, no
            state's gain is.
        iterations: The sweeps, or the improvements of the policy, that were made.
        method: The method that gave the last of them.
    """

    minimize: bool
    iterations: int
    method: str
    _tie: float

    @cached_property
    def q(self) -> Floats:
        """The value of each action in each state, (S, A); with a horizon, (steps, S, A)."""
        return frozen(self._action_values(np.inf if self.minimize else -np.inf))

    @cached_property
    def optimal_actions(self) -> Flags:
        """A mask shaped like ``q`` of the actions that are best to within the error bound.

        Without a discount, staying put for ever ties with the best action and earns nothing, so
        it counts only where nothing can be earned.
        """
        assert self._mdp is not None
        mdp, d = self._mdp, self._mdp.dynamics
        q = -self.q if self.minimize else self.q
        best = q.max(axis=-1, keepdims=True)
        margin = 2 * self.error_bound + self._tie
        mask: Flags = (q >= best - margin - 4 * np.spacing(np.abs(best))) & mdp.legal
        if self.gamma == 1 and self.horizon is None and self.gain is None:
            states = d.pair_states()
            moves = (d.next_state != states[d.outcome_pairs()]) | d.terminated
            is_idle = ~np.logical_or.reduceat(moves, d.first_outcome[:-1])
            is_idle &= np.abs(self.v[states]) > margin
            mask[states[is_idle], d.action[is_idle]] = False
        return frozen(mask)

    def best_actions(self, state: Label, step: int = 0) -> list[Any]:
        """The labels of all of a state's optimal actions."""
        step = _checks.integer("step", step, 0, (self.horizon or 1) - 1)
        mask = self.optimal_actions if self.horizon is None else self.optimal_actions[step]
        return [self.actions[a] for a in np.flatnonzero(mask[self.states.locate("state", state)])]

    def _tables(self) -> dict[str, Any]:
        return {"q": self.q, "optimal_actions": self.optimal_actions}

    def __repr__(self) -> str:
        return f"<Solution: {self._summary()}, {self.iterations:,} iterations of {self.method}>"


def actions_of(mdp: MDP, choice: Integers) -> Integers:
    """The action indices of the kernels' choice of pairs, without the sink."""
    pairs = choice[:-1]
    policy = mdp.dynamics.action[pairs].astype(np.int64)
    policy[pairs == NO_PAIR] = NO_ACTION
    return policy


def value_at_start(mdp: MDP, v: Floats, gain: float | Floats | None) -> float:
    """The mean over the start of the first step's values, or of the gain if there is one."""
    if isinstance(gain, float):
        return gain
    first = (v if v.ndim == 1 else v[0]) if gain is None else gain
    starts = mdp.start > 0  # a state that is no start may have an infinite value
    with np.errstate(invalid="ignore"):
        return float((mdp.start[starts] * first[starts]).sum())
