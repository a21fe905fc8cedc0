"""The other learners as straightforward Numba loops, called like those of numba_q."""

import heapq

import numba
import numpy as np

from bench.peers.numba_q import EXPLORE_BELOW, U64, _below, _splitmix
from bench.workloads import ALPHA, EPSILON, GAMMA

N, LAMBDA, PLANNING_STEPS, THRESHOLD = 8, 0.9, 10, 1e-6


@numba.njit(inline="always")
def _greedy(q, s):
    a, ties = 0, 1
    for b in range(1, q.shape[1]):
        if q[s, b] > q[s, a]:
            a, ties = b, 1
        elif q[s, b] == q[s, a]:
            ties += 1
            if np.random.random() * ties < 1:
                a = b
    return a


@numba.njit(inline="always")
def _choose(q, s):
    return np.random.randint(q.shape[1]) if np.random.random() < EPSILON else _greedy(q, s)


@numba.njit(inline="always")
def _best(q, s):
    best = q[s, 0]
    for b in range(1, q.shape[1]):
        best = max(best, q[s, b])
    return best


@numba.njit(inline="always")
def _outcome(cumulative, s, a):
    k, width = 0, cumulative.shape[2]
    if width > 1:
        u = np.random.random()
        while k < width - 1 and u > cumulative[s, a, k]:
            k += 1
    return k


@numba.njit(inline="always")
def _start(starts):
    return starts[np.random.randint(len(starts))]


