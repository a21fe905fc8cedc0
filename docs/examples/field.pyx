"""A walk over a slippery square field, from one corner to a goal, at -1 a step."""

from libc.stdint cimport int64_t, uint64_t

from rlfast.capi cimport *

ctypedef struct State:
    int64_t row, column

ctypedef struct Parameters:
    double side, goal, slip  # the goal is the cell (goal, goal)

cdef int64_t[4] DOWN = [0, 1, 0, -1], RIGHT = [1, 0, -1, 0]


cdef int reset(void* state, uint64_t random, rlfast_output* out, const void* given) noexcept nogil:
    out.key = 0  # the state arrives zeroed, which is the corner
    return RLFAST_OK


cdef int step(
    void* state, int64_t action, uint64_t random, rlfast_output* out, const void* given
) noexcept nogil:
    cdef State* at = <State*>state
    cdef const Parameters* field = <const Parameters*>given
    cdef int64_t side = <int64_t>field.side, goal = <int64_t>field.goal
    action ^= 2 * (rlfast_uniform(&random) < field.slip)  # a slip goes the opposite way
    at.row = min(max(at.row + DOWN[action], 0), side - 1)
    at.column = min(max(at.column + RIGHT[action], 0), side - 1)
    out.key = at.row * side + at.column
    out.reward = -1
    return RLFAST_TERMINATED if out.key == <uint64_t>(goal * side + goal) else RLFAST_OK


def definition(n_states):
    cdef rlfast_env env = rlfast_new_env()
    env.state_size, env.parameters_size = sizeof(State), sizeof(Parameters)
    env.n_states, env.n_actions = n_states, 4
    env.reset, env.step = reset, step
    return rlfast_export_env(env)
