"""``solve``."""

from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Floats, Integers
from rlfast.mdp import MDP, Log
from rlfast.planning._automatic import METHODS
from rlfast.planning._average import Average
from rlfast.planning._converge import Answer, converge
from rlfast.planning._episodic import solve_total
from rlfast.planning._objective import (
    MAX_ITERATIONS,
    Objective,
    deliver,
    effort_of,
    final_values,
    model_to_plan,
    objective_of,
)
from rlfast.planning._problem import given_values, problem_of
from rlfast.planning.errors import EndlessLoop
from rlfast.planning.results import Evaluation, Solution, actions_of, value_at_start


def solve(
    mdp: MDP | Log,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    average: bool = False,
    minimize: bool = False,
    tol: float = 1e-6,
    method: str = "auto",
    v0: Any = None,
    final: Any = None,
    max_iterations: int = MAX_ITERATIONS,
    threads: int | None = None,
    progress: bool | None = None,
) -> Solution:
    """The optimal values, v(s) = max over a of r(s, a) + γ Σ p(s′ | s, a) v(s′), and a policy.

    The values are proved to be within ``tol`` of the truth, rounding included. The model's
    ``time_limit`` plays no part: pass it as ``horizon`` to count it.

    Args:
        mdp: The model, or a log, which stands for its ``to_mdp``.
        gamma: The discount, from 0 to 1. With a horizon it is 1 by default.
        horizon: Count only this many steps, and give a policy for each.
        average: Optimise the long-run reward per step.
        minimize: Treat the rewards as costs.
        tol: The largest error allowed in any value, or in the gain.
        method: "auto", "value_iteration", "gauss_seidel", "policy_iteration" or
            "modified_policy_iteration". A horizon is always solved by backward induction.
        v0: Values to start from, or an earlier result. They change the time, not the answer.
        final: What each state is worth when the horizon is reached; 0 by default. It is a number,
            an array, or a mapping, pandas Series or function from a state's label.
        max_iterations: Give up with an error after this many.
        threads: By default, every core. The result does not depend on it.
        progress: Whether to show a bar; by default only on long work in a terminal or notebook.

    Raises:
        UnboundedError: A total has no finite limit, or the gain differs between states.
        ConvergenceError: ``tol`` could not be reached.
    """
    mdp = model_to_plan(mdp, gamma, average, minimize)
    objective = objective_of(mdp, gamma, horizon, average, minimize)
    effort = effort_of(_checks.one_of("method", method, METHODS), tol, max_iterations, progress)
    if average and method == "gauss_seidel":
        raise ValueError('average=True has no Gauss-Seidel form; use method="auto"')
    if horizon is not None and v0 is not None:
        raise ValueError("a horizon needs no v0; for the values at its end, pass final=")
    last = final_values(mdp, objective, final)
    if isinstance(v0, Solution | Evaluation):
        v0 = v0.at(0).v
    start = None if v0 is None else objective.sign * given_values(mdp, "v0", v0)
    problem = problem_of(mdp, objective.gamma, objective.sign, _checks.threads(threads))

    with effort.watch:
        if (steps := objective.horizon) is not None:
            v, policy, error = problem.induct(
                last, steps, effort.tol, objective.sign, mdp.dynamics.action
            )
            tie = effort.tol / (steps + 1)
            answer = Answer(v, policy, error, tie, iterations=steps, method="backward_induction")
        else:
            try:
                if objective.average:
                    answer = converge(Average, problem, start, effort)
                else:
                    answer = solve_total(problem, start, effort)
            except EndlessLoop as loop:
                raise loop.labelled(mdp) from None
            v = objective.sign * answer.v[:-1] + 0.0  # without negative zeros
            policy = actions_of(mdp, answer.choice)
    return deliver(mdp, _solution(mdp, objective, v, policy, answer), answer, effort)


def _solution(
    mdp: MDP, objective: Objective, v: Floats, policy: Integers, answer: Answer
) -> Solution:
    gain = answer.gain
    if gain is not None:
        gain = objective.sign * (gain[:-1] if isinstance(gain, np.ndarray) else gain) + 0.0
    return Solution(
        states=mdp.states,
        actions=mdp.actions,
        grid=mdp.grid,
        v=v,
        policy=policy,
        start_value=value_at_start(mdp, v, gain),
        gain=gain,
        error_bound=float(answer.error),
        gamma=objective.gamma,
        horizon=objective.horizon,
        minimize=objective.minimize,
        iterations=answer.iterations,
        method=answer.method,
        _mdp=mdp,
        _tie=answer.tie,
    )
