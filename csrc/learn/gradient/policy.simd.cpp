#include "learn/gradient/layered.hpp"
#include "learn/gradient/table.hpp"

namespace rlfast::gradient {

template <>
std::unique_ptr<Policy> make_policy_at<RLFAST_LEVEL::kLevel>(const Design& design,
                                                             std::uint64_t seed) {
  using namespace RLFAST_LEVEL::parts;
  if (design.hidden > 0) return std::make_unique<LayeredPolicy<true>>(design, seed);
  if (design.n_features > 0) return std::make_unique<LayeredPolicy<false>>(design, seed);
  return std::make_unique<TablePolicy>(design);
}

}  // namespace rlfast::gradient
