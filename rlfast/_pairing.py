"""Which learners, problems and budgets go together, for the kernels and their twins alike."""

from collections.abc import Callable, Sequence
from typing import Any

from rlfast import _checks
from rlfast._budget import Budget
from rlfast.gradient.learner import Reinforce
from rlfast.learners import Learner, MonteCarlo, QLearning
from rlfast.mdp import MDP, Log

SAMPLINGS = ("episodes", "transitions")


def replaying(problem: Any, learners: Sequence[Any], sampling: str) -> tuple[Any, str]:
    """The problem and sampling to learn from. Replaying a log is sampling its counted model."""
    _checks.one_of("sampling", sampling, SAMPLINGS)
    if not isinstance(problem, Log):
        return problem, sampling
    for learner in learners:
        if not _is_one_step_q_learning(learner):
            raise ValueError(
                f"a log is replayed by one-step QLearning; for {learner!r:.80}, pass log.to_mdp()"
            )
    return problem.to_mdp(gamma=max(learner.gamma for learner in learners)), "transitions"


def require_learner(learner: object) -> None:
    """Raise an error unless this is a learner of any kind."""
    if not isinstance(learner, Learner | Reinforce):
        raise TypeError(f"learner must be one such as QLearning(gamma=0.99), not {learner!r:.80}")


def require_transitions_suit(learner: Any, budget: Budget) -> None:
    """Raise an error unless the learner and the budget can do without episodes."""
    if not _is_one_step_q_learning(learner):
        raise ValueError(f"sampling='transitions' is for one-step QLearning, not {learner!r}")
    clocks = [getattr(rate, "clock", None) for rate in (learner.alpha, learner.behaviour().rate)]
    if "episodes" in (budget.unit, *clocks):
        raise ValueError(
            "sampling transitions, as a log's replay does, has no episodes: count budget and "
            "schedules in steps="
        )


def require_episodes_end(
    mdp: MDP, learner: Learner, budget: Budget, find_endless_state: Callable[[MDP], int | None]
) -> None:
    """Raise an error if episodes must end, and one could go on whatever the learner does."""
    if isinstance(learner, MonteCarlo):
        why = "Monte Carlo learns only from finished episodes"
    elif budget.unit == "episodes":
        why = "unlike steps=, episodes= needs episodes that end"
    else:
        return
    if mdp.time_limit is None and (state := find_endless_state(mdp)) is not None:
        raise ValueError(
            f"{why}, but no episode can end once it is in state {mdp.states[state]!r}. Set a limit "
            "with mdp.with_time_limit(...), or mark the end states as terminal"
        )


def _is_one_step_q_learning(learner: object) -> bool:
    return isinstance(learner, QLearning) and learner.n == 1 and not learner.lam
