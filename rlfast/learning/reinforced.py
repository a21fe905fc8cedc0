"""Pairs ``Reinforce`` with a problem for the kernels."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rlfast import _core
from rlfast._models import kernel_sampler, once_per_model
from rlfast.gradient.horizon import episode_limit
from rlfast.gradient.learner import Reinforce
from rlfast.gradient.senses import design_of
from rlfast.learning.settings import kernel_schedule
from rlfast.mdp import MDP
from rlfast.simulators.simulation import Simulation

_LEAST_REWARD = 1e-120  # adaptive steps square the gradient, which must not underflow


def reinforce_experiment(problem: MDP | Simulation, learner: Reinforce) -> _core.gradient.Reinforce:
    """The kernel's form of the learner on a problem."""
    design = design_of(problem, learner)
    if isinstance(problem, MDP) and 0 < (largest := _largest_reward(problem)) < _LEAST_REWARD:
        raise ValueError(
            f"the largest reward is {largest:.3g} in size, and Reinforce learns nothing from "
            f"rewards below {_LEAST_REWARD:g}: scale them up"
        )
    task, time_limit = _task_of(problem, sees_features=design.n_features > 0)
    limit = episode_limit(time_limit, learner.gamma)
    return _core.gradient.Reinforce(task, design, kernel_schedule(learner.alpha), limit)


def require_q_tables(learners: Iterable[Any], option: str) -> None:
    """Raise an error if an option that needs a table of values comes with ``Reinforce``."""
    if any(isinstance(learner, Reinforce) for learner in learners):
        raise ValueError(f"{option} needs a table of Q, and Reinforce learns a policy instead")


@once_per_model
def _largest_reward(mdp: MDP) -> float:
    parts = mdp.dynamics.reward, mdp.dynamics.reward_std
    return max(float(np.abs(part).max(initial=0)) for part in parts)


def _task_of(problem: Any, *, sees_features: bool) -> tuple[_core.gradient.Problem, int | None]:
    make = _core.gradient.Problem
    if isinstance(problem, MDP):
        features: Any = problem.features if sees_features else np.empty(0)
        return make.of_model(kernel_sampler(problem), features), problem.time_limit
    problem.require_env()
    env, partition = problem.env, problem._partition.kernel
    if problem.is_live:
        task = make.of_live(problem._borrow, tuple(problem.actions), partition, sees_features)
        with problem._borrow() as live:
            return task, getattr(live.spec, "max_episode_steps", None)
    bins = partition if env.n_features and not sees_features else None
    return make.of_simulator(env._kernel, bins), env.time_limit
