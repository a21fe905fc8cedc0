#include "learn/gradient/reinforce.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/require.hpp"

namespace rlfast::gradient {
namespace {

constexpr std::uint64_t kEpisodeStream = 0, kShuffleStream = 1;

class ReinforceRun final : public Run {
 public:
  ReinforceRun(const Reinforce& experiment, std::uint64_t seed)
      : experiment_(experiment),
        world_(experiment.problem.make_world()),
        policy_(make_policy(experiment.design, seed)),
        episode_(experiment.design.n_features),
        random_(seed, kEpisodeStream),
        place_{random_, 0, 0, 0, experiment.alpha.start} {
    make_room();
  }

  void advance(Moment goal, EpisodeLog* log) override {
    world_->attend([&] {
      while (!now().has_reached(goal)) step(log);
    });
  }

  [[nodiscard]] Moment now() const override { return {place_.steps, place_.episodes}; }
  Tally take_tally() override { return std::exchange(tally_, {}); }

  TableView q() override {
    const std::uint64_t n_states = std::max<std::int64_t>(experiment_.problem.n_model_states, 1);
    const std::uint64_t n_actions =
        experiment_.problem.n_model_states > 0 ? experiment_.design.n_actions : 1;
    table_.assign(n_states * n_actions, -INFINITY);
    Episode seen(experiment_.design.n_features);
    for (std::int64_t state = 0; state < experiment_.problem.n_model_states; ++state) {
      const Sight sight = seen.only(world_->sight_of(state));
      const auto chances = policy_->probabilities(sight);
      for (std::int32_t i = 0; i < std::ssize(chances); ++i) {
        table_[state * n_actions + sight.action(i)] = chances[i];
      }
    }
    return {table_.data(), n_states, n_actions, n_actions};
  }

  Health health() override { return policy_->health(); }

  void persist(Snapshot& snapshot) override {
    snapshot.value("place", place_);
    snapshot.check(place_.into_episode < experiment_.limit, "place");
    world_->persist(snapshot);
    policy_->persist(snapshot);
    make_room();
    random_ = place_.episode_random;
  }

  Health imitate(const Examples& examples, std::int64_t epochs, std::int64_t batch, Random random,
                 Monitor& monitor) {
    Episode all = record(examples);
    make_room();
    policy_->observe(all);
    std::vector<std::int64_t> order(all.length());
    std::iota(order.begin(), order.end(), 0);
    Episode some(experiment_.design.n_features);
    for (std::int64_t epoch = 0; epoch < epochs && !monitor.stopped(); ++epoch) {
      for (std::int64_t i = 0; i < all.length() && !monitor.stopped(); ++i) {
        std::swap(order[i], order[i + random.below(all.length() - i)]);
        some.begin_step(all.sight(order[i])).choice = all[order[i]].choice;
        if (some.length() < batch && i + 1 < all.length()) continue;
        policy_->imitate(some, place_.alpha);
        monitor.proceed(some.length());
        some.clear();
      }
    }
    const Health outcome = health();  // while the steps still show an overflow
    policy_->restart_steps();
    return outcome;
  }

 private:
  // The policy is fixed during an episode, so a run that is paused within one keeps only the
  // generator at its start and its steps so far, and goes on by playing those again.
  struct Place {
    Random episode_random;
    std::uint64_t into_episode, steps, episodes;
    double alpha;
  };

  [[gnu::always_inline]] void step(EpisodeLog* log) {
    if (episode_.length() == 0) world_->reset(random_);
    make_room();
    Episode::Step& step = episode_.begin_step(world_->sight);
    step.choice = policy_->choose(episode_.sight(episode_.length() - 1), random_.uniform());
    const bool goes_on = world_->step(world_->sight.action(step.choice), random_);
    step.reward = world_->reward;
    earned_ += step.reward;
    if (std::cmp_greater(episode_.length(), place_.into_episode)) {
      ++place_.into_episode;
      ++place_.steps;
    }
    if (!goes_on || std::cmp_equal(episode_.length(), experiment_.limit)) end_episode(log);
  }

