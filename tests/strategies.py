"""Hypothesis strategies for random ragged models and for learners."""

import numpy as np
from hypothesis import strategies as st

import rlfast as rl


def ragged_model(seed, n_states, n_actions, branching, time_limit, is_noisy=False):
    """Legal actions, outcomes and termination all vary by state. Whole rewards make ties common."""
    random = np.random.default_rng(seed)
    rows = []
    for state in range(n_states):
        is_legal = random.random(n_actions) < 0.7
        is_legal[random.integers(n_actions)] = True
        for action in np.flatnonzero(is_legal | (state == 0)):
            for chance in random.dirichlet(np.ones(random.integers(1, branching + 1))):
                successor, reward = random.integers(n_states + 1), random.integers(-2, 3)
                noise = is_noisy * random.integers(2)
                rows.append(
                    (state, action, successor, chance, reward, random.random() < 0.05, noise)
                )
    *columns, terminated, noise = zip(*rows, strict=True)
    start = dict(enumerate(random.dirichlet(np.ones(n_states))))
    return rl.MDP.from_outcomes(
        *columns, terminated=terminated, reward_std=noise, start=start, time_limit=time_limit
    )


seeds = st.integers(0, 2**64 - 1)
models = st.builds(
    ragged_model,
    st.integers(0, 10**6),
    n_states=st.integers(1, 7),
    n_actions=st.sampled_from([1, 2, 3, 4, 5, 8, 13, 32, 70]),
    branching=st.sampled_from([1, 2, 3, 14]),
    time_limit=st.sampled_from([1, 4, 70]),
    is_noisy=st.booleans(),
)


def rates(largest):
    values = st.sampled_from([0.05, 0.3, largest])
    return st.one_of(
        values,
        st.builds(rl.PerVisit, st.sampled_from([0.6, 1.0]), values),
        st.builds(rl.Linear, values, values, steps=st.just(90)),
        st.builds(rl.Exponential, values, values, episodes=st.just(7)),
    )


epsilon_greedy = st.builds(rl.EpsilonGreedy, rates(1.0))
with_probabilities = epsilon_greedy | st.builds(rl.Softmax, rates(2.0))
explorations = with_probabilities | st.builds(rl.CountBonus, rates(2.0))


def learners(kind, **fields):
    return st.builds(
        kind,
        gamma=st.sampled_from([0.9, 0.0, 1.0]),
        alpha=rates(0.5) | st.none(),
        q0=st.sampled_from([0.0, 3.0, "random"]),
        **{
            name: v if isinstance(v, st.SearchStrategy) else st.just(v)
            for name, v in fields.items()
        },
    )


_n = st.sampled_from([2, 3, 8, 1000])
_traces = {
    "lam": st.sampled_from([0.2, 0.9]),
    "trace": st.sampled_from(["true_online", "accumulating", "replacing"]),
}
ONE_STEP = [rl.QLearning, rl.Sarsa, rl.ExpectedSarsa, rl.DoubleQLearning]
LEARNERS = {
    "q": learners(rl.QLearning, exploration=explorations),
    "sarsa": learners(rl.Sarsa, exploration=explorations),
    "expected": learners(rl.ExpectedSarsa, exploration=with_probabilities, n=st.just(1) | _n),
    "double": learners(rl.DoubleQLearning, exploration=explorations),
    "tree backup": learners(rl.QLearning, exploration=explorations, n=_n),
    "n-step sarsa": learners(rl.Sarsa, exploration=explorations, n=_n),
    "off-policy": learners(
        rl.Sarsa,
        exploration=with_probabilities,
        n=st.integers(1, 3),
        target=st.sampled_from(["greedy", "uniform"]),
    ),
    "watkins": learners(rl.QLearning, exploration=explorations, **_traces),
    "sarsa lambda": learners(rl.Sarsa, exploration=explorations, **_traces),
    "td": learners(rl.TD, policy="uniform", n=st.just(1) | _n),
    "td lambda": learners(rl.TD, policy="uniform", **_traces),
    "monte carlo": learners(rl.MonteCarlo, exploration=explorations, first_visit=st.booleans()),
    "mc prediction": learners(rl.MonteCarlo, policy="uniform", first_visit=st.booleans()),
    "dyna": learners(rl.DynaQ, exploration=explorations, planning_steps=st.integers(0, 3)),
    "sweeping": learners(rl.DynaQ, planning_steps=st.integers(1, 3), prioritized=True),
}
