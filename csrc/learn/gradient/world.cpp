#include "learn/gradient/world.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include "core/require.hpp"

namespace rlfast::gradient {
namespace {

// What all the runs on one model share.
struct ModelSights {
  ModelSights(std::shared_ptr<const Sampler> model, std::vector<double> table)
      : sampler(std::move(model)),
        features(std::move(table)),
        n_features(features.size() / sampler->n_states) {
    require(features.size() == n_features * sampler->n_states, "the features do not fit the model");
    if (std::ranges::all_of(sampler->live_states, [&](auto s) { return !is_restricted(s); }))
      return;
    first_legal.push_back(0);
    for (std::uint64_t state = 0; state < sampler->n_states; ++state) {
      const auto allowed = sampler->legal_in(state);
      for (std::size_t a = 0, end = is_restricted(state) ? allowed.size() : 0; a < end; ++a) {
        if (allowed[a] != 0) legal.push_back(static_cast<std::int32_t>(a));
      }
      first_legal.push_back(legal.size());
    }
  }

  [[nodiscard]] bool is_restricted(std::uint64_t state) const {
    return std::ranges::min(sampler->legal_in(state)) == 0;
  }

  std::shared_ptr<const Sampler> sampler;
  std::vector<double> features;
  std::size_t n_features;
  std::vector<std::size_t> first_legal;  // empty if every action is always legal
  std::vector<std::int32_t> legal;
};

class ModelWorld final : public World {
 public:
  explicit ModelWorld(std::shared_ptr<const ModelSights> sights)
      : sights_(std::move(sights)), sampler_(*sights_->sampler) {
    if (sights_->n_features == 0) n_states = static_cast<std::int64_t>(sampler_.n_states);
  }

  void reset(Random& random) override { sight = sight_of(sampler_.start(random.next() >> 32)); }

  bool step(std::int32_t action, Random& random) override {
    const std::uint64_t cell = sight.state * sampler_.n_actions + action;
    const std::uint64_t luck = random.next() >> 32;
    const Sampler::Outcome outcome = sampler_.sample(cell, luck);
    reward = outcome.reward;
    const double spread = sampler_.noise.empty() ? 0 : sampler_.reward_std(cell, luck);
    if (spread != 0) reward += spread * random.normal();
    sight = sight_of(outcome.next_state);
    return !outcome.terminated;
  }

  Sight sight_of(std::uint64_t state) override {
    const ModelSights& all = *sights_;
    Sight seen{static_cast<std::int64_t>(state), all.features.data() + state * all.n_features, {}};
    if (!all.first_legal.empty()) {
      seen.legal = {all.legal.data() + all.first_legal[state],
                    all.legal.data() + all.first_legal[state + 1]};
    }
    return seen;
  }

 private:
  std::shared_ptr<const ModelSights> sights_;
  const Sampler& sampler_;
};

// Keys become states in the order in which they are met.
class SimulatorWorld final : public World {
 public:
  SimulatorWorld(Simulator simulator, std::optional<Partition> bins)
      : simulator_(std::move(simulator)),
        bins_(std::move(bins)),
        state_(simulator_.state_words() + 1) {
    sight.features = simulator_.features().data();
  }

  void reset(Random& random) override {
    simulator_.reset(state_.data(), random.next());
    look();
  }

  bool step(std::int32_t action, Random& random) override {
    const bool goes_on =
        simulator_.step(state_.data(), action, random.next()) == Simulator::Status::ok;
    reward = simulator_.reward();
    if (goes_on) look();
    return goes_on;
  }

  Sight sight_of(std::uint64_t key) override {
    const auto [entry, is_new] = state_of_key_.try_emplace(key, n_states);
    if (is_new) {
      keys_.push_back(key);
      ++n_states;
    }
    return {entry->second, nullptr, {}};
  }

  void persist(Snapshot& snapshot) override {
    std::vector<std::uint64_t> keys = keys_;
    snapshot.list("keys", keys);
    for (const std::uint64_t key : keys) sight_of(key);
    snapshot.value("has_ruled_out", has_ruled_out_);
    Buffer<double>& allowed = snapshot.reals["allowed"];
    snapshot.check(std::ssize(allowed) <= n_states * simulator_.n_actions(), "allowed");
    std::swap(allowed, allowed_);
  }

 private:
  [[gnu::always_inline]] void look() {
    if (bins_) sight.state = sight_of(bins_->key(simulator_.features())).state;
    if (simulator_.n_features() == 0) sight.state = sight_of(simulator_.key()).state;
    if (!simulator_.restricts_actions()) return;
    const auto legal = simulator_.legal_actions(state_.data());
    const std::int64_t n_actions = simulator_.n_actions();
    sight.legal = legal.first(std::ssize(legal) < n_actions ? legal.size() : 0);
    has_ruled_out_ |= sight.legal.empty() ? 0 : 1;
    if (n_states == 0) return;
    allowed_.resize(n_states * n_actions);
    for (const std::int32_t action : legal) allowed_[sight.state * n_actions + action] = 1;
  }

  Simulator simulator_;
  std::optional<Partition> bins_;
  std::vector<Simulator::Word> state_;
  std::vector<std::uint64_t> keys_;
  boost::unordered_flat_map<std::uint64_t, std::int64_t> state_of_key_;
  // So that the learnt policy can be asked for an action without the simulator at hand.
  std::uint64_t has_ruled_out_ = 0;
  Buffer<double> allowed_;  // (states, actions), 1 if it was ever legal
};

}  // namespace

Problem model_problem(std::shared_ptr<const Sampler> sampler, std::vector<double> features) {
  require(sampler != nullptr, "a problem needs a model");
  const auto sights = std::make_shared<const ModelSights>(std::move(sampler), std::move(features));
  return {static_cast<std::int64_t>(sights->sampler->n_actions),
          static_cast<std::int64_t>(sights->n_features),
          static_cast<std::int64_t>(sights->sampler->n_states),
          [sights] { return std::make_unique<ModelWorld>(sights); }};
}

Problem simulator_problem(const Simulator& simulator, const std::optional<Partition>& bins) {
  require(!bins || std::ssize(bins->axes()) == simulator.n_features(),
          "the bins do not fit the environment's features");
  return {simulator.n_actions(), bins ? 0 : simulator.n_features(), 0,
          [simulator, bins] { return simulator_world(simulator, bins); }};
}

std::unique_ptr<World> simulator_world(Simulator simulator, std::optional<Partition> bins) {
  return std::make_unique<SimulatorWorld>(std::move(simulator), std::move(bins));
}

}  // namespace rlfast::gradient
