// The state of a paused kernel as named arrays, which Python keeps, saves and hands back.
//
// A class lists its fields once, in `persist(Snapshot&)`, which both stores and restores them.
// The names and the layouts of the fields are part of the saved format.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "core/buffer.hpp"

namespace rlfast {

class Snapshot {
 public:
  std::map<std::string, Buffer<double>> reals;
  std::map<std::string, Buffer<std::uint64_t>> words;
  bool is_restoring = false;

  // A table that keeps its size. Storing takes its memory, so the kernel cannot go on afterwards.
  void table(const std::string& name, Buffer<double>& values) {
    if (values.empty()) return;
    if (is_restoring) check(reals[name].size() == values.size(), name);
    std::swap(reals[name], values);
  }

  // A value made of 8-byte fields.
  template <class T>
  void value(const std::string& name, T& value) {
    auto& stored = words[name];
    if (is_restoring) check(stored.size() == words_in<T>(), name);
    exchange(stored, &value, 1);
  }

  // The same, for a value that a saved run may lack.
  template <class T>
  void value_or(const std::string& name, T& field, T if_absent) {
    if (is_restoring && !words.contains(name)) {
      field = if_absent;
    } else {
      value(name, field);
    }
  }

  // A vector of such values.
  template <class T, class Allocator>
  void list(const std::string& name, std::vector<T, Allocator>& values) {
    auto& stored = words[name];
    if (is_restoring) {
      check(stored.size() % words_in<T>() == 0, name);
      values.resize(stored.size() / words_in<T>());
    }
    exchange(stored, values.data(), values.size());
  }

  // A snapshot may come from a file, so restored indices are checked before use.
  void check(bool is_valid, const std::string& name) const {
    if (is_restoring && !is_valid) {
      throw std::invalid_argument("the run's saved '" + name + "' is damaged");
    }
  }

 private:
  template <class T>
  static constexpr std::size_t words_in() {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % sizeof(std::uint64_t) == 0);
    return sizeof(T) / sizeof(std::uint64_t);
  }

  template <class T>
  void exchange(Buffer<std::uint64_t>& stored, T* values, std::size_t count) const {
    stored.resize(count * words_in<T>());
    if (count == 0) return;
    if (is_restoring) {
      std::memcpy(static_cast<void*>(values), stored.data(), count * sizeof(T));
    } else {
      std::memcpy(stored.data(), values, count * sizeof(T));
    }
  }
};

}  // namespace rlfast
