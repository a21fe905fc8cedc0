"""Pairs a learner with a problem for the kernels, and refuses the pairs that cannot work."""

from collections.abc import Iterable
from typing import Any

from rlfast import _checks, _core
from rlfast._budget import Budget
from rlfast._fitting import fit, table_shape
from rlfast._models import kernel_model, kernel_sampler, once_per_model
from rlfast._types import Floats
from rlfast.gradient.learner import Reinforce
from rlfast.learners import Learner, MonteCarlo, QLearning
from rlfast.learning.reinforced import reinforce_experiment, require_q_tables
from rlfast.learning.settings import kernel_settings
from rlfast.learning.simulated import on_simulator
from rlfast.mdp import MDP
from rlfast.simulators.simulation import Simulation, is_simulator, simulation_of

SAMPLINGS = ("episodes", "transitions")


def experiment_of(
    problem: Any, learner: Any, budget: Budget, sampling: str
) -> "_core.learn.Experiment":
    """The kernel's form of a learner on a problem."""
    if not isinstance(learner, Reinforce):
        require_learner(learner)
    if _checks.one_of("sampling", sampling, SAMPLINGS) == "transitions":
        _check_transitions(learner, budget)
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


def require_learner(learner: object) -> None:
    """Raise an error unless this is a tabular learner."""
    if not isinstance(learner, Learner):
        raise TypeError(f"learner must be one such as QLearning(gamma=0.99), not {learner!r:.80}")


def checked_truth(truth: Any, problem: MDP, learner: Learner) -> Floats:
    """A table to measure errors against: an array of Q or V, or a result that holds one."""
    require_q_tables([learner], "truth")
    values = getattr(truth, "v" if learner.predicts else "q", truth)
    table = _checks.floats("truth", values).copy()
    shape = table_shape(problem, learner)
    if table.shape not in (shape, shape[:1]):
        raise ValueError(f"truth has shape {table.shape}; it must be {shape} or {shape[:1]}")
    return table


def require_episodes_end(mdp: MDP, why: str) -> None:
    """Raise an error if an episode could go on for ever whatever the learner does."""
    if mdp.time_limit is None and (state := _endless_state(mdp)) is not None:
        raise ValueError(
            f"{why}, but no episode can end once it is in state {mdp.states[state]!r}. Set a limit "
            "with mdp.with_time_limit(...), or mark the end states as terminal"
        )


def _on_model(
    problem: MDP, learner: Learner, budget: Budget, from_transitions: bool
) -> "_core.learn.Experiment":
    mdp, q0_table, target_policy = fit(problem, learner)
    if isinstance(learner, MonteCarlo):
        require_episodes_end(mdp, "Monte Carlo learns only from finished episodes")
    elif budget.unit == "episodes":
        require_episodes_end(mdp, "unlike steps=, episodes= needs episodes that end")
    settings = kernel_settings(
        learner,
        is_deterministic=mdp.is_deterministic,
        from_transitions=from_transitions,
        q0_table=q0_table,
        target_policy=target_policy,
    )
    sampler = kernel_sampler(mdp)
    return _core.learn.ModelExperiment(sampler, mdp.time_limit, settings, from_transitions)


def _check_transitions(learner: Learner, budget: Budget) -> None:
    if not isinstance(learner, QLearning) or learner.n != 1 or learner.lam:
        raise ValueError(f"sampling='transitions' is for one-step QLearning, not {learner!r}")
    clocks = [getattr(rate, "clock", None) for rate in (learner.alpha, learner.behaviour().rate)]
    if "episodes" in (budget.unit, *clocks):
        raise ValueError(
            "sampling transitions, as a log's replay does, has no episodes: count budget and "
            "schedules in steps="
        )


@once_per_model
def _endless_state(mdp: MDP) -> int | None:
    return _core.learn.find_endless_state(kernel_model(mdp))
