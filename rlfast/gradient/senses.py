"""What a policy sees of a problem: discrete states, or features."""

from typing import Any

import numpy as np

from rlfast import _checks, _core
from rlfast._types import Floats
from rlfast.gradient.learner import Reinforce
from rlfast.mdp import MDP
from rlfast.simulators.simulation import Simulation

MAX_WEIGHTS = 2**28


def design_of(problem: MDP | Simulation, learner: Reinforce) -> _core.gradient.Design:
    """The shape of the learner's policy on a problem."""
    n_features, hidden = count_features(problem, learner), learner.hidden_units
    inputs = n_features or (problem.n_states if isinstance(problem, MDP) else 1)
    size = hidden * (inputs + problem.n_actions) or n_features * problem.n_actions
    if size > MAX_WEIGHTS:
        raise ValueError(
            f"the policy would have {size:,} weights, past the limit of {MAX_WEIGHTS:,}"
        )
    return _core.gradient.Design(
        problem.n_actions,
        n_features,
        hidden,
        learner.gamma,
        learner.adaptive,
        learner.baseline,
        learner.standardise,
    )


def count_features(problem: MDP | Simulation, learner: Reinforce) -> int:
    """The numbers that the policy sees in an observation, or 0 if it sees a state."""
    if isinstance(problem, MDP):
        sees_states = problem.features is None or learner.policy == "tabular"
        count = 0 if sees_states else np.shape(problem.features)[1]  # type: ignore[arg-type]
    else:
        count = _count_numbers(problem, learner)
    if learner.policy == "linear" and not count:
        raise ValueError(
            "a linear policy needs features: real observations, or mdp.with_features(...)"
        )
    return count


def feature_rows(simulation: Any, observations: Any, n_features: int) -> Floats:
    """Observations as an (N, features) array."""
    if hasattr(observations, "columns"):  # to iterate over a data frame is to get its columns
        observations = np.asarray(observations)
    if not isinstance(observations, np.ndarray) or observations.dtype.hasobject:
        read = simulation._partition.kernel.numbers
        return np.array([read(one) for one in observations]).reshape(-1, n_features)
    rows = _checks.floats("observations", observations)
    if rows.size != len(rows) * n_features:
        raise ValueError(f"observations has shape {rows.shape}; each needs {n_features:,} numbers")
    for row in np.argwhere(~np.isfinite(rows))[:1, 0]:
        raise ValueError(f"observation {row:,} is not finite")
    return rows.reshape(-1, n_features)


def _count_numbers(simulation: Simulation, learner: Reinforce) -> int:
    axes = getattr(simulation._partition, "axes", ())
    if simulation.is_real:
        if learner.policy == "tabular":
            simulation.require_discrete()
        return len(axes)
    # Several whole numbers are features to a policy that is asked for by name.
    is_vector = len(axes) > 1 and all(isinstance(axis, tuple) for axis in axes)
    return len(axes) if is_vector and (learner.hidden_units or learner.policy == "linear") else 0
