"""The verb ``train``."""

from typing import Any

from rlfast import _checks
from rlfast._budget import Budget
from rlfast._pairing import replaying
from rlfast.gradient.learner import Reinforce
from rlfast.learning.experiments import checked_truth, experiment_of, problem_of
from rlfast.learning.policy_run import PolicyRun
from rlfast.learning.reinforced import require_q_tables
from rlfast.learning.run import Recipe, Run, advance
from rlfast.mdp import MDP

_DEFAULT_MEASUREMENTS = 100


def train(
    problem: Any,
    learner: Any,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    sampling: str = "episodes",
    track: int | None = None,
    truth: Any = None,
    progress: bool | None = None,
) -> Run:
    """Run a learner on a problem for some ``episodes`` or some ``steps``.

    Args:
        problem: What to learn: an ``MDP``, a ``Log``, a ``CompiledEnv``, a Gymnasium environment or
            its id (stepped live), or what ``discretise`` makes of one.
        learner: How to learn, such as ``QLearning(gamma=0.99)``. ``Reinforce`` gives a
            ``PolicyRun``.
        episodes: The budget in finished episodes, truncated ones included.
        steps: The budget in steps.
        seed: One seed gives the same bits on every processor. None draws one, and records it.
        sampling: "episodes" follows each step's successor. "transitions" starts each step in a
            uniformly drawn non-terminal state, for one-step Q-learning on a model.
        track: Measure ‖Q_new − Q_old‖∞ into ``run.history`` at this interval, in the budget's unit.
        truth: Also measure the largest error against this Q or V table, or ``solve``'s result.
            NaN entries are left out. Without ``track``, there are a hundred measurements.
        progress: Whether to show a bar; by default on long work in a terminal or notebook.

    Raises:
        Interrupted: On Ctrl-C. Its ``partial`` is the run so far, which can be resumed.
        FloatingPointError: The learner diverged: its values overflowed, or ended over 1,000 times
            as large as the rewards and ``q0`` allow.
    """
    budget = Budget.of(episodes, steps)
    problem, sampling = replaying(problem_of(problem, [learner]), [learner], sampling)
    experiment = experiment_of(problem, learner, budget, sampling)
    if truth is not None:
        truth = checked_truth(truth, problem, [learner])
        track = max(budget.amount // _DEFAULT_MEASUREMENTS, 1) if track is None else track
    if track is not None and not isinstance(problem, MDP):
        require_q_tables([learner], "on a simulator, track")
    interval = None if track is None else Budget(budget.unit, _checks.integer("track", track, 1))
    recipe = Recipe(problem, learner, _checks.seed(seed), sampling, interval, truth)
    kind = PolicyRun if isinstance(learner, Reinforce) else Run
    return advance(kind, recipe, experiment, None, budget, progress)
