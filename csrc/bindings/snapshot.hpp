// A snapshot as a dict of NumPy arrays, and back.
#pragma once

#include <pybind11/typing.h>

#include "bindings/bindings.hpp"
#include "core/snapshot.hpp"

namespace rlfast::bindings {

using NamedArrays = py::typing::Dict<py::str, py::object>;

inline NamedArrays arrays_of(Snapshot&& snapshot) {
  NamedArrays arrays;
  for (auto& [name, values] : snapshot.reals) arrays[name.c_str()] = to_numpy(std::move(values));
  for (auto& [name, values] : snapshot.words) {
    if (!values.empty()) arrays[name.c_str()] = to_numpy(std::move(values));
  }
  return arrays;
}

inline Snapshot snapshot_of(const NamedArrays& arrays) {
  Snapshot snapshot;
  const auto copy = []<class T>(py::handle source, Buffer<T>& target) {
    const auto array = source.cast<Array<T>>();
    target.assign(array.data(), array.data() + array.size());
  };
  for (const auto [name, array] : arrays) {
    if (py::isinstance<Array<std::uint64_t>>(array)) {
      copy(array, snapshot.words[name.cast<std::string>()]);
    } else {
      copy(array, snapshot.reals[name.cast<std::string>()]);
    }
  }
  return snapshot;
}

}  // namespace rlfast::bindings
