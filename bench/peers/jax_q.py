"""Tuned Q-learning in jax.lax.scan (float32), vmapped over seeds.

Random numbers come in blocks, and each write to Q is delayed one step so that XLA updates in place.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from bench.workloads import ALPHA, EPSILON, GAMMA, Tables

BLOCK = 250


def prepare(tables: Tables, steps: int, runs: int):
    """Compile for `runs` runs of `steps` steps and return learn(seed) -> Q."""
    states, actions, _ = tables.probability.shape
    cumulative = jnp.asarray(tables.probability.cumsum(2)[..., :-1])
    successor, reward, terminated, starts = map(jnp.asarray, tables[1:5])

    def step(carry, u):
        q, s, age, last_s, last_a, last_value = carry
        q = q.at[last_s, last_a].set(last_value, mode="promise_in_bounds")
        row = q[s]
        best = row == row.max()
        greedy = (best.cumsum() <= (u[1] * best.sum()).astype(int)).sum()
        a = jnp.where(u[0] < EPSILON, (u[1] * actions).astype(int), greedy)
        k = (cumulative[s, a] <= u[2]).sum()
        t, ended = successor[s, a, k], terminated[s, a, k]
        value = row[a] + ALPHA * (reward[s, a, k] + GAMMA * q[t].max() * ~ended - row[a])
        done = ended | (age == tables.time_limit - 1)
        t = jnp.where(done, starts[(u[3] * len(starts)).astype(int)], t)
        return (q, t, jnp.where(done, 0, age + 1), s, a, value), None

    def block(carry, key):
        return lax.scan(step, carry, jax.random.uniform(key, (BLOCK, 4)))

    def run(key):
        zero = jnp.int32(0)
        first = (jnp.zeros((states, actions)), starts[0], zero, zero, zero, jnp.float32(0))
        (q, _, _, s, a, value), _ = lax.scan(block, first, jax.random.split(key, steps // BLOCK))
        return q.at[s, a].set(value)

    compiled = jax.jit(run if runs == 1 else lambda key: jax.vmap(run)(jax.random.split(key, runs)))

    def learn(seed: int = 0) -> np.ndarray:
        return np.asarray(compiled(jax.random.key(seed)))

    learn()
    return learn
