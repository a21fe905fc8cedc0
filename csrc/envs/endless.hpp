#pragma once

#include <cstdint>
#include <optional>

#include "envs/model.hpp"

namespace rlfast {

// A state that episodes can reach and from which no actions ever end one, if there is any.
std::optional<std::int64_t> find_endless_state(const Model& model);

}  // namespace rlfast
