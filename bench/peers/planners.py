"""Other packages' solvers. Each is given its model, in its own form, before the clock starts."""

from functools import partial

import numpy as np
import scipy.sparse as sp

import rlfast as rl


def pair_matrix(mdp: rl.MDP):
    """The (pairs, S) transitions and the mean rewards of a model in which nothing terminates."""
    d = mdp.dynamics
    rows = d.probability, d.next_state, d.first_outcome
    matrix = sp.csr_matrix(rows, (len(d.action), mdp.n_states), copy=True)
    matrix.sum_duplicates()
    return matrix, np.add.reduceat(d.probability * d.reward, d.first_outcome[:-1])


def quantecon(mdp, gamma, tol):
    """A function from a method and its k to values. Its epsilon is twice the error allowed."""
    from quantecon.markov import DiscreteDP

    matrix, reward = pair_matrix(mdp)
    if matrix.nnz > matrix.shape[0] * matrix.shape[1] / 4:
        matrix = matrix.toarray()
    d = mdp.dynamics
    problem = DiscreteDP(reward, matrix, gamma, d.pair_states(), d.action)
    return lambda method, k: problem.solve(method, epsilon=2 * tol, max_iter=10**6, k=k).v


def mdpsolver(mdp, gamma, tol):
    """A function that solves once by modified policy iteration; a second call would start warm."""
    import mdpsolver

    matrix, reward = pair_matrix(mdp)

    def by_state(rows):
        first = mdp.dynamics.first_pair.tolist()
        return [rows[first[s] : first[s + 1]] for s in range(mdp.n_states)]

    def by_pair(column):
        values, first = column.tolist(), matrix.indptr.tolist()
        return [values[first[pair] : first[pair + 1]] for pair in range(len(reward))]

    model = mdpsolver.model()
    model.mdp(
        discount=gamma,
        rewards=by_state(reward.tolist()),
        tranMatProbs=by_state(by_pair(matrix.data)),
        tranMatColumns=by_state(by_pair(matrix.indices)),
    )
    return partial(model.solve, algorithm="mpi", tolerance=tol, parallel=False)
