// An environment behind the C interface of rlfast.h, with every answer checked.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

#include "rlfast.h"

namespace rlfast {

// The environment failed or broke the interface's rules. Python sees rlfast.SimulatorError.
struct SimulatorError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A state is state_words() words that the caller owns and may copy. A Simulator holds only the
// answer to its latest call, so one serves any number of states; each thread takes its own copy.
// The caller also counts steps against time_limit().
class Simulator {
 public:
  enum class Status {
    ok = RLFAST_OK,
    terminated = RLFAST_TERMINATED,
    truncated = RLFAST_TRUNCATED
  };
  using Word = std::uint64_t;

  // `time_limit` is 0 if there is none.
  Simulator(const rlfast_env& env, std::span<const std::byte> parameters, std::int64_t time_limit);

  [[nodiscard]] std::int64_t state_size() const { return env_.state_size; }
  [[nodiscard]] std::int64_t state_words() const { return words_for(env_.state_size); }
  [[nodiscard]] std::int64_t n_actions() const { return env_.n_actions; }
  [[nodiscard]] std::int64_t n_states() const { return env_.n_states; }
  [[nodiscard]] std::int64_t n_features() const { return env_.n_features; }
  [[nodiscard]] std::int64_t time_limit() const { return time_limit_; }
  [[nodiscard]] bool restricts_actions() const { return env_.legal != nullptr; }

  // `random` is one draw of the caller's generator.
  void reset(Word* state, std::uint64_t random) {
    std::fill_n(state, state_words(), 0);
    const int status = env_.reset(state, random, &out_, parameters_.data());
    if (status != RLFAST_OK) fail_with_status("reset", status);
    check_observation("reset");
  }

  // The action must be legal.
  [[gnu::always_inline]] Status step(Word* state, std::int64_t action, std::uint64_t random) {
    out_.reward = 0;
    const int status = env_.step(state, action, random, &out_, parameters_.data());
    if (status < RLFAST_OK || status > RLFAST_TRUNCATED) fail_with_status("step", status);
    if (!std::isfinite(out_.reward)) fail_with_reward();
    if (status != RLFAST_TERMINATED) check_observation("step");
    return static_cast<Status>(status);
  }

  // Of the latest reset or step. The observation is unchecked if that step terminated.
  [[nodiscard]] double reward() const { return out_.reward; }
  [[nodiscard]] std::uint64_t key() const { return out_.key; }
  [[nodiscard]] std::span<const double> features() const {
    return {out_.features, static_cast<std::size_t>(env_.n_features)};
  }

  // The legal actions of a state that has not terminated: ascending, at least one, and valid
  // until the next call.
  std::span<const std::int32_t> legal_actions(const Word* state) {
    return restricts_actions() ? ask_legal_actions(state) : actions_;
  }

  // The same, as a flag for each action.
  std::span<const std::uint8_t> legal_flags(const Word* state) {
    if (!restricts_actions()) return allowed_;
    std::ranges::fill(allowed_, 0);
    const int status = env_.legal(state, allowed_.data(), parameters_.data());
    if (status != RLFAST_OK) fail_with_status("legal", status);
    if (std::ranges::none_of(allowed_, std::identity())) fail_with_no_action();
    return allowed_;
  }

 private:
  static std::int64_t words_for(std::int64_t bytes) { return (bytes + 7) / 8; }

  [[gnu::always_inline]] void check_observation(const char* function) const {
    if (out_.key > last_key_) fail_with_key(function);
    for (const double feature : features()) {
      if (!std::isfinite(feature)) fail_with_feature(function);
    }
  }

  std::span<const std::int32_t> ask_legal_actions(const Word* state);

  [[noreturn]] static void fail_with_status(const char* function, int status);
  [[noreturn]] static void fail_with_no_action();
  [[noreturn]] void fail_with_reward() const;
  [[noreturn]] void fail_with_key(const char* function) const;
  [[noreturn]] void fail_with_feature(const char* function) const;

  rlfast_env env_;
  std::int64_t time_limit_;
  std::uint64_t last_key_;
  std::vector<Word> parameters_;
  std::vector<std::uint8_t> allowed_;
  std::vector<std::int32_t> actions_;
  rlfast_output out_{};
};

}  // namespace rlfast
