#include "files/interner.hpp"

#include <algorithm>
#include <array>
#include <boost/container_hash/hash.hpp>
#include <utility>

#include "core/require.hpp"

namespace rlfast {

void Interner::add(std::span<const std::string_view> keys, std::int64_t* codes) {
  constexpr std::size_t kBatch = 64;
  std::array<std::uint32_t, kBatch> hashes{};
  std::array<std::size_t, kBatch> positions{};
  for (std::size_t first = 0; first < keys.size(); first += kBatch) {
    const auto batch = keys.subspan(first, std::min(kBatch, keys.size() - first));
    if (2 * (size() + kBatch) > slots_.size()) grow();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      hashes[i] = static_cast<std::uint32_t>(boost::hash<std::string_view>{}(batch[i]));
      __builtin_prefetch(&slot_at(hashes[i]));
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      std::size_t position = hashes[i];
      while (slot_at(position).hash != hashes[i] && slot_at(position).code >= 0) ++position;
      const Slot& likely = slot_at(position);
      __builtin_prefetch(bytes_.data() + likely.offset);
      __builtin_prefetch(bytes_.data() + likely.offset + likely.length);
      positions[i] = position;
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      codes[first + i] = find_or_insert(batch[i], hashes[i], positions[i]);
    }
  }
}

std::int32_t Interner::find_or_insert(std::string_view key, std::uint32_t hash,
                                      std::size_t position) {
  for (;; ++position) {
    Slot& slot = slot_at(position);
    if (slot.code < 0) {
      require(size() < INT32_MAX && bytes_.size() + key.size() < UINT32_MAX,
              "the distinct labels are past the limit of 4 GiB");
      bytes_.insert(bytes_.end(), key.begin(), key.end());
      ends_.push_back(static_cast<std::uint32_t>(bytes_.size()));
      const std::size_t code = size() - 1;
      slot = {hash, static_cast<std::int32_t>(code), ends_[code],
              static_cast<std::uint32_t>(key.size())};
      return slot.code;
    }
    if (slot.hash == hash && key == std::string_view(bytes_.data() + slot.offset, slot.length)) {
      return slot.code;
    }
  }
}

void Interner::grow() {
  const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>(2 * slots_.size()));
  for (const Slot& slot : old) {
    if (slot.code < 0) continue;
    std::size_t position = slot.hash;
    while (slot_at(position).code >= 0) ++position;
    slot_at(position) = slot;
  }
}

}  // namespace rlfast
