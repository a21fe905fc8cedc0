// Fills one job's bins. Whoever drives the run stops at `goal()` and calls `record`.
#pragma once

#include <algorithm>

#include "learn/sweep.hpp"

namespace rlfast {

class Recorder {
 public:
  Recorder() = default;  // of no job: its goal is never reached

  Recorder(const Records& records, std::size_t job) : records_(&records), job_(job) { aim(); }

  [[nodiscard]] Moment goal() const { return goal_; }
  [[nodiscard]] bool is_done() const { return records_ == nullptr; }

  // `run` has the queries of a Run. If it has overflowed the job ends, with its later bins left
  // blank. Returns the work done, in the unit of the budget.
  template <class AnyRun>
  std::uint64_t record(AnyRun& run) {
    const Records& records = *records_;
    const Moment now = run.now();
    const std::size_t at = job_ * records.edges.size() + bin_;
    const std::uint64_t done = bin_ == 0 ? 0 : records.edges[bin_ - 1];
    const bool ends_bin = (records.by_steps ? now.steps : now.episodes) >= records.edges[bin_];
    const bool measures = ends_bin && !(records.errors.empty() && records.values.empty());
    if (ends_bin) close_bin(at, run.take_tally());

    const bool is_last = bin_ == records.edges.size();
    const Health health =
        is_last || measures || now.steps >= inspection_ ? run.health() : Health::sound;
    if (measures && health != Health::overflowed) measure(at, run.q());
    if (is_last || health == Health::overflowed) {
      finish(now, run.q(), health);
      return records.edges.back() - done;
    }
    inspection_ = next_inspection(now.steps);
    aim();
    return ends_bin ? records.edges[bin_ - 1] - done : 0;
  }

 private:
  void aim() {
    const std::uint64_t edge = records_->edges[bin_];
    goal_ = records_->by_steps ? Moment{std::min(edge, inspection_), kUnlimited}
                               : Moment{inspection_, edge};
  }

  void close_bin(std::size_t at, const Tally& tally);
  void measure(std::size_t at, const TableView& q) const;
  void finish(Moment now, const TableView& q, Health health);

  const Records* records_ = nullptr;
  std::size_t job_ = 0, bin_ = 0;
  std::uint64_t inspection_ = next_inspection(0);
  Moment goal_;
};

}  // namespace rlfast
