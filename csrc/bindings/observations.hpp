// Reads an observation that Python made: numbers in any nest of tuples, lists, arrays and dicts.
#pragma once

#include "bindings/bindings.hpp"
#include "envs/partition.hpp"

namespace rlfast::bindings {

// Throws std::invalid_argument, with the reason, if the observation is in no cell.
// Unless `numbers` is empty, it receives the observation's, one for each axis; they must be finite.
std::uint64_t key_of(const Partition& partition, py::handle observation,
                     std::span<double> numbers = {});

}  // namespace rlfast::bindings
