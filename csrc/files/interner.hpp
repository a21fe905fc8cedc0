// Numbers byte strings, such as the labels in a table, in the order of their first appearance.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/buffer.hpp"

namespace rlfast {

// A hash table of its own, since none at hand lets a batch of look-ups overlap their cache misses.
class Interner {
 public:
  // Writes the number of each key to `codes`. Throws past 2^31 keys or 4 GiB of them.
  void add(std::span<const std::string_view> keys, std::int64_t* codes);

  [[nodiscard]] std::size_t size() const { return ends_.size() - 1; }
  [[nodiscard]] std::string_view key(std::size_t code) const {
    return bytes().substr(ends_[code], ends_[code + 1] - ends_[code]);
  }
  // All keys, end to end.
  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t code = -1;  // negative while the slot is free
    std::uint32_t offset = 0;
    std::uint32_t length = 0;
  };

  Slot& slot_at(std::size_t position) { return slots_[position & (slots_.size() - 1)]; }
  std::int32_t find_or_insert(std::string_view key, std::uint32_t hash, std::size_t position);
  void grow();

  Buffer<Slot> slots_ = Buffer<Slot>(256);  // a power of two, at most half full
  Buffer<char> bytes_;
  std::vector<std::uint32_t> ends_{0};
};

}  // namespace rlfast
