// Episodes of one simulator that advance together, for a policy that is computed elsewhere.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "envs/simulator.hpp"

namespace rlfast::gradient {

class Batch {
 public:
  // A row for each step, in order of time. The last `playing()` rows await their actions.
  struct Record {
    std::vector<std::int64_t> episode, time;
    std::vector<std::int64_t> keys;  // if the simulator has no features
    std::vector<double> features;
    std::vector<std::uint8_t> legal;  // if the simulator restricts actions
    std::vector<std::int64_t> actions;
    std::vector<double> rewards;
  };

  // Episode i draws from stream `first_stream + i`, and is cut after `limit` steps.
  Batch(Simulator simulator, std::int64_t episodes, std::int64_t limit, std::uint64_t seed,
        std::uint64_t first_stream);

  [[nodiscard]] const Simulator& simulator() const { return simulator_; }
  [[nodiscard]] const Record& record() const { return record_; }
  [[nodiscard]] std::int64_t playing() const {
    return std::ssize(record_.episode) - std::ssize(record_.actions);
  }

  // Takes a step in each episode under way, given a row of logits for each. Returns false, and
  // cannot go on, if a row has no softmax.
  [[nodiscard]] bool advance(std::span<const double> logits, bool greedy);

  // The discounted return from each step that has been taken.
  [[nodiscard]] std::vector<double> returns(double gamma) const;

 private:
  Simulator::Word* state(std::int64_t episode) {
    return states_.data() + episode * simulator_.state_words();
  }
  void observe(std::int64_t episode, std::int64_t time);

  Simulator simulator_;
  std::int64_t limit_;
  std::vector<Simulator::Word> states_;
  std::vector<Random> randoms_;
  Record record_;
};

}  // namespace rlfast::gradient