  void end_episode(EpisodeLog* log) {
    policy_->reinforce(episode_, place_.alpha);
    const std::int64_t length = episode_.length();
    tally_ = {tally_.returns + earned_, tally_.lengths + length, tally_.episodes + 1};
    if (log != nullptr) {
      log->returns.push_back(earned_);
      log->lengths.push_back(length);
    }
    const Schedule& alpha = experiment_.alpha;
    const auto [low, high] = std::minmax(alpha.start, alpha.end);
    const std::int64_t ticks = alpha.clock == Clock::steps      ? length
                               : alpha.clock == Clock::episodes ? 1
                                                                : 0;
    for (std::int64_t tick = 0; tick < ticks; ++tick) {
      place_.alpha = std::clamp(place_.alpha * alpha.factor + alpha.increment, low, high);
    }
    place_.episode_random = random_;
    place_.into_episode = 0;
    ++place_.episodes;
    earned_ = 0;
    episode_.clear();
  }

  void make_room() {
    if (n_states_ < world_->n_states) policy_->reserve_states(n_states_ = world_->n_states);
  }

  Episode record(const Examples& examples) {
    const Design& design = experiment_.design;
    Episode all(design.n_features);
    std::vector<std::int32_t> legal;
    for (std::int64_t i = 0; i < std::ssize(examples.actions); ++i) {
      Sight sight = examples.features.empty()
                        ? world_->sight_of(examples.observations[i])
                        : Sight{0, &examples.features[i * design.n_features], {}};
      if (!examples.legal.empty()) {
        sight.legal =
            list_legal(examples.legal.subspan(i * design.n_actions, design.n_actions), legal);
      }
      const std::int64_t action = examples.actions[i];
      const auto found = std::ranges::find(sight.legal, action);
      require(sight.legal.empty() ? action >= 0 && action < design.n_actions
                                  : found != sight.legal.end(),
              "an expert's action is not legal");
      all.begin_step(sight).choice =
          static_cast<std::int32_t>(sight.legal.empty() ? action : found - sight.legal.begin());
    }
    return all;
  }

  const Reinforce& experiment_;
  std::unique_ptr<World> world_;
  std::unique_ptr<Policy> policy_;
  Episode episode_;
  Random random_;
  Place place_;
  double earned_ = 0;
  Tally tally_;
  std::int64_t n_states_ = 0;
  std::vector<double> table_;
};

}  // namespace

Reinforce::Reinforce(Problem task, const Design& shape, Schedule step_size,
                     std::uint64_t episode_limit)
    : problem(std::move(task)), design(shape), alpha(std::move(step_size)), limit(episode_limit) {
  require(design.n_actions == problem.n_actions && design.n_features == problem.n_features,
          "the policy does not fit the problem");
  require(limit > 0, "the episode limit must be positive");
}

std::unique_ptr<Run> Reinforce::start(std::uint64_t seed) const {
  return std::make_unique<ReinforceRun>(*this, seed);
}

std::pair<Snapshot, Health> Reinforce::imitate(std::uint64_t seed, const Examples& examples,
                                               std::int64_t epochs, std::int64_t batch,
                                               Monitor& monitor) const {
  const std::int64_t pairs = std::ssize(examples.actions);
  const std::uint64_t n_model_states = problem.n_model_states;
  const bool takes_features = n_model_states == 0 && design.n_features > 0;
  require(pairs <= INT32_MAX && std::ssize(examples.observations) == (takes_features ? 0 : pairs) &&
              std::ssize(examples.features) == (takes_features ? pairs * design.n_features : 0) &&
              (examples.legal.empty() || std::ssize(examples.legal) == pairs * design.n_actions),
          "the expert's columns do not fit one another");
  require(n_model_states == 0 || std::ranges::all_of(examples.observations,
                                                     [&](auto s) { return s < n_model_states; }),
          "an expert's state is not in the model");
  ReinforceRun run(*this, seed);
  const Health health = run.imitate(examples, epochs, batch, Random(seed, kShuffleStream), monitor);
  Snapshot snapshot;
  run.persist(snapshot);
  return {std::move(snapshot), health};
}

}  // namespace rlfast::gradient
