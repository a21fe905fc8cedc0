"""numba_q.tuned for models with illegal actions or many outcomes.

Q has an entry per legal pair, and an outcome is found by bisection.
"""

import numba
import numpy as np

import rlfast as rl
from bench.peers.numba_q import EXPLORE_BELOW, U64, _below, _splitmix
from bench.workloads import ALPHA, GAMMA


@numba.njit(nogil=True, error_model="numpy")
def ragged(first_pair, first_outcome, cumulative, successor, reward, limit, q, steps, seed):
    x, s, age = U64(seed), 0, 0
    for _ in range(steps):
        x, bits = _splitmix(x)
        low, high = first_pair[s], first_pair[s + 1]
        if bits & U64(0xFFFFFFFF) < EXPLORE_BELOW:
            pair = low + U64(_below(bits, high - low))
        else:
            pair, ties, top = low, 1, q[low]
            for other in range(low + U64(1), high):
                value = q[other]
                ties = 1 if value > top else ties + (value == top)
                pair = other if value > top else pair
                top = max(top, value)
            if ties > 1:
                skip = _below(bits, ties)
                for other in range(low, high):
                    if q[other] == top:
                        pair = other if skip == 0 else pair
                        skip -= 1
        u, k = np.int64(bits >> U64(32)) * 2.0**-32, first_outcome[pair]
        left = first_outcome[pair + U64(1)] - k
        while left > 1:
            half = left >> U64(1)
            k += half * U64(u > cumulative[k + half - U64(1)])
            left -= half
        s = successor[k]
        best = q[first_pair[s]]
        for other in range(first_pair[s] + U64(1), first_pair[s + 1]):
            best = max(best, q[other])
        q[pair] += ALPHA * (reward[k] + GAMMA * best - q[pair])
        age += 1
        if age == limit:
            x, bits = _splitmix(x)
            s, age = _below(bits, len(first_pair) - 1), 0


def prepare(mdp: rl.MDP):
    """learn(steps, seed) -> Q, for a model that never terminates and starts anywhere."""
    d = mdp.dynamics
    offsets = d.first_pair.astype(U64), d.first_outcome.astype(U64)
    cumulative = d.probability.cumsum() - d.outcome_pairs()

    def learn(steps: int, seed: int = 0) -> np.ndarray:
        q = np.zeros(len(d.action))
        ragged(*offsets, cumulative, d.next_state, d.reward, mdp.time_limit, q, steps, seed)
        return q

    learn(1)
    return learn
