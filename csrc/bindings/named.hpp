// Options cross from Python as words.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

namespace rlfast::bindings {

// An enumerator from its name. The `names`, separated by spaces, are in the enumerators' order.
template <class Enum>
Enum named(std::string_view names, std::string_view name) {
  for (int index = 0; !names.empty(); ++index) {
    const std::string_view first = names.substr(0, names.find(' '));
    if (first == name) return static_cast<Enum>(index);
    names.remove_prefix(std::min(first.size() + 1, names.size()));
  }
  throw std::invalid_argument("this version of rlfast does not know '" + std::string(name) + "'");
}

}  // namespace rlfast::bindings
