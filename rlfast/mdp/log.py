"""Logs of observed steps, and the models that they give by counting."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rlfast import _checks
from rlfast._archive import Saveable, saved_array
from rlfast._extras import import_extra
from rlfast._types import Flags, Floats, Indices, Label
from rlfast.mdp.dynamics import Outcomes, frozen, pair_keys, run_starts, sort_stably
from rlfast.mdp.episodes import Steps, acted_in, by_episode, goes_on, infer_ends
from rlfast.mdp.labels import Labels
from rlfast.mdp.model import MDP

# Without a discount, a dead end is charged the worst reward for at least this many steps.
_LONG_HORIZON = 10_000

_COLUMNS = {
    "state": np.int32,
    "action": np.int32,
    "reward": np.float64,
    "next_state": np.int32,
    "terminated": bool,
    "first": bool,
}


@dataclass(frozen=True, repr=False)
class LogSummary:
    """How much a log covers.

    Attributes:
        rows: The number of steps.
        states: The number of states seen at all.
        acting_states: The number in which some action was logged.
        actions: The number of distinct actions.
        action_labels: Their labels, among which a misspelt one stands out.
        pairs: The number of distinct pairs of state and action.
        pairs_seen_once: The number of those with a single row.
        episodes: The number of unbroken runs of rows.
        ended: The number that reached an end; the others were cut off.
        dead_ends: The states never acted in where an episode was cut off.
        ends_inferred: Whether the log did not say which episodes ended.
    """

    rows: int
    states: int
    acting_states: int
    actions: int
    action_labels: Labels
    pairs: int
    pairs_seen_once: int
    episodes: int
    ended: int
    dead_ends: Labels
    ends_inferred: bool

    @property
    def cut_off(self) -> int:
        """The number of episodes that stop without an end."""
        return self.episodes - self.ended

    @property
    def coverage(self) -> float:
        """The share of the acting states' pairs that were logged."""
        return self.pairs / (self.acting_states * self.actions)

    def __repr__(self) -> str:
        how = " (inferred: the log has no terminated column)" if self.ends_inferred else ""
        dead_ends = f", whose future is unknown: {self.dead_ends}" if self.dead_ends else ""
        return (
            f"rows       {self.rows:,}\n"
            f"states     {self.states:,}, {self.acting_states:,} of them acted in\n"
            f"actions    {self.actions:,}: {self.action_labels}\n"
            f"pairs      {self.pairs:,} ({self.coverage:.0%} of those possible), "
            f"{self.pairs_seen_once:,} seen only once\n"
            f"episodes   {self.ended:,} ended and {self.cut_off:,} cut off{how}\n"
            f"dead ends  {len(self.dead_ends):,}{dead_ends}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Log(Saveable):
    """Observed steps, as read-only columns with the rows of each episode together.

    Make one with ``read_log``. A *dead end* is a state that was reached, without the episode
    ending, and never acted in: its future is unknown, and ``to_mdp`` assumes the worst.

    If the table does not say which steps ended an episode, a step into a state never acted in is
    taken for an end only on evidence: that state was reached three times or more; or the step paid
    a positive reward above that of every step that was followed up (then all steps that paid so
    are ends); or the log has no cycle, so that nothing can go on for ever.

    Attributes:
        states: The state labels in index order.
        actions: The action labels in index order.
        state: The index of each row's state.
        action: The index of its action.
        reward: What it paid.
        next_state: The index of the state that it led to.
        terminated: Whether it ended its episode.
        first: Whether it began an episode.
        ends_inferred: Whether ``terminated`` was inferred.
    """

    states: Labels
    actions: Labels
    state: Indices
    action: Indices
    reward: Floats
    next_state: Indices
    terminated: Flags
    first: Flags
    ends_inferred: bool

    def __post_init__(self) -> None:
        for name in _COLUMNS:
            object.__setattr__(self, name, frozen(getattr(self, name)))

    def __len__(self) -> int:
        return len(self.state)

    def with_terminal(self, states: Iterable[Label]) -> Log:
        """The same log, in which arriving in these states ends an episode; no end is inferred."""
        if isinstance(states, str) or not isinstance(states, Iterable):
            raise TypeError(f"terminal must be a list of states, not {states!r}")
        ends = np.isin(self.next_state, [self.states.locate("state", label) for label in states])
        if not self.ends_inferred:
            ends |= self.terminated
        first = self.first | np.roll(ends, 1)
        return replace(self, terminated=ends, first=first, ends_inferred=False)

    def summary(self) -> LogSummary:
        """What the log covers, how its episodes stop, and its dead ends."""
        visits = np.diff(run_starts(np.sort(self._pair_keys())))
        dead_ends = np.unique(self.next_state[self._meets_dead_end()])
        return LogSummary(
            rows=len(self),
            states=len(self.states),
            acting_states=int(acted_in(len(self.states), self.state).sum()),
            actions=len(self.actions),
            action_labels=self.actions,
            pairs=len(visits),
            pairs_seen_once=int((visits == 1).sum()),
            episodes=int(self.first.sum()),
            ended=int(self.terminated.sum()),
            dead_ends=Labels(tuple(self.states.take(dead_ends))),
            ends_inferred=self.ends_inferred,
        )

    def to_mdp(
        self,
        *,
        gamma: float | None = None,
        dead_end_value: float | None = None,
        minimize: bool = False,
    ) -> MDP:
        """The model in which each outcome has its logged frequency and its mean reward.

        Only logged actions are legal, and episodes start where the logged ones did. A step into a
        dead end ends the episode, and is paid that state's discounted value as well.

        Args:
            gamma: The discount with which the model will be used, if it is known.
            dead_end_value: By default a lower bound: the log's worst reward, if that is negative,
                for 1 / (1 - gamma) steps. With no discount the number of steps is 10,000 or the
                number of states, whichever is more.
            minimize: Whether the rewards are costs, so that the worst is the largest.
        """
        discount = 1.0 if gamma is None else _checks.real("gamma", gamma, 0, 1)
        meets_dead_end = self._meets_dead_end()
        if dead_end_value is None:
            steps = 1 / (1 - discount) if discount < 1 else max(_LONG_HORIZON, len(self.states))
            worst = np.max if _checks.flag("minimize", minimize) else np.min
            dead_end_value = float(worst(self.reward, initial=0) * meets_dead_end.any()) * steps
            if np.isinf(dead_end_value):
                raise ValueError("the worth of a dead end overflows; scale the rewards down")
        penalty = discount * _checks.real("dead_end_value", dead_end_value)
        reward = self.reward + penalty * meets_dead_end
        starts = np.bincount(self.state[self.first], minlength=len(self.states))
        return MDP._from_indices(
            self.states, self.actions, self._count(reward), start=starts / starts.sum()
        )

    def _require_known_futures(self) -> None:
        """An average forgets what one step pays, so no penalty keeps a policy from a dead end."""
        if dead_ends := self.summary().dead_ends:
            raise ValueError(
                "an average depends on what follows every state, but the log never acts in "
                f"{dead_ends}; drop the rows that lead there, or use a discount"
            )

    def to_frame(self) -> Any:
        """A pandas data frame with a row per step, in the user's labels."""
        return import_extra("pandas", "frames").DataFrame(
            {
                "episode": np.cumsum(self.first) - 1,
                "state": self.states.take(self.state),
                "action": self.actions.take(self.action),
                "reward": self.reward,
                "next_state": self.states.take(self.next_state),
                "terminated": self.terminated,
            }
        )

    def _pair_keys(self) -> Any:
        return pair_keys(self.state, self.action, len(self.actions))

    def _meets_dead_end(self) -> Flags:
        is_dead: Flags = ~(
            acted_in(len(self.states), self.state)[self.next_state] | self.terminated
        )
        return is_dead

    def _count(self, reward: Floats) -> Outcomes:
        """One outcome for each distinct pair, successor and end."""
        result = pair_keys(self.next_state, self.terminated, 2)
        pair, n_pairs = self._pair_keys(), len(self.states) * len(self.actions)
        by_result = sort_stably(result, 2 * len(self.states))
        pair = pair.take(by_result)
        by_pair = sort_stably(pair, n_pairs)
        result, reward = result.take(by_pair), reward.take(by_result.take(by_pair))
        bounds = run_starts(pair, result)
        first, count = bounds[:-1], np.diff(bounds)
        pair, result = pair[first], result[first]
        pairs = run_starts(pair)
        visits = np.repeat(np.diff(bounds[pairs]), np.diff(pairs))
        # Summing deviations keeps a constant reward exact.
        deviation = np.add.reduceat(reward - np.repeat(reward[first], count), first)
        state, action = np.divmod(pair, len(self.actions))
        mean = reward[first] + deviation / count
        return Outcomes(state, action, result >> 1, count / visits, mean, result & 1 == 1)

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        for name, dtype in _COLUMNS.items():
            saved_array(name, record[name], dtype, (len(record["state"]),))
        log = cls(**record)
        ranges = (log.state, log.states), (log.action, log.actions), (log.next_state, log.states)
        for column, labels in ranges:
            if not (isinstance(labels, Labels) and 0 <= column.min() <= column.max() < len(labels)):
                raise ValueError("the log names a state or action that it does not have")
        return log

    def __repr__(self) -> str:
        return (
            f"<Log: {len(self):,} rows, {len(self.states):,} states, {len(self.actions):,} actions>"
        )


def build_log(states: Labels, actions: Labels, steps: Steps) -> Log:
    """The log of some steps, which are neither kept nor changed."""
    steps = by_episode(steps)
    ends = infer_ends(len(states), steps) if steps.terminated is None else steps.terminated
    return Log(
        states,
        actions,
        steps.state.astype(np.int32),
        steps.action.astype(np.int32),
        steps.reward + 0.0,  # a copy, and one without negative zeros
        steps.next_state.astype(np.int32),
        ends,
        np.append(True, ~goes_on(steps._replace(terminated=ends))[:-1]),
        steps.terminated is None,
    )
