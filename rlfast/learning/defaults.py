"""A learner's rates as a file holds them, so that a new default never changes a saved run."""

from dataclasses import replace
from typing import Any

from rlfast.learners import Learner
from rlfast.mdp import MDP


def rates_in_use(problem: Any, learner: Any, sampling: str) -> dict[str, Any]:
    """The learner's ``alpha`` and ``exploration`` on this problem, with defaults worked out."""
    if not isinstance(learner, Learner):
        return {}
    setting = {
        "is_deterministic": isinstance(problem, MDP) and problem.is_deterministic,
        "from_transitions": sampling == "transitions",
    }
    return {"alpha": learner.step_size(**setting), "exploration": learner.behaviour(**setting)}


def with_rates(problem: Any, learner: Any, sampling: str, saved: dict[str, Any] | None) -> Any:
    """The learner, with each saved rate spelt out where its default is now another."""
    present = rates_in_use(problem, learner, sampling)
    changed = {name: rate for name, rate in (saved or {}).items() if rate != present[name]}
    return replace(learner, **changed) if changed else learner
