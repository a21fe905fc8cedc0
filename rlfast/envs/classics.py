"""Small problems from the literature on learning, and random ones."""

import numpy as np

from rlfast import _checks
from rlfast.mdp import MDP, Labels
from rlfast.mdp.dynamics import Outcomes

MAX_OUTCOMES = 500_000_000


def random_walk(n_states: int = 19, *, left: float = -1.0, right: float = 1.0) -> MDP:
    """Sutton and Barto's example 7.1: a row of states, with an end on either side.

    The walk is the policy "uniform" over the actions "left" and "right". It starts in the middle
    of states 1 to ``n_states``. Reaching state 0 pays ``left``, and the last state ``right``.
    Their example 6.2 is ``random_walk(5, left=0)``.
    """
    n_states = _checks.integer("n_states", n_states, 1, MAX_OUTCOMES // 2)
    state, action = np.arange(1, n_states + 1).repeat(2), np.tile([0, 1], n_states)
    successor = state + 2 * action - 1
    pays = [_checks.real("left", left), _checks.real("right", right)]
    reward = np.select([successor == 0, successor == n_states + 1], pays)
    outcomes = Outcomes(
        state, action, successor, np.ones(len(state)), reward, np.zeros(len(state), bool)
    )
    states, actions = Labels(range(n_states + 2)), Labels(("left", "right"))
    return MDP._from_indices(states, actions, outcomes, start=(n_states + 1) // 2)


def maximisation_bias(gambles: int = 10) -> MDP:
    """Sutton and Barto's example 6.7.

    From "A", "right" ends the episode and "left" leads to "B". There each of the actions 0, 1, ...
    ends it with a reward of mean -0.1 and standard deviation 1.
    """
    gambles = _checks.integer("gambles", gambles, 1, 1_000_000)
    return MDP.from_outcomes(
        state=["A", "A"] + ["B"] * gambles,
        action=["left", "right", *range(gambles)],
        next_state=["B"] + ["end"] * (gambles + 1),
        probability=1,
        reward=[0, 0] + [-0.1] * gambles,
        reward_std=[0, 0] + [1] * gambles,
        start="A",
    )


def river_swim(n_states: int = 6, *, time_limit: int | None = None) -> MDP:
    """Strehl and Littman's RiverSwim, a continuing problem that punishes timid exploration.

    Swimming "left", with the current, always works and pays 5 at the bank. Swimming "right" gains
    a state with probability 0.3 and loses one with 0.1; at the far end it pays 10,000 with
    probability 0.3, and otherwise loses a state. Episodes start in state 1 or 2.
    """
    last = _checks.integer("n_states", n_states, 3, 1_000_000) - 1
    state = np.arange(last + 1)[:, None]
    # The outcome of swimming left, and then the three of swimming right.
    after = np.clip(state + np.array([-1, -1, 0, 1]), 0, last)
    probability, reward = np.tile([1, 0.1, 0.6, 0.3], (last + 1, 1)), np.zeros(after.shape)
    probability[0, 1:], reward[0, 0] = [0, 0.7, 0.3], 5
    after[last, 1:3], probability[last, 1:] = [last, last - 1], [0.3, 0.7, 0]
    reward[last, 1] = 10_000
    columns = np.broadcast_arrays(state, [0, 1, 1, 1], after, probability, reward, False)
    labels = Labels(range(last + 1)), Labels(("left", "right"))
    outcomes = Outcomes(*(column.ravel() for column in columns))
    return MDP._from_indices(*labels, outcomes, start={1: 0.5, 2: 0.5}, time_limit=time_limit)


def garnet(
    n_states: int, n_actions: int, branching: int, *, seed: int = 0, time_limit: int | None = None
) -> MDP:
    """A random continuing model.

    Each pair has ``branching`` distinct random successors, with probabilities uniform on
    the simplex and one reward uniform in [0, 1).
    """
    n_states = _checks.integer("n_states", n_states, 1)
    n_actions = _checks.integer("n_actions", n_actions, 1)
    branching = _checks.integer("branching", branching, 1, n_states)
    pairs = n_states * n_actions
    _checks.integer("the number of outcomes", pairs * branching, 1, MAX_OUTCOMES)
    random = np.random.default_rng(_checks.seed(seed))

    # Sorted draws, spread apart, are distinct; a random turn makes every state equally likely.
    cuts = np.sort(random.integers(n_states - branching + 1, size=(pairs, branching)), axis=1)
    successor = (
        cuts + np.arange(branching) + random.integers(n_states, size=(pairs, 1))
    ) % n_states
    state, action = np.divmod(np.arange(pairs).repeat(branching), n_actions)
    outcomes = Outcomes(
        state,
        action,
        successor.ravel(),
        random.dirichlet(np.ones(branching), pairs).ravel(),
        random.random(pairs).repeat(branching),
        np.zeros(len(state), bool),
    )
    labels = Labels(range(n_states)), Labels(range(n_actions))
    return MDP._from_indices(*labels, outcomes, time_limit=time_limit)
