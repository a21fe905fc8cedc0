#include "plan/gauss_seidel.hpp"

#include <atomic>
#include <thread>

#include "core/require.hpp"
#include "plan/graph.hpp"

namespace rlfast::plan {
namespace {

constexpr std::int64_t kBlock = 512;
constexpr std::int64_t kSweepsPerFullOne = 16;
constexpr double kLeastScale = 1e-6;  // or a loop that is all but sure would magnify rounding

}  // namespace

GaussSeidel::GaussSeidel(const Problem& problem, const Workers& workers)
    : order_(outward_from_goals(problem, workers).order),
      ordered_(problem.reorder(order_, workers)),
      stretch_(problem.n_pairs(), 1),
      v_(problem.n_states(), 0),
      awaited_((problem.n_states() + kBlock - 1) / kBlock, 0) {
  for (const auto block : Range{0, std::ssize(awaited_)}) {
    std::int64_t first = block * kBlock;
    std::int64_t last = first;
    for (const auto state : states_of(block)) {
      for (const auto k : ordered_.edges(state)) {
        const std::int64_t next = ordered_.is_terminal(ordered_.next[k]) ? state : ordered_.next[k];
        first = std::min(first, next);
        last = std::max(last, next);
      }
    }
    // A block waits for those that it reads, and for those that have yet to read it.
    awaited_[block] = std::max(awaited_[block], last / kBlock + 1);
    awaited_[first / kBlock] = std::max(awaited_[first / kBlock], block + 1);
  }
  for (const auto block : Range{1, std::ssize(awaited_)}) {
    awaited_[block] = std::max(awaited_[block], awaited_[block - 1]);
  }
}

Range GaussSeidel::states_of(std::int64_t block) const {
  return {block * kBlock, std::min((block + 1) * kBlock, ordered_.n_states())};
}

void GaussSeidel::restart(Values v, double boldness, const Workers& workers) {
  require(v.size() == v_.size(), "there must be a value per state");
  n_settled_ = 0;
  ordered_.for_states(workers, [&](std::int64_t begin, std::int64_t end) {
    for (const auto state : Range{begin, end}) {
      bool is_absorbing = ordered_.gamma < 1 && !ordered_.is_terminal(state);
      double best_pay = -kInfinity;
      for (const auto pair : ordered_.pairs(state)) {
        double settled = 0;
        double ahead = 0;
        for (const auto k : ordered_.outcomes(pair)) {
          const std::int32_t next = ordered_.next[k];
          const bool is_ahead = next > state && !ordered_.is_terminal(next);
          (is_ahead ? ahead : settled) += next == state ? 0 : ordered_.probability[k];
        }
        const double fixed = settled + ahead - boldness * std::min(ahead, settled / 2);
        const double scale = 1 - ordered_.gamma + ordered_.gamma * fixed;
        stretch_[pair] = static_cast<float>(1 / std::max(scale, kLeastScale));
        is_absorbing = is_absorbing && settled + ahead == 0;
        best_pay = std::max(best_pay, ordered_.reward[pair]);
      }
      // With a slight discount, sweeps would be slow to bring such a state to its value.
      v_[state] = is_absorbing ? best_pay / (1 - ordered_.gamma) : v[order_[state]];
    }
  });
}

Change GaussSeidel::sweep(int count, double negligible, const Workers& workers) {
  require(count > 0, "there must be a sweep");
  const auto sweep_block = dispatch([]<Level kLevel>() { return &sweep_in_place<kLevel>; });
  n_sweeps_ += count;
  if (n_sweeps_ % kSweepsPerFullOne < count) n_settled_ = 0;
  const Range blocks{n_settled_, std::ssize(awaited_)};
  const std::int64_t lag = awaited_[blocks.first] - blocks.first;
  const auto threads = static_cast<int>(
      std::clamp<std::int64_t>(blocks.size() / (8 * lag), 1, std::min(count, workers.threads)));

  struct alignas(64) Progress {
    std::atomic<std::int64_t> blocks{0};
  };
  std::vector<Progress> done(count);
  Change change;
  run_on_threads(threads, workers.monitor, [&](int thread) {
    for (int sweep = thread; sweep < count; sweep += threads) {
      for (const auto block : blocks) {
        if (block % 16 == 15 && !workers.monitor.proceed()) return;
        while (sweep > 0 &&
               done[sweep - 1].blocks.load(std::memory_order_acquire) < awaited_[block]) {
          if (!workers.monitor.proceed()) return;
          std::this_thread::yield();
        }
        const Change part = sweep_block(ordered_, stretch_.data(), v_.data(), states_of(block));
        done[sweep].blocks.store(block + 1, std::memory_order_release);
        if (sweep < count - 1) continue;
        change.merge(part);
        if (change.largest() < negligible) n_settled_ = block;
      }
    }
  });
  if (change.largest() < 8 * negligible) n_settled_ = 0;
  return change;
}

Table<double> GaussSeidel::values() const {
  Table<double> v(v_.size());
  for (const auto i : Range{0, std::ssize(v_)}) v[order_[i]] = v_[i];
  return v;
}

}  // namespace rlfast::plan
