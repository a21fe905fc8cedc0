"""A tabular learner in the form that the kernels take."""

from functools import lru_cache

from rlfast import _core
from rlfast._types import Floats
from rlfast.exploration import CountBonus, EpsilonGreedy, Softmax
from rlfast.learners import (
    DoubleQLearning,
    DynaQ,
    ExpectedSarsa,
    Learner,
    MonteCarlo,
    QLearning,
    Uniform,
)
from rlfast.schedules import PerVisit, Rate

_EXPLORATIONS = {EpsilonGreedy: "epsilon_greedy", Softmax: "softmax", CountBonus: "count_bonus"}


def kernel_settings(
    learner: Learner,
    *,
    is_deterministic: bool = False,
    from_transitions: bool = False,
    q0_table: Floats | None = None,
    target_policy: Floats | None = None,
) -> _core.learn.Settings:
    """The tables are the learner's ``q0`` and ``target``, fitted to the problem by the caller."""
    if q0_table is not None:
        low = high = 0.0
    elif isinstance(learner.q0, Uniform):
        low, high = learner.q0.low, learner.q0.high
    else:
        low = high = learner.q0
    behaviour = learner.behaviour(
        is_deterministic=is_deterministic, from_transitions=from_transitions
    )
    lam = getattr(learner, "lam", None)
    return _core.learn.Settings(
        _method(learner),
        learner.gamma,
        kernel_schedule(
            learner.step_size(is_deterministic=is_deterministic, from_transitions=from_transitions)
        ),
        _EXPLORATIONS[type(behaviour)],
        kernel_schedule(behaviour.rate),
        q0_table,
        low,
        high,
        getattr(learner, "n", 1),
        getattr(learner, "trace", "") if lam else "none",
        lam or 0.0,
        target_policy,
        getattr(learner, "planning_steps", 0),
        getattr(learner, "threshold", 0.0),
    )


def kernel_schedule(rate: Rate) -> _core.learn.Schedule:
    """A number or a schedule."""
    if isinstance(rate, float | int):
        return _core.learn.Schedule("none", rate)
    if isinstance(rate, PerVisit):
        powers = None if (rate.omega, rate.delay) == (1, 0) else _powers(rate.omega, rate.delay)
        return _core.learn.Schedule("visits", rate.start, powers=powers)
    return _core.learn.Schedule(rate.clock, rate.start, rate.end, *rate.tick())


@lru_cache(maxsize=64)
def _powers(omega: float, delay: float) -> _core.learn.PowerTable:
    return _core.learn.PowerTable(omega, delay)


def _method(learner: Learner) -> str:
    match learner:
        case QLearning():
            return "q_learning"
        case ExpectedSarsa():
            return "expected_sarsa"
        case DoubleQLearning():
            return "double_q"
        case MonteCarlo():
            return "first_visit" if learner.first_visit else "every_visit"
        case DynaQ():
            return "prioritized_sweeping" if learner.prioritized else "dyna_q"
    # TD is SARSA on the chain that its policy makes of the problem.
    return "sarsa" if getattr(learner, "target", None) is None else "off_policy_sarsa"
