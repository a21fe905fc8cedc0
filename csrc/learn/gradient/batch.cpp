#include "learn/gradient/batch.hpp"

#include <cmath>

#include "core/require.hpp"
#include "learn/gradient/softmax.hpp"

namespace rlfast::gradient {

Batch::Batch(Simulator simulator, std::int64_t episodes, std::int64_t limit, std::uint64_t seed,
             std::uint64_t first_stream)
    : simulator_(std::move(simulator)), limit_(limit) {
  require(episodes > 0 && episodes <= INT32_MAX, "the number of episodes is out of range");
  states_.resize(episodes * simulator_.state_words() + 1);
  for (std::int64_t episode = 0; episode < episodes; ++episode) {
    simulator_.reset(state(episode), randoms_.emplace_back(seed, first_stream + episode).next());
    observe(episode, 0);
  }
}

bool Batch::advance(std::span<const double> logits, bool greedy) {
  const std::int64_t n_actions = simulator_.n_actions();
  const std::int64_t count = playing();
  require(std::ssize(logits) == count * n_actions, "the logits have the wrong shape");
  std::vector<double> choices;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t row = std::ssize(record_.actions);
    const std::int64_t episode = record_.episode[row];
    const std::int64_t time = record_.time[row] + 1;
    const auto legal = simulator_.legal_actions(state(episode));
    choices.clear();
    for (const std::int32_t action : legal) choices.push_back(logits[i * n_actions + action]);
    const auto top = std::ranges::max_element(choices);
    const bool has_nan = std::ranges::any_of(choices, [](double x) { return std::isnan(x); });
    if (has_nan || !std::isfinite(*top)) return false;

    Random& random = randoms_[episode];
    const std::int32_t action =
        legal[greedy ? top - choices.begin() : draw(choices, random.uniform())];
    const auto status = simulator_.step(state(episode), action, random.next());
    record_.actions.push_back(action);
    record_.rewards.push_back(simulator_.reward());
    if (status == Simulator::Status::ok && time < limit_) observe(episode, time);
  }
  return true;
}

std::vector<double> Batch::returns(double gamma) const {
  std::vector<double> later(randoms_.size());
  std::vector<double> returns(record_.rewards.size());
  for (std::int64_t row = std::ssize(returns) - 1; row >= 0; --row) {
    double& sum = later[record_.episode[row]];
    returns[row] = sum = record_.rewards[row] + gamma * sum;
  }
  return returns;
}

void Batch::observe(std::int64_t episode, std::int64_t time) {
  const auto features = simulator_.features();
  record_.features.insert(record_.features.end(), features.begin(), features.end());
  if (features.empty()) record_.keys.push_back(static_cast<std::int64_t>(simulator_.key()));
  if (simulator_.restricts_actions()) {
    const std::size_t first = record_.legal.size();
    record_.legal.resize(first + simulator_.n_actions());
    for (const auto action : simulator_.legal_actions(state(episode)))
      record_.legal[first + action] = 1;
  }
  record_.time.push_back(time);
  record_.episode.push_back(episode);
}

}  // namespace rlfast::gradient
