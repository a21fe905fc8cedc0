// Monte Carlo tree search over any Game. Only *.simd.cpp files include this.
//
// With rollouts alone, each thread grows a tree of its own and their roots are pooled. With an
// evaluator there is one tree: virtual losses spread a batch of descents over distinct leaves, and
// the other threads play those leaves' rollouts while the evaluator works.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "core/require.hpp"
#include "core/threads.hpp"
#include "search/grower.hpp"
#include "search/summary.hpp"

namespace rlfast::RLFAST_LEVEL {

template <Game G>
class Search final : public search::Searcher {
  using Clock = Monitor::Clock;
  using Seconds = std::chrono::duration<double>;

 public:
  Search(const G& root, const search::Settings& settings, search::Evaluator<G> evaluator)
      : root_(root), evaluator_(std::move(evaluator)) {
    require(settings.threads > 0 && settings.batch > 0 && settings.virtual_loss > 0 &&
                settings.expand_after > 0 && settings.memory > 0,
            "the search's settings must be positive");
    require(root.rules().n_moves <= search::Edge::kMaxMoves, "the game has too many moves");
    const int n_trees = evaluator_ ? 1 : settings.threads;
    growers_.reserve(n_trees);
    for (int i = 0; i < n_trees; ++i)
      growers_.emplace_back(root_, settings, evaluator_, i, n_trees);
  }
  Search(const Search&) = delete;  // the growers refer to its members

  void run(const search::Budget& budget, Monitor& monitor) override {
    require(!root_.is_over(), "the game is over, so there is no move to search for");
    require(budget.simulations > 0 && budget.simulations <= search::kMaxVisits,
            "the number of simulations is out of range");
    const auto began = Clock::now();
    const int n_trees = static_cast<int>(growers_.size());
    simulations_ = 0;
    run_on_threads(n_trees, monitor, [&](int thread) {
      const std::int64_t share = (budget.simulations + n_trees - 1 - thread) / n_trees;
      grow(growers_[thread], {share, budget.seconds}, began, monitor);
    });
  }

  [[nodiscard]] search::Summary summary() const override {
    std::vector<search::Node*> roots;
    std::int64_t bytes = 0;
    for (const Grower<G>& grower : growers_) {
      if (grower.tree.root != search::kNoNode) roots.push_back(&grower.tree[grower.tree.root]);
      bytes += grower.tree.bytes();
    }
    search::Summary summary = search::summarise(roots, root_.rules().win);
    summary.simulations = simulations_;
    summary.bytes = bytes;
    return summary;
  }

  void advance(Move move) override {
    require(!root_.rules().has_chance, "a tree cannot be kept across a move that involves chance");
    require_legal(root_, move);
    Random unused;
    root_.play(move, unused);
    for (Grower<G>& grower : growers_) grower.tree.advance(move);
  }

 private:
  // Simulations take from nanoseconds to seconds, so the clock is read at a stride that adapts.
  void grow(Grower<G>& grower, const search::Budget& budget, Clock::time_point began,
            Monitor& monitor) {
    constexpr std::chrono::microseconds kStrideTime{50};
    grower.prepare(budget.simulations);
    std::int64_t left = budget.simulations;
    std::int64_t stride = 1;
    for (auto last = began; left > 0 && !grower.is_finished();) {
      std::int64_t done = 0;
      while (done < std::min(stride, left) && !grower.is_finished() && !monitor.stopped()) {
        done += grower.simulate(left - done, monitor);
      }
      left -= done;
      simulations_ += done;
      const auto now = Clock::now();
      if (!monitor.proceed(done) || Seconds(now - began).count() >= budget.seconds) return;
      stride = now - last < kStrideTime ? 2 * stride : (stride + 1) / 2;
      last = now;
    }
  }

  G root_;
  search::Evaluator<G> evaluator_;
  std::vector<Grower<G>> growers_;
  std::atomic<std::int64_t> simulations_ = 0;
};

}  // namespace rlfast::RLFAST_LEVEL

namespace rlfast::search {

template <Level, Game G>
std::unique_ptr<Searcher> make_searcher_at(const G& root, const Settings& settings,
                                           Evaluator<G> evaluator) {
  return std::make_unique<RLFAST_LEVEL::Search<G>>(root, settings, std::move(evaluator));
}

}  // namespace rlfast::search
