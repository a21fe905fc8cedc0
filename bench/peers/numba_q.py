"""Q-learning in Numba, as people write it (plain) and as an expert would (tuned).

Both use float64, break ties at random and honour the time limit.
"""

import numba
import numpy as np

from bench.workloads import ALPHA, EPSILON, GAMMA, Tables

U64 = np.uint64
EXPLORE_BELOW = U64(EPSILON * 2**32)


@numba.njit(nogil=True)
def plain(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
    np.random.seed(seed)
    actions, width = cumulative.shape[1:]
    s, age = starts[np.random.randint(len(starts))], 0
    for _ in range(steps):
        if np.random.random() < EPSILON:
            a = np.random.randint(actions)
        else:
            a, ties = 0, 1
            for b in range(1, actions):
                if q[s, b] > q[s, a]:
                    a, ties = b, 1
                elif q[s, b] == q[s, a]:
                    ties += 1
                    if np.random.random() * ties < 1:
                        a = b
        k = 0
        if width > 1:
            u = np.random.random()
            while k < width - 1 and u > cumulative[s, a, k]:
                k += 1
        t, done, best = successor[s, a, k], terminated[s, a, k], 0.0
        if not done:
            best = q[t, 0]
            for b in range(1, actions):
                best = max(best, q[t, b])
        q[s, a] += ALPHA * (reward[s, a, k] + GAMMA * best - q[s, a])
        s, age = t, age + 1
        if done or age == limit:
            s, age = starts[np.random.randint(len(starts))], 0


@numba.njit(inline="always")
def _splitmix(x):
    x += U64(0x9E3779B97F4A7C15)
    z = (x ^ (x >> U64(30))) * U64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> U64(27))) * U64(0x94D049BB133111EB)
    return x, z ^ (z >> U64(31))


@numba.njit(inline="always")
def _below(bits, n):
    return np.int64(((bits & U64(0xFFFF)) * U64(n)) >> U64(16))


@numba.njit(nogil=True, error_model="numpy")
def tuned(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
    actions, width = cumulative.shape[1:]
    x, s, age = U64(seed), starts[0], 0
    for _ in range(steps):
        x, bits = _splitmix(x)
        if bits & U64(0xFFFFFFFF) < EXPLORE_BELOW:
            a = _below(bits, actions)
        else:
            a, ties, top = 0, 1, q[s, 0]
            for b in range(1, actions):
                value = q[s, b]
                ties = 1 if value > top else ties + (value == top)
                a = b if value > top else a
                top = max(top, value)
            if ties > 1:
                skip = _below(bits, ties)
                for b in range(actions):
                    if q[s, b] == top:
                        a = b if skip == 0 else a
                        skip -= 1
        u, k = np.int64(bits >> U64(32)) * 2.0**-32, 0
        for j in range(width - 1):
            k += u > cumulative[s, a, j]
        t, done = successor[s, a, k], terminated[s, a, k]
        best = q[t, 0]
        for b in range(1, actions):
            best = max(best, q[t, b])
        q[s, a] += ALPHA * (reward[s, a, k] + (0.0 if done else GAMMA * best) - q[s, a])
        s, age = t, age + 1
        if done or age == limit:
            x, bits = _splitmix(x)
            s, age = starts[np.int64(((bits >> U64(32)) * U64(len(starts))) >> U64(32))], 0


def prepare(kernel, tables: Tables):
    """Compile `kernel` for `tables` and return learn(steps, seed) -> Q."""
    cumulative = tables.probability.cumsum(2)

    def learn(steps: int, seed: int = 0) -> np.ndarray:
        q = np.zeros(cumulative.shape[:2])
        kernel(cumulative, *tables[1:], q, steps, seed)
        return q

    learn(1)
    return learn
