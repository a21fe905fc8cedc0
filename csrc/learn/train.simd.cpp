// The learning kernels of one instruction-set level.
#include "core/simd.hpp"
