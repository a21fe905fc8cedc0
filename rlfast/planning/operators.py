"""The Bellman operator, once or a fixed number of times: planning with nothing hidden."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Floats, Integers
from rlfast.mdp import MDP
from rlfast.planning._objective import Objective, checked_steps, objective_of
from rlfast.planning._problem import Problem, back_up, chain_of, given_values, problem_of
from rlfast.planning.results import Stage, actions_of


@dataclass(frozen=True, eq=False, repr=False)
class Iterates(Stage):
    """The values after each of some sweeps. ``v`` is the last, and ``policy`` is greedy in it.

    Attributes:
        history: (sweeps + 1, S); row 0 holds the starting values.
    """

    history: Floats

    @property
    def changes(self) -> Floats:
        """The largest change of a value in each sweep."""
        largest: Floats = np.abs(np.diff(self.history, axis=0)).max(axis=1)
        return largest

    def __repr__(self) -> str:
        return f"<Iterates: {len(self.history) - 1:,} sweeps of {len(self.states):,} states>"


def bellman(
    mdp: MDP,
    v: Any,
    *,
    gamma: float,
    policy: Any = None,
    minimize: bool = False,
    threads: int | None = None,
) -> Floats:
    """Apply the Bellman operator once: (Tv)(s) = max over a of r(s, a) + γ Σ p(s′ | s, a) v(s′).

    With ``policy``, in any form that ``evaluate`` takes, its mean replaces the maximum. With
    ``minimize``, the minimum does. Terminal states are worth 0, whatever ``v`` says.
    """
    objective = objective_of(mdp, _checks.real("gamma", gamma, 0, 1), None, False, minimize)
    problem, sign = _operator(mdp, objective, policy, _checks.threads(threads))
    return sign * back_up(problem, sign * given_values(mdp, "v", v)).v[:-1] + 0.0


def iterate(
    mdp: MDP,
    sweeps: int,
    *,
    gamma: float,
    policy: Any = None,
    v0: Any = 0,
    in_place: bool = False,
    minimize: bool = False,
    threads: int | None = None,
) -> Iterates:
    """Make exactly ``sweeps`` sweeps of value iteration, and keep every iterate.

    Args:
        mdp: The model.
        sweeps: How many.
        gamma: The discount, from 0 to 1.
        policy: Evaluate this policy instead of optimising.
        v0: The starting values: one number, or one per state.
        in_place: Update the states in index order, each from the newest values (Gauss-Seidel).
        minimize: Treat the rewards as costs.
        threads: By default, every core.
    """
    objective = objective_of(mdp, _checks.real("gamma", gamma, 0, 1), None, False, minimize)
    sweeps, workers = checked_steps(mdp, "sweeps", sweeps, 0), _checks.threads(threads)
    in_place = _checks.flag("in_place", in_place)
    problem, sign = _operator(mdp, objective, policy, workers)
    v = sign * given_values(mdp, "v0", v0)
    history = np.empty((sweeps + 1, mdp.n_states))
    for sweep, row in enumerate(history):
        if sweep:
            v = problem.sweep_in_place(v) if in_place else back_up(problem, v).v
        row[:] = sign * v[:-1] + 0.0
    history.setflags(write=False)
    greedy = _greedy(mdp, objective, sign * v, workers)
    return Iterates(mdp.states, mdp.actions, history[-1], greedy, mdp.grid, history)


def _operator(mdp: MDP, objective: Objective, policy: Any, threads: int) -> tuple[Problem, float]:
    """The problem to back up, and the sign that turns values into its terms."""
    if policy is not None:
        return chain_of(mdp, policy, objective.gamma, threads), 1
    return problem_of(mdp, objective.gamma, objective.sign, threads), objective.sign


def _greedy(mdp: MDP, objective: Objective, v: Floats, threads: int) -> Integers:
    problem, sign = _operator(mdp, objective, None, threads)
    tie = 4 * problem.rounding * np.abs(v).max()
    return actions_of(mdp, back_up(problem, sign * v, tie).choice)
