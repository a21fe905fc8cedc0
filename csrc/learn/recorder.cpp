#include "learn/recorder.hpp"

#include <cmath>

#include "learn/measures.hpp"

namespace rlfast {

void Recorder::close_bin(std::size_t at, const Tally& tally) {
  const double episodes = tally.episodes == 0 ? NAN : static_cast<double>(tally.episodes);
  records_->returns[at] = tally.returns / episodes;
  records_->lengths[at] = static_cast<double>(tally.lengths) / episodes;
  ++bin_;
}

void Recorder::measure(std::size_t at, const TableView& q) const {
  if (!records_->errors.empty()) records_->errors[at] = largest_error(q, records_->truth);
  if (!records_->values.empty()) {
    std::vector<std::int64_t> policy(q.n_states);
    find_greedy_actions(q, policy);
    records_->values[at] = records_->evaluate(job_, policy);
  }
}

void Recorder::finish(Moment now, const TableView& q, Health health) {
  const std::size_t cells = records_->q.size() / records_->steps.size();
  if (cells != 0) copy_table(q, records_->q.subspan(job_ * cells, cells));
  records_->has_diverged[job_] = health != Health::sound;
  records_->steps[job_] = static_cast<std::int64_t>(now.steps);
  *this = {};
}

}  // namespace rlfast
