#include "plan/repeats.hpp"

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <cstring>

#include "core/random.hpp"

namespace rlfast::plan {
namespace {

constexpr std::int64_t kLeastMeanWidth = 4;
constexpr std::int64_t kLeastPairsPerRow = 4;

// Of a row's ends and middle only. Rows that differ elsewhere merely go unshared.
std::uint64_t fingerprint(const Problem& problem, std::int64_t pair) {
  const auto [first, last] = problem.outcomes(pair);
  std::uint64_t hash = last - first;
  for (const std::int64_t k : {first, (first + last) / 2, last - 1}) {
    hash = mix(hash ^ std::bit_cast<std::uint64_t>(problem.probability[k])) + problem.next[k];
  }
  return hash;
}

bool have_same_row(const Problem& problem, std::int64_t pair, std::int64_t other) {
  const Range one = problem.outcomes(pair);
  const Range two = problem.outcomes(other);
  const auto agree = [&](auto column) {
    return std::memcmp(&column[one.first], &column[two.first], one.size() * sizeof(column[0])) == 0;
  };
  return one.size() == two.size() && agree(problem.next) && agree(problem.probability);
}

// Of 8√n pairs, about a hundred share a row if there are only n / 4 rows, and more if fewer.
bool sample_has_repeats(const Problem& problem) {
  const auto gap = static_cast<std::uint64_t>(std::sqrt(problem.n_pairs()) / 4) + 1;
  boost::unordered_flat_map<std::uint64_t, std::int32_t> seen;
  Random random;
  int repeats = 0;
  for (std::int64_t pair = 0; pair < problem.n_pairs(); pair += 1 + random.below(gap)) {
    repeats += !seen.try_emplace(fingerprint(problem, pair), 0).second;
  }
  return repeats >= 32;
}

}  // namespace

void find_repeats(Problem& problem, const Workers& workers) {
  const std::int64_t n_pairs = problem.n_pairs();
  if (problem.mean_width() < kLeastMeanWidth || !sample_has_repeats(problem)) return;
  boost::unordered_flat_map<std::uint64_t, std::int32_t> rows;
  Table<std::int64_t> distinct;
  Table<std::int32_t> row_of_pair(n_pairs);
  for (const auto pair : Range{0, n_pairs}) {
    workers.poll(pair + 1);
    const auto fresh = static_cast<std::int32_t>(distinct.size());
    const auto [found, is_new] = rows.try_emplace(fingerprint(problem, pair), fresh);
    const bool is_repeat = !is_new && have_same_row(problem, pair, distinct[found->second]);
    row_of_pair[pair] = is_repeat ? found->second : fresh;
    if (!is_repeat) distinct.push_back(pair);
    if (kLeastPairsPerRow * std::ssize(distinct) > n_pairs) return;
  }
  problem.distinct = problem.keep(std::move(distinct));
  problem.row_of_pair = problem.keep(std::move(row_of_pair));
}

}  // namespace rlfast::plan
