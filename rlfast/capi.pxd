# Cython's view of include/rlfast.h, which documents every name here.

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t


cdef extern from "rlfast.h" nogil:
    enum:
        RLFAST_ABI_VERSION
        RLFAST_MAX_FEATURES
        RLFAST_MAX_ACTIONS
        RLFAST_MAX_STATE_SIZE
        RLFAST_FAILED
        RLFAST_OK
        RLFAST_TERMINATED
        RLFAST_TRUNCATED

    const char* RLFAST_ENV_CAPSULE
    const char* RLFAST_FUNCTION_CAPSULE

    ctypedef struct rlfast_output:
        double reward
        uint64_t key
        double features[RLFAST_MAX_FEATURES]

    ctypedef struct rlfast_env:
        int64_t version
        int64_t state_size
        int64_t parameters_size
        int64_t n_actions
        int64_t n_states
        int64_t n_features
        int (*reset)(void*, uint64_t, rlfast_output*, const void*) noexcept nogil
        int (*step)(void*, int64_t, uint64_t, rlfast_output*, const void*) noexcept nogil
        int (*legal)(const void*, uint8_t*, const void*) noexcept nogil

    ctypedef int (*rlfast_function)(const double*, double*, int64_t, int64_t) noexcept nogil

    uint64_t rlfast_bits(uint64_t* random) noexcept
    double rlfast_uniform(uint64_t* random) noexcept
    uint32_t rlfast_below(uint64_t* random, uint32_t n) noexcept


# What CompiledEnv takes. `env` must be a module-level variable. This fills in its version.
cdef inline object rlfast_export_env(rlfast_env* env):
    env.version = RLFAST_ABI_VERSION
    return PyCapsule_New(env, RLFAST_ENV_CAPSULE, NULL)


# What a composition library takes.
cdef inline object rlfast_export_function(rlfast_function function):
    return PyCapsule_New(<void*>function, RLFAST_FUNCTION_CAPSULE, NULL)
