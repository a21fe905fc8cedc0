"""Planning as the textbooks give it, one state at a time.

``solve`` and ``evaluate`` sweep until nothing changes and prove no error bound. Without a discount
they suit models whose rewards all have one sign, or in which every endless policy loses.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from rlfast._types import Floats, Integers
from rlfast.mdp import MDP
from rlfast.mdp.policies import pair_probabilities
from rlfast.reference._random import Random

_SETTLED = 1e-14
_MOST_SWEEPS = 1_000_000


class Values(NamedTuple):
    """The fields that ``rlfast.Solution`` and ``rlfast.Evaluation`` share."""

    v: Floats
    q: Floats
    policy: Integers  # greedy in q
    start_value: float
    gain: float | None = None


def action_values(mdp: MDP, v: Any, state: int, gamma: float) -> dict[int, float]:
    """q(s, a) = Σ p (r + γ v(s′)) for each legal action, with no v(s′) beyond the end."""
    d = mdp.dynamics
    return {
        int(d.action[pair]): sum(
            d.probability[k]
            * (d.reward[k] + (0 if d.terminated[k] else gamma * v[d.next_state[k]]))
            for k in range(d.first_outcome[pair], d.first_outcome[pair + 1])
        )
        for pair in range(d.first_pair[state], d.first_pair[state + 1])
    }


def bellman(
    mdp: MDP,
    v: Any,
    *,
    gamma: float,
    policy: Any = None,
    minimize: bool = False,
    in_place: bool = False,
) -> Floats:
    """One sweep: each state's best action value, or their mean under a policy."""
    weights = None if policy is None else pair_probabilities(mdp, policy)
    new = np.array(v, float)
    for state in range(mdp.n_states):
        q = action_values(mdp, new if in_place else v, state, gamma).values()
        if weights is None:
            new[state] = (min if minimize else max)(q, default=0)
        else:
            first = mdp.dynamics.first_pair[state]
            new[state] = sum(weights[first + i] * value for i, value in enumerate(q))
    return new


def solve(
    mdp: MDP,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    average: bool = False,
    minimize: bool = False,
) -> Values:
    """Value iteration from 0: backward for a horizon, and relative for an average."""
    return _sweep_to_the_end(mdp, gamma, horizon, average, None, minimize)


def evaluate(
    mdp: MDP,
    policy: Any,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    average: bool = False,
) -> Values:
    """The same sweeps under a fixed policy."""
    return _sweep_to_the_end(mdp, gamma, horizon, average, policy, False)


def simulate(
    mdp: MDP,
    policy: Any,
    *,
    episodes: int,
    seed: int,
    gamma: float = 1,
    time_limit: int | None = None,
) -> tuple[Floats, Integers]:
    """The returns and lengths of ``rlfast.simulate``, bit for bit."""
    d, weights = mdp.dynamics, pair_probabilities(mdp, policy)
    returns, lengths = np.zeros(episodes), np.zeros(episodes, np.int64)
    for episode in range(episodes):
        random = Random(seed, episode)
        state, discount, has_ended = _draw(mdp.start, [0, mdp.n_states], random), 1.0, False
        while not has_ended and lengths[episode] != (time_limit or mdp.time_limit):
            pairs = [each for each in range(*d.first_pair[state : state + 2]) if weights[each]]
            pair = pairs[_draw(weights[pairs], [0, len(pairs)], random)]
            k = _draw(d.probability, d.first_outcome[pair : pair + 2].tolist(), random)
            noise = d.reward_std[k] * random.normal() if len(d.reward_std) else 0
            returns[episode] += discount * (d.reward[k] + noise)
            lengths[episode] += 1
            state, discount, has_ended = d.next_state[k], discount * gamma, d.terminated[k]
    return returns, lengths


def _draw(probability: Floats, span: Sequence[int], random: Random) -> int:
    cumulative = list(accumulate(probability[span[0] : span[1]]))
    if len(cumulative) == 1:
        return span[0]
    return span[0] + bisect_right(cumulative[:-1], random.uniform() * cumulative[-1])


def _sweep_to_the_end(
    mdp: MDP, gamma: float | None, horizon: int | None, average: bool, policy: Any, minimize: bool
) -> Values:
    if gamma is None and horizon is None and not average:
        raise TypeError("say what to count: pass gamma=, horizon= or average=True")
    gamma = 1.0 if gamma is None else gamma

    def sweep(v: Floats) -> Floats:
        return bellman(mdp, v, gamma=gamma, policy=policy, minimize=minimize)

    v = np.zeros(mdp.n_states)
    if horizon is not None:
        rows = [v]
        for _ in range(horizon):
            rows.insert(0, sweep(rows[0]))
        q, greedy = zip(*(_look_ahead(mdp, row, gamma, minimize) for row in rows[1:]), strict=True)
        return Values(np.array(rows), np.array(q), np.array(greedy), float(mdp.start @ rows[0]))

    for _ in range(_MOST_SWEEPS):
        change = sweep(v) - v
        gain = change[0] if average else 0
        if np.abs(change - gain).max() <= _SETTLED * (1 + np.abs(v).max()):
            table, actions = _look_ahead(mdp, v, gamma, minimize)
            if average:
                return Values(v, table - gain, actions, gain, gain)
            return Values(v, table, actions, float(mdp.start @ v))
        v += (change - gain) / 2 if average else change  # half steps settle on periodic chains
    raise RuntimeError(f"the values still change after {_MOST_SWEEPS:,} sweeps")


def _look_ahead(mdp: MDP, v: Floats, gamma: float, minimize: bool) -> tuple[Floats, Integers]:
    q = np.full(mdp.table_shape(), np.inf if minimize else -np.inf)
    for state in range(mdp.n_states):
        for action, value in action_values(mdp, v, state, gamma).items():
            q[state, action] = value
    greedy = q.argmin(axis=1) if minimize else q.argmax(axis=1)
    q[mdp.terminal], greedy[mdp.terminal] = 0, -1
    return q, greedy
