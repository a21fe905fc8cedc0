#include "compose/kernels.hpp"

namespace rlfast::compose {

const Kernels& active_kernels() {
  return dispatch([]<Level level>() -> const Kernels& { return kernels_at<level>(); });
}

}  // namespace rlfast::compose
