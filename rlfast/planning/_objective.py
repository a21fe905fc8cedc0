"""What a call asks to be counted, and the steps that ``solve`` and ``evaluate`` share."""

import math
from typing import NamedTuple

import numpy as np

from rlfast import _checks
from rlfast._progress import Progress
from rlfast._types import Floats
from rlfast.mdp import MDP, Log
from rlfast.mdp.model import MAX_TABLE_CELLS
from rlfast.planning._converge import Answer, Effort
from rlfast.planning._linear import ChainSolver
from rlfast.planning._problem import given_values, require_model
from rlfast.planning.errors import ConvergenceError, UnboundedError

MAX_ITERATIONS = 1_000_000


class Objective(NamedTuple):
    """A checked choice among the discounted total, a finite horizon and the average."""

    gamma: float
    horizon: int | None = None
    average: bool = False
    minimize: bool = False

    @property
    def sign(self) -> float:
        """What turns the model's rewards into ones to maximise, and values back."""
        return -1.0 if self.minimize else 1.0


def model_to_plan(problem: MDP | Log, gamma: float | None, average: bool, minimize: bool) -> MDP:
    """The model itself, or the one that a log gives for this objective."""
    if not isinstance(problem, Log):
        return problem
    if _checks.flag("average", average):
        problem._require_known_futures()
    return problem.to_mdp(gamma=gamma, minimize=minimize)


def objective_of(
    mdp: MDP, gamma: object, horizon: object, average: object, minimize: object
) -> Objective:
    """Check the arguments that say what to count."""
    require_model(mdp)
    average, minimize = _checks.flag("average", average), _checks.flag("minimize", minimize)
    if gamma is None and horizon is None and not average:
        raise TypeError(
            "say what to count: pass gamma= (1 for the plain total), horizon= or average=True"
        )
    discount = 1.0 if gamma is None else _checks.real("gamma", gamma, 0, 1)
    if average and (discount < 1 or horizon is not None):
        raise ValueError(
            "average=True counts every step alike and for ever; drop gamma= and horizon="
        )
    steps = None if horizon is None else checked_steps(mdp, "horizon", horizon, 1)
    return Objective(discount, steps, average, minimize)


def checked_steps(mdp: MDP, name: str, value: object, least: int) -> int:
    """A number of steps or sweeps for each of which all values are kept."""
    steps = _checks.integer(name, value, least)
    if steps * (mdp.n_states + 1) > MAX_TABLE_CELLS:
        raise ValueError(
            f"{name}={steps:,} on {mdp.n_states:,} states is past the limit of "
            f"{MAX_TABLE_CELLS:,} values"
        )
    return steps


def final_values(mdp: MDP, objective: Objective, final: object) -> Floats:
    """What each state is worth when the horizon is reached, in the kernels' terms."""
    if final is None:
        return np.zeros(mdp.n_states + 1)
    if objective.horizon is None:
        raise ValueError("final= gives the values at the horizon, so it needs horizon=")
    return objective.sign * given_values(mdp, "final", final)


def effort_of(method: str, tol: object, max_iterations: object, progress: bool | None) -> Effort:
    """Check the arguments that say how hard to work."""
    return Effort(
        method,
        _checks.real("tol", tol, 0, above=True),
        _checks.integer("max_iterations", max_iterations, 1),
        Progress(None, "iterations", show=progress),
        ChainSolver(),
    )


def deliver[Result](mdp: MDP, result: Result, answer: Answer, effort: Effort) -> Result:
    """Return the result if its error is proved within ``tol``, and else raise why it is not."""
    effort.watch.deliver(result)
    if answer.error <= effort.tol:
        return result
    if not np.isfinite(answer.v).all():
        reason = "the values overflow; scale the rewards down"
    elif answer.iterations >= effort.max_iterations and answer.method != "backward_induction":
        advice = "" if effort.method == "auto" else ' or use method="auto"'
        reason = f"it stopped at max_iterations={effort.max_iterations:,}; raise that{advice}"
    elif isinstance(answer.gain, np.ndarray):
        live = np.flatnonzero(~mdp.terminal)
        one, other = live[answer.gain[live].argmin()], live[answer.gain[live].argmax()]
        raise UnboundedError(
            f"the gain differs between state {mdp.states[one]!r} and state {mdp.states[other]!r}, "
            "so no one average is right; this error's .partial.gain has each state's own",
            result,
        )
    elif answer.error == math.inf:
        reason = "episodes can last too long for any bound to be proved; try a gamma below 1"
    else:
        size = np.abs(answer.v).max()
        reason = f"float64 cannot prove more of values as large as {size:.3g}; raise tol"
    raise ConvergenceError(
        f"the error bound is {answer.error:.3g}, above tol={effort.tol:g}: {reason}. "
        "The result so far is this error's .partial",
        result,
    )
