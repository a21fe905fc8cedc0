// Reads an observation that Python made: numbers in any nest of tuples, lists, arrays and dicts.
#pragma once

#include "bindings/bindings.hpp"
#include "envs/partition.hpp"

namespace rlfast::bindings {

// Throws std::invalid_argument, with the reason, if the observation is in no cell.
std::uint64_t key_of(const Partition& partition, py::handle observation);

}  // namespace rlfast::bindings
