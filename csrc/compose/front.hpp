// The programs that no other beats in both size and loss.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "compose/problem.hpp"

namespace rlfast::compose {

struct Candidate {
  Program program;
  double size = 0;
  double loss = kInfinity;
};

class Front {
 public:
  // Losses up to `exact_loss` count as equal.
  explicit Front(double exact_loss) : exact_loss_(exact_loss) {}

  // By rising size and falling loss.
  [[nodiscard]] const std::vector<Candidate>& members() const { return members_; }
  [[nodiscard]] double least_loss() const {
    return members_.empty() ? kInfinity : members_.back().loss;
  }

  [[nodiscard]] bool admits(double size, double loss) const {
    const auto rival = std::find_if(members_.rbegin(), members_.rend(),
                                    [&](const Candidate& member) { return member.size <= size; });
    return rival == members_.rend() ? loss < kInfinity : is_less(loss, rival->loss);
  }

  void offer(const Candidate& candidate) {
    if (!admits(candidate.size, candidate.loss)) return;
    std::erase_if(members_, [&](const Candidate& member) {
      return member.size >= candidate.size && !is_less(member.loss, candidate.loss);
    });
    const auto place = std::ranges::upper_bound(members_, candidate.size, {}, &Candidate::size);
    members_.insert(place, candidate);
  }

  // The member with the shortest description. The front must not be empty.
  [[nodiscard]] const Candidate& best(const Problem& problem) const {
    return *std::ranges::min_element(members_, {}, [&](const Candidate& member) {
      return problem.description_length(member.loss, member.size);
    });
  }

 private:
  // Rounding error alone never earns a place.
  [[nodiscard]] bool is_less(double loss, double other) const {
    return other > exact_loss_ && loss < other * (1 - 1e-9);
  }

  double exact_loss_;
  std::vector<Candidate> members_;
};

}  // namespace rlfast::compose
