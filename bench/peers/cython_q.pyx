# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Q-learning as a typed Cython loop, with float64, random ties and the time limit."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t


cdef inline uint64_t splitmix(uint64_t* x) noexcept nogil:
    x[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t z = (x[0] ^ (x[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


def learn(const double[:, :, ::1] cumulative, const int32_t[:, :, ::1] successor,
          const double[:, :, ::1] reward, const uint8_t[:, :, ::1] terminated,
          const int64_t[::1] starts, int64_t limit, double[:, ::1] q, int64_t steps, uint64_t seed,
          double alpha, double gamma, double epsilon):
    cdef Py_ssize_t actions = cumulative.shape[1], width = cumulative.shape[2]
    cdef Py_ssize_t s = starts[0], age = 0, a, b, k, t, ties, skip
    cdef uint64_t bits, explore_below = <uint64_t>(epsilon * 4294967296.0)
    cdef double top, u
    with nogil:
        for _ in range(steps):
            bits = splitmix(&seed)
            if bits & 0xFFFFFFFFULL < explore_below:
                a = (bits & 0xFFFF) * actions >> 16
            else:
                a, ties, top = 0, 1, q[s, 0]
                for b in range(1, actions):
                    ties = 1 if q[s, b] > top else ties + (q[s, b] == top)
                    a = b if q[s, b] > top else a
                    top = max(top, q[s, b])
                if ties > 1:
                    skip = (bits & 0xFFFF) * ties >> 16
                    for b in range(actions):
                        if q[s, b] == top:
                            a = b if skip == 0 else a
                            skip -= 1
            u, k = (bits >> 32) / 4294967296.0, 0
            for b in range(width - 1):
                k += u > cumulative[s, a, b]
            t, top = successor[s, a, k], 0
            if not terminated[s, a, k]:
                top = q[t, 0]
                for b in range(1, actions):
                    top = max(top, q[t, b])
            q[s, a] += alpha * (reward[s, a, k] + gamma * top - q[s, a])
            age += 1
            if terminated[s, a, k] or age == limit:
                t, age = starts[(splitmix(&seed) >> 32) * starts.shape[0] >> 32], 0
            s = t
