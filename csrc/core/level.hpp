// Instruction-set levels, and the choice between them at run time.
//
// A header declares `template <Level> Result kernel(...)`. A *.simd.cpp file, which is compiled
// once per level, defines `kernel<kLevel>`. Callers reach the right one through `dispatch`.
#pragma once

#include <string_view>
#include <vector>

namespace rlfast {

// The baseline is SSE2 on x86-64 and NEON on Arm; the others are x86-64-v3 and x86-64-v4.
enum class Level { baseline, avx2, avx512 };

// The levels that this processor runs, slowest first.
std::vector<Level> supported_levels();
std::string_view name_of(Level level);

Level active_level();
void set_active_level(std::string_view name);

// Calls `call.operator()<level>()` for the active level.
template <class Call>
decltype(auto) dispatch(Call&& call) {
#ifdef __x86_64__
  const Level level = active_level();
  if (level == Level::avx512) return call.template operator()<Level::avx512>();
  if (level == Level::avx2) return call.template operator()<Level::avx2>();
#endif
  return call.template operator()<Level::baseline>();
}

}  // namespace rlfast
