"""The verb ``imitate``."""

from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._progress import Progress
from rlfast._types import Integers
from rlfast.gradient.epochs import DEFAULT_BATCH, checked_epochs
from rlfast.gradient.learner import Reinforce
from rlfast.gradient.senses import count_features, feature_rows
from rlfast.learning.experiments import problem_of, require_problem
from rlfast.learning.policy_run import PolicyRun
from rlfast.learning.reinforced import reinforce_experiment
from rlfast.learning.run import Recipe
from rlfast.mdp import MDP
from rlfast.mdp.encoding import encode


def imitate(
    problem: Any,
    learner: Reinforce,
    observations: Any,
    actions: Any,
    *,
    legal: Any = None,
    epochs: int | None = None,
    batch: int = DEFAULT_BATCH,
    seed: int | None = None,
    progress: bool | None = None,
) -> PolicyRun:
    """Fit a learner's policy to an expert's pairs, by w += α ∇ log π(a*|s).

    The result is a run of no steps: ``resume`` goes on from it by REINFORCE.

    Args:
        problem: As in ``train``. It is not stepped.
        learner: The policy and its step size.
        observations: What the expert saw: a model's state labels, or a simulator's observations.
        actions: The labels of the actions that it took.
        legal: An (N, A) mask, for a simulator that rules out some actions.
        epochs: The shuffled passes over the pairs. By default 10, or enough for 2,000 updates.
        batch: The pairs whose gradients add up to one update.
        seed: Sets the shuffling, a network's first weights, and the episodes that follow.
        progress: As in ``train``.

    Raises:
        FloatingPointError: The policy diverged.
    """
    if not isinstance(learner, Reinforce):
        raise TypeError(f"learner must be a Reinforce, not {learner!r:.80}")
    problem = require_problem(problem_of(problem, [learner]))
    experiment = reinforce_experiment(problem, learner)
    n_pairs = len(actions) if isinstance(actions, Sized) else 0
    if not n_pairs or not isinstance(observations, Sized) or len(observations) != n_pairs:
        raise ValueError("observations and actions must be sequences of one length, above 0")
    taken = _indices("action", actions, lambda label: problem.actions.locate("action", label))
    states, features = _seen(problem, learner, observations)
    mask = _legal(problem, legal, states, taken)
    batch = _checks.integer("batch", batch, 1)
    epochs = checked_epochs(epochs, n_pairs, batch)
    recipe = Recipe(problem, learner, _checks.seed(seed), "episodes", None, None)

    with Progress(epochs * n_pairs, "pairs", show=progress) as watch:
        snapshot, has_diverged = experiment.imitate(
            recipe.seed, states, features, taken.view(np.int64), mask, epochs, batch, watch
        )
    if has_diverged:
        raise FloatingPointError(f"{learner!r} diverged: try a smaller alpha")
    no_episodes: tuple[Any, Integers] = np.empty(0), np.empty(0, np.int64)
    return watch.deliver(PolicyRun(0, *no_episodes, recipe, np.empty((0, 4)), snapshot))


def _indices(name: str, column: Any, locate: Callable[[Any], int]) -> Any:
    labels, (places,) = encode(name, column)
    return np.array(list(map(locate, labels)), np.uint64)[places]


def _seen(problem: Any, learner: Reinforce, observations: Any) -> tuple[Any, Any]:
    """The states or keys, and the features. One of the two is empty."""
    if isinstance(problem, MDP):
        return _indices("state", observations, lambda s: problem.states.locate("state", s)), ()
    if n_features := count_features(problem, learner):
        return np.empty(0, np.uint64), feature_rows(problem, observations, n_features)
    return np.fromiter(map(problem._partition.key, observations), np.uint64), ()


def _legal(problem: Any, legal: Any, states: Any, taken: Any) -> Any:
    """The mask for the kernel, which is empty where it knows the legal actions itself."""
    mask: Any
    if isinstance(problem, MDP):
        if legal is not None:
            raise ValueError("legal is for simulators; a model knows its legal actions")
        mask, is_allowed = np.empty(0, bool), problem.legal[states, taken]
    elif legal is None:
        return np.empty(0, bool)
    else:
        mask, shape = _checks.flags(legal), (len(taken), problem.n_actions)
        if mask.shape != shape:
            raise ValueError(f"legal has shape {mask.shape}; it must be {shape}")
        is_allowed = mask[np.arange(len(taken)), taken]
    for pair in np.flatnonzero(~is_allowed)[:1]:
        raise ValueError(
            f"the action {problem.actions[taken[pair]]!r} of pair {pair:,} is not legal"
        )
    return mask
