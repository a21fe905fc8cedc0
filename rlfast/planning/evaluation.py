"""``evaluate``."""

import math
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Floats, Integers
from rlfast._values import NO_ACTION
from rlfast.mdp import MDP, Log
from rlfast.mdp.policies import pair_probabilities
from rlfast.planning._automatic import mixes_fast
from rlfast.planning._average import Average
from rlfast.planning._converge import Answer, Effort, converge
from rlfast.planning._episodic import solve_total
from rlfast.planning._methods import signed_totals
from rlfast.planning._objective import (
    MAX_ITERATIONS,
    deliver,
    effort_of,
    final_values,
    model_to_plan,
    objective_of,
)
from rlfast.planning._problem import Problem, chain_of, steps_of, without
from rlfast.planning.errors import EndlessLoop
from rlfast.planning.results import Evaluation, value_at_start

_NO_CHOICE = np.empty(0, np.int64)


def evaluate(
    mdp: MDP | Log,
    policy: Any,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    average: bool = False,
    tol: float = 1e-6,
    final: Any = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Evaluation:
    """The values of a policy, v(s) = Σ π(a | s) [r(s, a) + γ Σ p(s′ | s, a) v(s′)].

    At ``gamma=1`` a policy may loop for ever in states that no episode reaches. Their values are
    then infinite, or NaN if the rewards have no limit.

    Args:
        mdp: The model, or a log, which stands for its ``to_mdp``.
        policy: An action index per state, an (S, A) array of probabilities, a mapping or function
            from a state's label to an action's label or to ``{action: probability}``, or
            ``"uniform"``. With a horizon H, also integers of shape (H, S), or (H, S, A)
            probabilities.
        gamma: The discount, from 0 to 1. With a horizon it is 1 by default.
        horizon: Count only this many steps.
        average: Find the long-run reward per step.
        tol: The largest error allowed in any value, or in the gain.
        final: What each state is worth when the horizon is reached; 0 by default. It is a number,
            an array, or a mapping, pandas Series or function from a state's label.
        threads: By default, every core. The result does not depend on it.
        progress: Whether to show a bar; by default only on long work in a terminal or notebook.

    Raises:
        UnboundedError: The total from a start has no finite limit, or the gain differs by state.
        ConvergenceError: ``tol`` could not be reached.
    """
    mdp = model_to_plan(mdp, gamma, average, False)
    objective = objective_of(mdp, gamma, horizon, average, False)
    effort = effort_of("auto", tol, MAX_ITERATIONS, progress)
    last, workers = final_values(mdp, objective, final), _checks.threads(threads)
    steps, endless = objective.horizon, None

    if steps is not None and steps_of(mdp, policy, steps) == steps:
        policies = [_plain(mdp, each) for each in policy]
        answer = _induct_in_turn(mdp, policies, objective.gamma, last, effort.tol, workers)
        actions = np.array([_likeliest(mdp, each) for each in policies])
    else:
        policy = _plain(mdp, policy)
        chain = chain_of(mdp, policy, objective.gamma, workers)
        actions = _likeliest(mdp, policy)
        with effort.watch:
            if steps is not None:
                answer = Answer(*chain.induct(last, steps, effort.tol))
                actions = np.broadcast_to(actions, (steps, mdp.n_states))
            elif objective.average:
                answer = converge(Average, chain, None, effort)
            else:
                answer, endless = _total(chain, effort)

    v = (answer.v if endless is None else answer.v + endless)[..., : mdp.n_states]
    gain = answer.gain[:-1] if isinstance(answer.gain, np.ndarray) else answer.gain
    start_value = value_at_start(mdp, v, gain)
    result = Evaluation(
        states=mdp.states,
        actions=mdp.actions,
        grid=mdp.grid,
        v=v,
        policy=actions,
        start_value=start_value,
        gain=gain,
        error_bound=float(answer.error),
        gamma=objective.gamma,
        horizon=steps,
        _mdp=mdp,
    )
    if endless is not None and not math.isfinite(start_value):
        for state in np.flatnonzero((endless[:-1] != 0) & (mdp.start > 0))[:1]:
            kind = "has no limit" if math.isnan(v[state]) else "is unbounded"
            reason = f"{kind}: the policy may never end the episode"
            raise EndlessLoop(state, reason).labelled(mdp, result)
    return deliver(mdp, result, answer, effort)


def _total(chain: Problem, effort: Effort) -> tuple[Answer, Floats | None]:
    """The finite part of a chain's values, and what endless loops add if it has any."""
    endless = None
    if chain.gamma == 1:
        totals, closed_class = chain.endless_totals()
        if closed_class.max() >= 0:
            endless = signed_totals(chain, totals)
            chain = without(chain, (closed_class >= 0) | (totals != 0))
    v = None
    if not mixes_fast(chain) and (found := effort.linear.eliminate(chain)):
        v, time = found
        error = chain.bracket(v, time, math.inf, 0)[0] * float(time.max())
        if error <= effort.tol or not np.isfinite(v).all():
            return Answer(v, _NO_CHOICE, error), endless
        effort = effort._replace(method="policy_iteration")
    return solve_total(chain, v, effort), endless


def _induct_in_turn(
    mdp: MDP, policies: list[Any], gamma: float, last: Floats, tol: float, threads: int
) -> Answer:
    horizon = len(policies)
    v, error, worst = np.empty((horizon + 1, mdp.n_states)), 0.0, 0.0
    v[horizon] = last[:-1]
    for step in reversed(range(horizon)):
        chain = chain_of(mdp, policies[step], gamma, threads)
        rows, _, own_error = chain.induct(np.append(v[step + 1], 0), 1, tol / horizon)
        v[step], error = rows[0], gamma * error + own_error
        worst = max(worst, error)
    return Answer(v, _NO_CHOICE, worst)


def _plain(mdp: MDP, policy: Any) -> Any:
    """The policy as action indices or as a table, so that a function is asked only once."""
    if isinstance(policy, str | np.ndarray) and np.ndim(policy) < 2:
        return policy
    table = np.zeros(mdp.table_shape())
    table[mdp.dynamics.pair_states(), mdp.dynamics.action] = pair_probabilities(mdp, policy)
    return table


def _likeliest(mdp: MDP, policy: Any) -> Integers:
    if isinstance(policy, str):
        policy = mdp.dynamics.action.take(mdp.dynamics.first_pair[:-1], mode="clip")
    elif policy.ndim == 2:
        policy = policy.argmax(axis=1)
    return np.where(mdp.terminal, np.int64(NO_ACTION), policy).astype(np.int64, copy=False)
