// What a policy sees at one step, and the record of the steps that it will learn from.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "core/require.hpp"

namespace rlfast::gradient {

// Vectors are padded with zeros to whole groups, and sums run in this many lanes at every level.
inline constexpr std::int64_t kGroup = 8;

constexpr std::int64_t padded(std::int64_t size) { return (size + kGroup - 1) / kGroup * kGroup; }

struct Sight {
  std::int64_t state = 0;               // if observations are discrete
  const double* features = nullptr;     // otherwise
  std::span<const std::int32_t> legal;  // ascending; empty if every action is legal

  // The action at a position among the legal ones.
  [[nodiscard]] std::int32_t action(std::int32_t choice) const {
    return legal.empty() ? choice : legal[choice];
  }
};

// A mask as a sight's list of legal actions, which is kept in `list`.
inline std::span<const std::int32_t> list_legal(std::span<const bool> mask,
                                                std::vector<std::int32_t>& list) {
  list.clear();
  for (std::int32_t action = 0; action < std::ssize(mask); ++action) {
    if (mask[action]) list.push_back(action);
  }
  require(!list.empty(), "legal has a row in which no action is allowed");
  return list;
}

class Episode {
 public:
  struct Step {
    std::int64_t state;
    std::int64_t first_legal;
    std::int32_t n_legal;
    std::int32_t choice;  // the position of the action among the legal ones
    double reward;
  };

  explicit Episode(std::int64_t n_features)
      : n_features_(n_features), stride_(padded(n_features)) {}

  [[nodiscard]] std::int64_t length() const { return length_; }
  [[nodiscard]] const Step& operator[](std::int64_t t) const { return steps_[t]; }

  // Its features are aligned and padded.
  [[nodiscard]] Sight sight(std::int64_t t) const {
    const Step& step = steps_[t];
    return {step.state,
            features_.data() + t * stride_,
            {legal_.data() + step.first_legal, static_cast<std::size_t>(step.n_legal)}};
  }

  // Adds a step, whose choice and reward the caller fills in.
  [[gnu::always_inline]] Step& begin_step(const Sight& sight) {
    if (length_ == capacity_) grow();
    double* features = features_.data() + length_ * stride_;
    for (std::int64_t i = 0; i < n_features_; ++i) features[i] = sight.features[i];
    Step& step = steps_[length_++];
    step.state = sight.state;
    step.first_legal = std::ssize(legal_);
    step.n_legal = static_cast<std::int32_t>(sight.legal.size());
    if (!sight.legal.empty()) legal_.insert(legal_.end(), sight.legal.begin(), sight.legal.end());
    return step;
  }

  // Forgets all else, and returns this sight in the form that policies take.
  Sight only(const Sight& seen) {
    clear();
    begin_step(seen);
    return sight(0);
  }

  void clear() {
    length_ = 0;
    legal_.clear();
  }

 private:
  [[gnu::noinline]] void grow() {
    const std::int64_t capacity = std::max<std::int64_t>(1, 2 * capacity_);
    steps_.resize(capacity);
    features_.resize(capacity * stride_);
    capacity_ = capacity;
  }

  std::int64_t n_features_, stride_;
  std::int64_t length_ = 0, capacity_ = 0;
  std::vector<Step> steps_;
  Buffer<double> features_;
  std::vector<std::int32_t> legal_;
};

}  // namespace rlfast::gradient
