// A priority queue of small integers, each in it at most once. Among equals the lowest comes first.
#pragma once

#include <cstdint>
#include <vector>

namespace rlfast {

class IndexedHeap {
 public:
  struct Entry {
    double priority;
    std::uint64_t item;

    [[nodiscard]] bool precedes(const Entry& other) const {
      return (priority > other.priority) | ((priority == other.priority) & (item < other.item));
    }
  };

  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] const std::vector<Entry>& entries() const { return heap_; }

  // Adds the item, or raises its priority if that is lower.
  void raise(std::uint64_t item, double priority) {
    if (item >= place_of_.size()) place_of_.resize(item + 1, kAbsent);
    std::size_t place = place_of_[item];
    if (place == kAbsent) {
      place = heap_.size();
      heap_.emplace_back();
    } else if (heap_[place].priority >= priority) {
      return;
    }
    sift_up(place, {priority, item});
  }

  std::uint64_t pop() {
    const std::uint64_t top = heap_.front().item;
    const Entry last = heap_.back();
    heap_.pop_back();
    if (!heap_.empty()) {
      // The hole sinks to a leaf with no unpredictable branch, and `last` rarely rises far from it.
      std::size_t hole = 0;
      for (std::size_t child = 1; child < heap_.size(); child = 2 * hole + 1) {
        child += child + 1 < heap_.size() && heap_[child + 1].precedes(heap_[child]);
        put(hole, heap_[child]);
        hole = child;
      }
      sift_up(hole, last);
    }
    place_of_[top] = kAbsent;
    return top;
  }

 private:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  void put(std::size_t place, Entry entry) {
    heap_[place] = entry;
    place_of_[entry.item] = place;
  }

  void sift_up(std::size_t place, Entry entry) {
    for (; place > 0 && entry.precedes(heap_[(place - 1) / 2]); place = (place - 1) / 2) {
      put(place, heap_[(place - 1) / 2]);
    }
    put(place, entry);
  }

  std::vector<Entry> heap_;
  std::vector<std::uint32_t> place_of_;
};

}  // namespace rlfast
