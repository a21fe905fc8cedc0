// Random numbers: SFC64, which vectorises well and gives the same bits as NumPy's.
#pragma once

#include <cmath>
#include <cstdint>

namespace rlfast {

// Word is std::uint64_t, or a vector of them that advances one generator per lane.
template <class Word>
struct Sfc64 {
  Word a, b, c, counter;

  [[gnu::always_inline]] Word next() {
    const Word result = a + b + counter;
    counter = counter + Word(1);
    a = b ^ (b >> 11);
    b = c + (c << 3);
    c = ((c << 24) | (c >> 40)) + result;
    return result;
  }
};

// The SplitMix64 finaliser: a bijection in which every input bit affects every output bit.
constexpr std::uint64_t mix(std::uint64_t x) {
  x += 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

struct Random : Sfc64<std::uint64_t> {
  // Different streams of one seed are independent.
  explicit Random(std::uint64_t seed = 0, std::uint64_t stream = 0)
      : Sfc64{mix(seed), mix(stream), mix(mix(seed) ^ stream), 1} {
    for (int i = 0; i < 12; ++i) next();
  }

  // Uniform in [0, n), for n up to 2^32.
  std::uint64_t below(std::uint64_t n) { return ((next() >> 32) * n) >> 32; }

  // Uniform in [0, 1).
  double uniform() {
    return static_cast<double>(static_cast<std::int64_t>(next() >> 11)) * 0x1p-53;
  }

  // Standard normal, by Marsaglia's polar method.
  double normal() {
    while (true) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      const double square = x * x + y * y;
      if (square > 0 && square < 1) return x * std::sqrt(-2 * std::log(square) / square);
    }
  }
};

}  // namespace rlfast