@numba.njit(error_model="numpy")
def transitions(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
    """numba_q.tuned, with a fresh state for every step."""
    states, actions, width = cumulative.shape
    x = U64(seed)
    for _ in range(steps):
        x, bits = _splitmix(x)
        s = np.int64(((bits >> U64(32)) * U64(states)) >> U64(32))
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
        future = 0.0 if terminated[s, a, k] else GAMMA * _best(q, successor[s, a, k])
        q[s, a] += ALPHA * (reward[s, a, k] + future - q[s, a])


@numba.njit
def expected_sarsa(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
    np.random.seed(seed)
    s, age = _start(starts), 0
    for _ in range(steps):
        a = _choose(q, s)
        k = _outcome(cumulative, s, a)
        t, done, future = successor[s, a, k], terminated[s, a, k], 0.0
        if not done:
            for b in range(q.shape[1]):
                future += q[t, b]
            future = EPSILON * future / q.shape[1] + (1 - EPSILON) * _best(q, t)
        q[s, a] += ALPHA * (reward[s, a, k] + GAMMA * future - q[s, a])
        s, age = t, age + 1
        if done or age == limit:
            s, age = _start(starts), 0


@numba.njit
def double_q(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
    np.random.seed(seed)
    states = len(q)
    both = np.zeros((2 * states, q.shape[1]))
    s, age = _start(starts), 0
    for _ in range(steps):
        a = _choose(q, s)
        k = _outcome(cumulative, s, a)
        t, done = successor[s, a, k], terminated[s, a, k]
        one = states * (np.random.random() < 0.5)
        future = 0.0 if done else both[states - one + t, _greedy(both, one + t)]
        both[one + s, a] += ALPHA * (reward[s, a, k] + GAMMA * future - both[one + s, a])
        q[s, a] = (both[s, a] + both[states + s, a]) / 2
        s, age = t, age + 1
        if done or age == limit:
            s, age = _start(starts), 0


@numba.njit
def td(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
    """Prediction of the uniform policy, in the first column of q."""
    np.random.seed(seed)
    s, age = _start(starts), 0
    for _ in range(steps):
        a = np.random.randint(q.shape[1])
        k = _outcome(cumulative, s, a)
        t, done = successor[s, a, k], terminated[s, a, k]
        q[s, 0] += ALPHA * (reward[s, a, k] + (0.0 if done else GAMMA * q[t, 0]) - q[s, 0])
        s, age = t, age + 1
        if done or age == limit:
            s, age = _start(starts), 0


def _n_step(kind):
    @numba.njit
    def learn(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
        np.random.seed(seed)
        states, actions = np.zeros(limit + 1, np.int64), np.zeros(limit + 1, np.int64)
        rewards, weights, values = np.zeros(limit), np.zeros(limit + 1), np.zeros(limit + 1)
        s, age, oldest = _start(starts), 0, 0
        a = _choose(q, s)
        for _ in range(steps):
            k = _outcome(cumulative, s, a)
            states[age], actions[age], rewards[age] = s, a, reward[s, a, k]
            s, done, age = successor[s, a, k], terminated[s, a, k], age + 1
            a = 0 if done else _choose(q, s)
            if kind != "sarsa":
                best = _best(q, s)
                weight = 1.0 if q[s, a] == best else 0.0
                if kind == "importance" and weight:
                    ties = 0
                    for b in range(q.shape[1]):
                        ties += q[s, b] == best
                    weight = 1 / (1 - EPSILON + EPSILON * ties / q.shape[1])
                weights[age], values[age] = weight, 0.0 if done else best - weight * q[s, a]
            is_over = done or age == limit
            while oldest < age and (is_over or age - oldest == N):
                g = 0.0 if done else q[s, a]
                for i in range(age - 1, oldest - 1, -1):
                    if kind != "sarsa":
                        g = values[i + 1] + weights[i + 1] * g
                    g = rewards[i] + GAMMA * g
                q[states[oldest], actions[oldest]] += ALPHA * (
                    g - q[states[oldest], actions[oldest]]
                )
                oldest += 1
            if is_over:
                s, age, oldest = _start(starts), 0, 0
                a = _choose(q, s)

    return learn


n_step_sarsa, tree_backup, off_policy_sarsa = map(_n_step, ["sarsa", "tree", "importance"])


def _traces(is_watkins, is_true_online):
    @numba.njit
    def learn(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
        np.random.seed(seed)
        flat, trace = q.reshape(-1), np.zeros(q.size)
        s, age, expected = _start(starts), 0, 0.0
        a = _choose(q, s)
        for _ in range(steps):
            k, cell = _outcome(cumulative, s, a), s * q.shape[1] + a
            t, done, age = successor[s, a, k], terminated[s, a, k], age + 1
            b = 0 if done else _choose(q, t)
            future = 0.0 if done else _best(q, t) if is_watkins else q[t, b]
            error, is_cut = reward[s, a, k] + GAMMA * future - flat[cell], q[t, b] != future
            if is_true_online:
                drift, expected = flat[cell] - expected, future
                trace[cell] += 1 - ALPHA * trace[cell]
                flat[cell] -= ALPHA * drift
                error += drift
            else:
                trace[cell] = 1.0
            decay = 0.0 if is_cut or done or age == limit else GAMMA * LAMBDA
            for i in range(len(flat)):
                flat[i] += ALPHA * error * trace[i]
                trace[i] *= decay
            s, a = t, b
            if done or age == limit:
                s, age = _start(starts), 0
                a = _choose(q, s)

    return learn


sarsa_lambda, true_online_sarsa = _traces(False, False), _traces(False, True)
watkins = _traces(True, False)


@numba.njit
def monte_carlo(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
    np.random.seed(seed)
    states, actions, rewards = np.zeros(limit, np.int64), np.zeros(limit, np.int64), np.zeros(limit)
    first_visit = np.full(q.shape, -1)
    s, age = _start(starts), 0
    for _ in range(steps):
        a = _choose(q, s)
        k = _outcome(cumulative, s, a)
        states[age], actions[age], rewards[age] = s, a, reward[s, a, k]
        if first_visit[s, a] < 0:
            first_visit[s, a] = age
        s, done, age = successor[s, a, k], terminated[s, a, k], age + 1
        if done or age == limit:
            g = 0.0 if done else q[s, _choose(q, s)]
            for i in range(age - 1, -1, -1):
                g, s, a = rewards[i] + GAMMA * g, states[i], actions[i]
                if first_visit[s, a] == i:
                    q[s, a] += ALPHA * (g - q[s, a])
                    first_visit[s, a] = -1
            s, age = _start(starts), 0


@numba.njit(inline="always")
def _error(successor, reward, terminated, q, s, a, k):
    future = 0.0 if terminated[s, a, k] else GAMMA * _best(q, successor[s, a, k])
    return reward[s, a, k] + future - q[s, a]


@numba.njit
def dyna_q(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
    np.random.seed(seed)
    last, seen, n_seen = np.full(q.shape, -1), np.zeros((q.size, 2), np.int64), 0
    s, age = _start(starts), 0
    for _ in range(steps):
        a = _choose(q, s)
        k = _outcome(cumulative, s, a)
        q[s, a] += ALPHA * _error(successor, reward, terminated, q, s, a, k)
        if last[s, a] < 0:
            seen[n_seen, 0], seen[n_seen, 1], n_seen = s, a, n_seen + 1
        last[s, a] = k
        for _ in range(PLANNING_STEPS):
            i = np.random.randint(n_seen)
            t, b = seen[i, 0], seen[i, 1]
            q[t, b] += ALPHA * _error(successor, reward, terminated, q, t, b, last[t, b])
        s, done, age = successor[s, a, k], terminated[s, a, k], age + 1
        if done or age == limit:
            s, age = _start(starts), 0


@numba.njit
def prioritized_sweeping(cumulative, successor, reward, terminated, starts, limit, q, steps, seed):
    np.random.seed(seed)
    last, priority, queue = np.full(q.shape, -1), np.zeros(q.shape), [(0.0, 0, 0)][:0]
    sources = [[(0, 0)][:0] for _ in range(len(q))]
    s, age = _start(starts), 0
    for _ in range(steps):
        a = _choose(q, s)
        k = _outcome(cumulative, s, a)
        if last[s, a] != k:
            if last[s, a] >= 0:
                sources[successor[s, a, last[s, a]]].remove((s, a))
            sources[successor[s, a, k]].append((s, a))
        last[s, a] = k
        error = abs(_error(successor, reward, terminated, q, s, a, k))
        if error > max(THRESHOLD, priority[s, a]):
            priority[s, a] = error
            heapq.heappush(queue, (-error, s, a))
        left = PLANNING_STEPS
        while left and queue:
            urgency, t, b = heapq.heappop(queue)
            if -urgency != priority[t, b]:
                continue
            priority[t, b], left = 0.0, left - 1
            q[t, b] += ALPHA * _error(successor, reward, terminated, q, t, b, last[t, b])
            for u, c in sources[t]:
                error = abs(_error(successor, reward, terminated, q, u, c, last[u, c]))
                if error > max(THRESHOLD, priority[u, c]):
                    priority[u, c] = error
                    heapq.heappush(queue, (-error, u, c))
        s, done, age = np.int64(successor[s, a, k]), terminated[s, a, k], age + 1
        if done or age == limit:
            s, age = _start(starts), 0
