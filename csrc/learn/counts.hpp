// Visit counts, which take no memory unless a schedule or a bonus needs them.
#pragma once

#include <algorithm>

#include "core/snapshot.hpp"
#include "learn/cells.hpp"
#include "learn/schedule.hpp"

namespace rlfast::RLFAST_LEVEL {

template <class Lanes>
class Counts {
 public:
  using Real = Lanes::Real;
  using Word = Lanes::Word;

  explicit Counts(bool is_kept) : is_kept_(is_kept) {}

  [[nodiscard]] bool is_kept() const { return is_kept_; }
  void resize(std::uint64_t size) { cells_.resize(is_kept_ ? size : 0); }
  void clear(int lane) { std::ranges::fill(cells_.lane(lane), 0.0); }

  [[nodiscard]] RLFAST_INLINE Word offset(const Word& index) const { return cells_.offset(index); }
  [[nodiscard]] RLFAST_INLINE Real get(const Word& offset) const { return cells_.get(offset); }

  [[nodiscard]] const double* from(std::uint64_t offset) const { return &cells_.memory[offset]; }

  // Returns the new count.
  RLFAST_INLINE Real add(const Word& offset) {
    return cells_.update(offset, [](const Real& count) { return count + 1.0; });
  }

  RLFAST_INLINE void prefetch_count(const Word& offset) const {
    if (is_kept_) prefetch(cells_.memory.data(), offset);
  }

  void persist(Snapshot& snapshot, const char* name) {
    snapshot.table(name, cells_.memory);
    const auto is_count = [](double count) { return count >= 0 && count <= PowerTable::kMaxCount; };
    snapshot.check(std::ranges::all_of(cells_.memory, is_count), name);
  }

 private:
  Cells<Lanes> cells_;
  bool is_kept_;
};

}  // namespace rlfast::RLFAST_LEVEL
