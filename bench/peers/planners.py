"""Other packages' solvers. Each is given its model, in its own form, before the clock starts."""

import warnings
from functools import partial

import numpy as np
import scipy.sparse as sp

import rlfast as rl


def pair_matrix(mdp: rl.MDP):
    """The (pairs, S) transitions, dense if that is quicker, and the mean rewards.

    Nothing in the model may terminate.
    """
    d = mdp.dynamics
    rows = d.probability, d.next_state, d.first_outcome.astype(np.int32)
    matrix = sp.csr_matrix(rows, (len(d.action), mdp.n_states), copy=True)
    matrix.sum_duplicates()
    if matrix.nnz > matrix.shape[0] * matrix.shape[1] / 4 or mdp.n_states <= 100:
        matrix = matrix.toarray()
    return matrix, np.add.reduceat(d.probability * d.reward, d.first_outcome[:-1])


def discrete_dp(mdp, matrix, reward, gamma):
    from quantecon.markov import DiscreteDP

    with warnings.catch_warnings(action="ignore"):  # that gamma=1 needs a horizon
        return DiscreteDP(reward, matrix, gamma, mdp.dynamics.pair_states(), mdp.dynamics.action)


def quantecon(mdp, gamma, tol):
    """A function from a method and its k to values. Its epsilon is twice the error allowed."""
    problem = discrete_dp(mdp, *pair_matrix(mdp), gamma)
    return lambda method, k: problem.solve(method, epsilon=2 * tol, max_iter=10**6, k=k).v


def quantecon_induction(mdp, horizon):
    from quantecon.markov import backward_induction

    problem = discrete_dp(mdp, *pair_matrix(mdp), 1)
    backward_induction(problem, 1)  # Numba compiles
    return lambda: backward_induction(problem, horizon)[0]


def scipy_values(mdp, policy, gamma, tol):
    """Functions, by name, that pick a policy's rows and solve (I − γP) v = r."""
    (matrix, reward), d, size = pair_matrix(mdp), mdp.dynamics, mdp.n_states
    states = d.pair_states()
    if isinstance(policy, str):
        weights = 1 / np.diff(d.first_pair)[states]
        mix = sp.csr_matrix((weights, np.arange(len(states)), d.first_pair))
    else:
        pairs = np.flatnonzero(d.action == policy[states])

    def chain():
        if isinstance(policy, str):
            return mix @ matrix, mix @ reward
        return matrix[pairs], reward[pairs]

    def factored():
        moves, right = chain()
        if sp.issparse(moves):
            return sp.linalg.spsolve(sp.eye(size, format="csr") - gamma * moves, right)
        return np.linalg.solve(np.eye(size) - gamma * moves, right)

    def krylov():
        moves, right = chain()
        system = sp.linalg.LinearOperator(
            moves.shape, lambda v: v - gamma * (moves @ v), dtype=float
        )
        v, failed = sp.linalg.bicgstab(system, right, rtol=0, atol=tol * (1 - gamma), maxiter=1000)
        return factored() if failed else v

    return {"LU": factored, "BiCGSTAB": krylov}


def scipy_gain(mdp, tol):
    """A function that finds the optimal gain, as one would write it: QuantEcon has none."""
    (matrix, reward), first, size = pair_matrix(mdp), mdp.dynamics.first_pair[:-1], mdp.n_states

    def relative_value_iteration():
        h = np.zeros(size)
        while True:
            backed_up = np.maximum.reduceat(reward + matrix @ h, first)
            change = backed_up - h
            if np.ptp(change) <= 2 * tol:
                return (change.min() + change.max()) / 2
            h = backed_up - backed_up[0]

    return relative_value_iteration


def mdpsolver(mdp, gamma, tol):
    """A function that solves once by modified policy iteration; a second call would start warm."""
    import mdpsolver

    matrix, reward = pair_matrix(mdp)
    matrix = sp.csr_matrix(matrix)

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
