# Cython's view of include/rlfast.h, which documents every name here.

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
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

    ctypedef int (*rlfast_reset)(void*, uint64_t, rlfast_output*, const void*) noexcept nogil
    ctypedef int (*rlfast_step)(void*, int64_t, uint64_t, rlfast_output*, const void*) noexcept nogil
    ctypedef int (*rlfast_legal)(const void*, uint8_t*, const void*) noexcept nogil

    ctypedef struct rlfast_env:
        int64_t version
        int64_t state_size
        int64_t parameters_size
        int64_t n_actions
        int64_t n_states
        int64_t n_features
        rlfast_reset reset
        rlfast_step step
        rlfast_legal legal

    ctypedef int (*rlfast_function)(const double*, double*, int64_t, int64_t) noexcept nogil

    uint64_t rlfast_bits(uint64_t* random) noexcept
    double rlfast_uniform(uint64_t* random) noexcept
    uint32_t rlfast_below(uint64_t* random, uint32_t n) noexcept


cdef inline void _free_env(object capsule) noexcept:
    PyMem_Free(PyCapsule_GetPointer(capsule, RLFAST_ENV_CAPSULE))


# A blank definition of this version, to fill in.
cdef inline rlfast_env rlfast_new_env() noexcept:
    return rlfast_env(RLFAST_ABI_VERSION, 0, 0, 0, 0, 0, NULL, NULL, NULL)


# What CompiledEnv takes: a capsule that holds a copy of the definition.
cdef inline object rlfast_export_env(rlfast_env env):
    cdef rlfast_env* copy = <rlfast_env*>PyMem_Malloc(sizeof(rlfast_env))
    if copy == NULL:
        raise MemoryError()
    copy[0] = env
    return PyCapsule_New(copy, RLFAST_ENV_CAPSULE, _free_env)


# What a composition library takes.
cdef inline object rlfast_export_function(rlfast_function function):
    return PyCapsule_New(<void*>function, RLFAST_FUNCTION_CAPSULE, NULL)
