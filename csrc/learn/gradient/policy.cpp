#include "learn/gradient/policy.hpp"

namespace rlfast::gradient {

std::unique_ptr<Policy> make_policy(const Design& design, std::uint64_t seed) {
  constexpr std::int64_t kWidest = 1 << 28;
  require(design.n_actions > 0 && design.n_features >= 0 && design.hidden >= 0 &&
              std::max({design.n_actions, design.n_features, design.hidden}) <= kWidest,
          "the policy's size is out of range");
  return dispatch([&]<Level kLevel>() { return make_policy_at<kLevel>(design, seed); });
}

}  // namespace rlfast::gradient
