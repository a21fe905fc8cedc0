// A Gymnasium environment behind the C interface. Everything here needs the GIL.
#pragma once

#include <optional>
#include <vector>

#include "bindings/bindings.hpp"
#include "envs/partition.hpp"
#include "envs/simulator.hpp"

namespace rlfast::bindings {

// Its state is inside Python, where it cannot be copied. What stands for it is the history since
// the environment was last seeded, which `replay` plays again.
class LiveEnv {
 public:
  // The seed, then an action or kReset for each later call; or empty, if there is none to replay.
  using History = std::vector<std::int64_t>;

  // `actions` holds what to pass to the environment for each action.
  LiveEnv(const py::object& env, py::tuple actions, Partition partition);

  // It refers to this object, and its observations are keys.
  Simulator simulator();

  [[nodiscard]] const History& history() const { return history_; }

  // From then on, `numbers` holds those of the latest observation, and every key is 0.
  void keep_numbers() { numbers_.resize(partition_.axes().size()); }
  [[nodiscard]] std::span<const double> numbers() const { return numbers_; }

  // Makes the next reset a seeded one.
  void forget() { history_.clear(); }

  // Returns the last observation's key, or nothing if no episode is then under way.
  std::optional<std::uint64_t> replay(const History& history);

 private:
  static constexpr std::int64_t kReset = -1;
  // Seeding costs several steps, so it waits for this many; a replay then stays short too.
  static constexpr std::size_t kCallsPerSeed = 1024;
  static constexpr std::size_t kLongestHistory = std::size_t{1} << 17;

  int reset(std::optional<std::int64_t> seed, rlfast_output* out);
  int step(std::int64_t action, rlfast_output* out);
  int legal(std::uint8_t* allowed) const;
  void record(std::int64_t call);
  std::uint64_t key();

  py::object reset_, step_;
  py::tuple actions_;
  Partition partition_;
  py::str mask_name_{"action_mask"};
  py::object observation_, info_;
  History history_;
  std::vector<double> numbers_;
};

}  // namespace rlfast::bindings
