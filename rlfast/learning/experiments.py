"""Pairs a learner with a problem for the kernels, and refuses the pairs that cannot work."""

from collections.abc import Iterable, Sequence
from typing import Any

from rlfast import _checks, _core
from rlfast._budget import Budget
from rlfast._fitting import fit, require_q_or_v, table_shape
from rlfast._models import kernel_model, kernel_sampler, once_per_model
from rlfast._pairing import (
    SAMPLINGS,
    require_episodes_end,
    require_learner,
    require_transitions_suit,
)
from rlfast._types import Floats
from rlfast.gradient.learner import Reinforce
from rlfast.learners import Learner
from rlfast.learning.reinforced import reinforce_experiment, require_q_tables
from rlfast.learning.settings import kernel_settings
from rlfast.learning.simulated import on_simulator
from rlfast.mdp import MDP
from rlfast.simulators.simulation import Simulation, is_simulator, simulation_of


def experiment_of(
    problem: Any, learner: Any, budget: Budget, sampling: str
) -> _core.learn.Experiment:
    """The kernel's form of a learner on a problem."""
    require_learner(learner)
    if _checks.one_of("sampling", sampling, SAMPLINGS) == "transitions":
        require_transitions_suit(learner, budget)
    require_problem(problem)
    if isinstance(learner, Reinforce):
        return reinforce_experiment(problem, learner)
    if isinstance(problem, Simulation):
        if sampling == "transitions":
            raise ValueError("sampling='transitions' needs an MDP, in which any state can be set")
        return on_simulator(problem, learner)
    return _on_model(problem, learner, budget, sampling == "transitions")


def problem_of(problem: Any, learners: Iterable[Any]) -> Any:
    """The form in which the verbs and their results hold a problem."""
    may_be_real = all(isinstance(learner, Reinforce) for learner in learners)
    return simulation_of(problem, may_be_real=may_be_real) if is_simulator(problem) else problem


def require_problem(problem: Any) -> Any:
    """Raise an error unless this is one of the forms that ``problem_of`` gives."""
    if not isinstance(problem, MDP | Simulation):
        raise TypeError(f"problem must be an MDP or a simulator, not {type(problem).__name__}")
    return problem


def with_env(problem: Any, env: Any) -> Any:
    """A result's problem, on the environment that the caller has given again, if any."""
    if env is None:
        return problem
    if not isinstance(problem, Simulation):
        raise TypeError("problem= is only for results that were learnt on a simulator")
    return problem._with_env(env)


def checked_truth(truth: Any, problem: Any, learners: Sequence[Any]) -> Floats:
    """A table to measure errors against: an array of Q or V, or a result that holds one."""
    require_q_tables(learners, "truth")
    if getattr(truth, "minimize", False):
        raise ValueError(
            "truth was solved with minimize=True, but learners maximise; negate the model's costs, "
            "and solve that"
        )
    gamma = getattr(getattr(truth, "learner", truth), "gamma", None)
    for learner in learners:
        if gamma not in (None, learner.gamma):
            raise ValueError(
                f"truth is for gamma={gamma}, but {learner!r:.200} learns other values; to compare "
                "them anyway, pass its q or v"
            )
    learner = learners[0]
    values = getattr(truth, "v" if learner.predicts else "q", truth)
    table = _checks.floats_by_position("truth", values).copy()
    require_q_or_v("truth", table, table_shape(problem, learner))
    return table


def _on_model(
    problem: MDP, learner: Learner, budget: Budget, from_transitions: bool
) -> _core.learn.Experiment:
    mdp, q0_table, target_policy = fit(problem, learner)
    require_episodes_end(mdp, learner, budget, _endless_state)
    settings = kernel_settings(
        learner,
        is_deterministic=mdp.is_deterministic,
        from_transitions=from_transitions,
        q0_table=q0_table,
        target_policy=target_policy,
    )
    sampler = kernel_sampler(mdp)
    return _core.learn.ModelExperiment(sampler, mdp.time_limit, settings, from_transitions)


@once_per_model
def _endless_state(mdp: MDP) -> int | None:
    return _core.learn.find_endless_state(kernel_model(mdp))
