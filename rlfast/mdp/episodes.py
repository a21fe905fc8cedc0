"""Where the episodes of a log begin, and which of them ended."""

from typing import Any, NamedTuple

import numpy as np

from rlfast._types import Flags, Floats

# Episodes are seldom cut off this often in one state without any of them going on from it.
_ARRIVALS_AT_AN_END = 3


class Steps(NamedTuple):
    """Columns of equal length, one row per step, with labels as indices; None if not logged."""

    state: Any
    action: Any
    reward: Floats
    next_state: Any
    terminated: Flags | None
    truncated: Flags | None
    episode: Any


def by_episode(steps: Steps) -> Steps:
    """The rows of each episode together, in their order."""
    if steps.episode is None or (steps.episode[1:] >= steps.episode[:-1]).all():
        return steps
    order = np.argsort(steps.episode, kind="stable")
    return Steps._make(None if column is None else column[order] for column in steps)


def goes_on(steps: Steps) -> Flags:
    """Whether the next row continues each row's episode."""
    is_continued = np.append(steps.state[1:] == steps.next_state[:-1], False)
    if steps.episode is not None:
        is_continued[:-1] &= steps.episode[1:] == steps.episode[:-1]
    for stops in steps.terminated, steps.truncated:
        if stops is not None:
            is_continued &= ~stops
    return is_continued


def acted_in(n_states: int, state: Any) -> Flags:
    """Whether each state has a row."""
    has_row = np.zeros(n_states, bool)
    has_row[state] = True
    return has_row


def infer_ends(n_states: int, steps: Steps) -> Flags:
    """The rows that ended an episode, in a log that does not say. ``Log`` gives the rules."""
    is_last: Flags = ~acted_in(n_states, steps.state)[steps.next_state]
    if steps.truncated is not None:
        is_last &= ~steps.truncated
    if not is_last.any():
        return is_last
    arrivals = np.bincount(steps.next_state[is_last], minlength=n_states)
    ended: Flags = is_last & (arrivals >= _ARRIVALS_AT_AN_END)[steps.next_state]

    is_continued = goes_on(steps)
    if is_continued.mean() < 0.5:  # the rows are in no order
        is_continued = ~is_last
    is_prize = steps.reward > steps.reward.max(where=is_continued, initial=0)
    if (is_prize & is_last).any():
        ended |= is_prize if steps.truncated is None else is_prize & ~steps.truncated
    if (is_last & ~ended).any() and not _has_cycle(n_states, steps):
        ended |= is_last
    return ended


def _has_cycle(n_states: int, steps: Steps) -> bool:
    if (steps.state == steps.next_state).any():
        return True
    from scipy.sparse import csgraph, csr_array

    edges = np.ones(len(steps.state)), (steps.state, steps.next_state)
    graph = csr_array(edges, shape=(n_states, n_states))
    return bool(csgraph.connected_components(graph, connection="strong")[0] < n_states)
