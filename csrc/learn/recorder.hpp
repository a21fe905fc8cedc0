// Fills one job's bins. Whoever drives the run stops at `goal()` and calls `record`.
#pragma once

#include <cmath>

#include "learn/measures.hpp"
#include "learn/sweep.hpp"

namespace rlfast {

class Recorder {
 public:
  Recorder() = default;  // of no job: its goal is never reached

  Recorder(const Records& records, std::size_t job) : records_(&records), job_(job) { aim(); }

  [[nodiscard]] Moment goal() const { return goal_; }
  [[nodiscard]] bool is_done() const { return records_ == nullptr; }

  // `table` gives the run's TableView. Returns the work done, in the unit of the budget.
  template <class Table>
  std::uint64_t record(Moment now, const Tally& tally, Table&& table) {
    const Records& records = *records_;
    const std::size_t at = job_ * records.edges.size() + bin_;
    const double episodes = tally.episodes == 0 ? NAN : static_cast<double>(tally.episodes);
    records.returns[at] = tally.returns / episodes;
    records.lengths[at] = static_cast<double>(tally.lengths) / episodes;
    if (!records.errors.empty() || !records.values.empty()) measure(at, table());

    const std::uint64_t work = records.edges[bin_] - (bin_ == 0 ? 0 : records.edges[bin_ - 1]);
    if (++bin_ < records.edges.size()) {
      aim();
    } else {
      finish(now, table());
    }
    return work;
  }

 private:
  void aim() { (records_->by_steps ? goal_.steps : goal_.episodes) = records_->edges[bin_]; }
  void measure(std::size_t at, const TableView& q) const;
  void finish(Moment now, const TableView& q);

  const Records* records_ = nullptr;
  std::size_t job_ = 0, bin_ = 0;
  Moment goal_;
};

}  // namespace rlfast
