"""``simulate``: episodes of a fixed policy on a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._extras import import_extra
from rlfast._types import Flags, Floats, Integers
from rlfast.mdp import MDP
from rlfast.mdp.model import MAX_TABLE_CELLS
from rlfast.planning._methods import never_ends
from rlfast.planning._problem import kernel_policy, require_model, steps_of


@dataclass(frozen=True, eq=False, repr=False)
class Episodes:
    """Simulated episodes.

    Attributes:
        returns: The discounted sum of each episode's rewards.
        lengths: Its number of steps.
        terminated: Whether it ended by itself, and not at the time limit.
        seed: The seed that gives these episodes again.
    """

    returns: Floats
    lengths: Integers
    terminated: Flags
    seed: int
    _mdp: MDP
    _outcomes: Integers  # of every step, if they were recorded
    _rewards: Floats

    def transitions(self) -> dict[str, Any]:
        """Columns with a row per step, in the model's labels. It needs ``record=True``."""
        if not len(self._outcomes):
            raise ValueError("the steps were not kept; call simulate with record=True")
        mdp, d = self._mdp, self._mdp.dynamics
        pairs = np.searchsorted(d.first_outcome, self._outcomes, side="right") - 1
        states = np.searchsorted(d.first_pair, pairs, side="right") - 1
        return {
            "episode": np.repeat(np.arange(len(self.lengths)), self.lengths),
            "state": _labelled(mdp.states, states),
            "action": _labelled(mdp.actions, d.action[pairs]),
            "reward": self._rewards,
            "next_state": _labelled(mdp.states, d.next_state[self._outcomes]),
            "terminated": d.terminated[self._outcomes],
        }

    def to_frame(self) -> Any:
        """The transitions as a pandas data frame."""
        return import_extra("pandas", "frames").DataFrame(self.transitions())

    def __repr__(self) -> str:
        return (
            f"<Episodes: {len(self.returns):,}, mean return {self.returns.mean():.6g}, "
            f"mean length {self.lengths.mean():.4g}>"
        )


def simulate(
    mdp: MDP,
    policy: Any,
    *,
    episodes: int,
    gamma: float = 1,
    time_limit: int | None = None,
    record: bool = False,
    seed: int | None = None,
    threads: int | None = None,
) -> Episodes:
    """Follow a policy for some episodes.

    Args:
        mdp: The model.
        policy: In any form that ``evaluate`` takes. One for each of H steps, such as
            ``solve`` gives for a horizon, cuts episodes after H steps at the latest.
        episodes: How many, at most 2³⁰.
        gamma: The discount in ``returns``.
        time_limit: Cut episodes after this many steps; by default, at the model's own limit.
        record: Keep every step, for ``transitions()`` and ``to_frame()``.
        seed: By default one is drawn, and recorded.
        threads: By default, every core. The result does not depend on it.
    """
    require_model(mdp)
    episodes = _checks.integer("episodes", episodes, 1, MAX_TABLE_CELLS)
    gamma, record = _checks.real("gamma", gamma, 0, 1), _checks.flag("record", record)
    limit = mdp.time_limit if time_limit is None else _checks.integer("time_limit", time_limit, 1)
    seed, workers = _checks.seed(seed), _checks.threads(threads)
    steps = steps_of(mdp, policy, limit)
    if steps is not None:
        limit = min(steps, limit or steps)
    player = kernel_policy(mdp, [policy] if steps is None else policy[:limit])
    if limit is None:
        is_endless = never_ends(player.chain(1, workers))[:-1]
        for state in np.flatnonzero(is_endless & (mdp.start > 0))[:1]:
            raise ValueError(
                f"from state {mdp.states[state]!r} the policy may never end the episode; "
                "pass time_limit="
            )
    returns, lengths, terminated, outcomes, rewards = player.simulate(
        gamma, episodes, limit or _checks.MAX_COUNT, seed, record, workers
    )
    return Episodes(returns, lengths, terminated.astype(bool), seed, mdp, outcomes, rewards)


def _labelled(labels: Any, indices: Any) -> Any:
    if isinstance(labels.values, tuple):
        return np.fromiter(labels, object, len(labels))[indices]
    return np.asarray(labels.values)[indices]
