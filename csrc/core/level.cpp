#include "core/level.hpp"

#include <array>
#include <atomic>
#include <stdexcept>
#include <string>

namespace rlfast {
namespace {

std::atomic<Level>& chosen_level() {
  static std::atomic<Level> level{supported_levels().back()};
  return level;
}

}  // namespace

std::vector<Level> supported_levels() {
  std::vector<Level> levels{Level::baseline};
#ifdef __x86_64__
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("fma"))) {
    return levels;
  }
  levels.push_back(Level::avx2);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    levels.push_back(Level::avx512);
  }
#endif
  return levels;
}

std::string_view name_of(Level level) {
  constexpr std::array<std::string_view, 3> kNames{"baseline", "avx2", "avx512"};
  return kNames.at(static_cast<std::size_t>(level));
}

Level active_level() { return chosen_level().load(std::memory_order_relaxed); }

void set_active_level(std::string_view name) {
  std::string choices;
  for (const Level level : supported_levels()) {
    if (name_of(level) == name) return chosen_level().store(level);
    choices.append(choices.empty() ? "" : ", ").append(name_of(level));
  }
  throw std::invalid_argument("the instruction-set level '" + std::string(name) +
                              "' is not one that this processor runs: " + choices);
}

}  // namespace rlfast
