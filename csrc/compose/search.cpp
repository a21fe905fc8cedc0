#include "compose/search.hpp"

#include "compose/algebra.hpp"
#include "compose/chain_game.hpp"
#include "core/require.hpp"
#include "search/searcher.hpp"

namespace rlfast::compose {
namespace {

constexpr double kNoTarget = -1;

// With tuning, the graph only supplies starts and terms, and a larger one would be wasted.
std::size_t graph_memory(const Problem& problem, const Settings& settings) {
  const bool assists = problem.tunes() && settings.method == Method::automatic;
  return assists ? std::min<std::size_t>(settings.memory_limit, 64 << 20) : settings.memory_limit;
}

// Gives each curve of a chain a scale and a shift to tune, which change nothing yet.
Program with_free_inputs(const Library& library, const Program& chain) {
  Program program;
  for (const Step& step : chain) {
    const Kind takes = library[step].takes;
    if ((takes == Kind::scalar || takes == Kind::any) && !library.is_affine(step)) {
      append_readout(library, program);
    }
    program.push_back(step);
  }
  return program;
}

bool separates(const Problem& problem, const Program& program) {
  Evaluator evaluator(problem.library(), problem.rows());
  evaluator.run(program, problem.input());
  return problem.misclassified(evaluator.output()) == 0;
}

}  // namespace

Search::Search(std::shared_ptr<const Problem> problem, Settings settings)
    : problem_(std::move(problem)),
      settings_(settings),
      graph_(*problem_, graph_memory(*problem_, settings)),
      enumerator_(settings.max_length),
      learner_({settings.max_length, settings.reward, settings.epsilon, settings.gamma},
               settings.seed),
      refiner_(*problem_, settings.max_joined_length, settings.max_size, settings.seed) {
  require(settings.max_length > 0, "max_length must be positive");
  require(!graph_.moves(kRoot).empty(), "no function of the library takes a row of X");
}

Stop Search::run(Budget budget, Monitor& monitor) {
  require(budget.threads > 0 && budget.episodes >= 0, "the budget is negative");
  Pace pace(*problem_, budget.seconds, budget.threads, monitor);
  // A round that ran over the last budget is paid for from this one.
  allowed_episodes_ = std::min(allowed_episodes_, episodes_) + budget.episodes;
  graph_.restore_outputs(pace.workspace(), [&] { return pace.proceed_soon(); });
  try {
    const Stop stop = settings_.method == Method::automatic
                          ? run_automatic(budget.target_loss, pace)
                          : run_chains(budget.target_loss, pace);
    graph_.drop_outputs();
    return stop;
  } catch (...) {
    graph_.drop_outputs();
    throw;
  }
}

std::optional<Stop> Search::reason_to_stop(Pace& pace) const {
  if (pace.monitor().stopped()) return Stop::interrupted;
  if (episodes_ >= allowed_episodes_) return Stop::episodes;
  return pace.is_late() ? std::optional(Stop::time) : std::nullopt;
}

Stop Search::run_chains(double target_loss, Pace& pace) {
  if (problem_->tunes() && target_loss >= 0) {
    const bool is_comparable = problem_->loss_kind() == Loss::squared && problem_->variance() > 0;
    target_loss = is_comparable ? target_loss / problem_->variance() : kNoTarget;
  }
  if (settings_.method == Method::mcts) return run_tree_search(target_loss, pace);
  while (true) {
    const std::int64_t count = std::min<std::int64_t>(allowed_episodes_ - episodes_, 1 << 15);
    std::int64_t done = 0;
    if (settings_.method == Method::enumerate) {
      steps_ += done = enumerator_.run(graph_, count, target_loss, pace);
    } else {
      done = learner_.run(graph_, count, target_loss, pace);
    }
    episodes_ += done;
    pace.monitor().proceed(done);
    if (graph_.front().least_loss() <= target_loss) return Stop::target;
    if (enumerator_.is_done()) return Stop::complete;
    if (graph_.is_full()) return Stop::memory;
    if (const auto stop = reason_to_stop(pace)) return *stop;
  }
}

// The tree lasts for one run. The graph, which holds all that was computed, carries over.
Stop Search::run_tree_search(double target_loss, Pace& pace) {
  ChainGame::Shared shared(graph_, pace, settings_.max_length, target_loss);
  const search::Settings options{.memory = static_cast<std::int64_t>(
                                     std::max<std::size_t>(settings_.memory_limit / 8, 1 << 20)),
                                 .seed = settings_.seed + episodes_};
  const auto searcher = search::make_searcher(ChainGame(shared), options);
  const std::int64_t simulations = std::min(allowed_episodes_ - episodes_, search::kMaxVisits);
  if (simulations > 0) searcher->run({.simulations = simulations}, shared.monitor);
  const search::Summary summary = searcher->summary();
  episodes_ += shared.monitor.stopped() ? shared.episodes : summary.simulations;
  steps_ += shared.steps;
  if (graph_.front().least_loss() <= target_loss) return Stop::target;
  if (graph_.is_full()) return Stop::memory;
  return reason_to_stop(pace).value_or(summary.is_proven ? Stop::complete : Stop::episodes);
}

bool Search::extends_chains() const { return problem_->tunes() || problem_->library().has_joins(); }

void Search::adopt_new_chains() {
  Tuner tuner(*problem_);
  for (const Candidate& chain : graph_.front().members()) {
    if (adopted_.admits(chain.size, chain.loss)) refiner_.adopt(chain.program, tuner);
  }
  adopted_ = graph_.front();
}

// Enumeration comes first. Once it has had its start, learning takes chains deeper than it can go,
// and the local search edits the best of them. Rounds begin short, so that easy tasks end early.
void Search::run_round(Pace& pace) {
  const std::int64_t round = std::int64_t{2'000'000} << std::min(rounds_++ / 2, 3);
  const bool has_had_start = episodes_ >= 10'000;
  const bool is_growing = !graph_.is_full() && !enumerator_.is_done();
  std::int64_t enumerating = has_had_start ? round / 2 : round;
  std::int64_t learning = has_had_start ? round / 8 : 0;
  if (extends_chains()) {
    enumerating = rounds_ == 1 ? round / 2 : round / 16;
    learning /= 4;
  }
  if (!is_growing) enumerating = learning = 0;

  const auto per_chain =
      static_cast<std::int64_t>(100 + problem_->stride() * (6 + problem_->library().width()) / 4);
  if (enumerating > 0) {
    // Even on the widest table, the first round reaches a chain that gives a scalar.
    const auto least = rounds_ == 1 ? std::ssize(graph_.moves(kRoot)) : 1;
    steps_ += enumerator_.run(graph_, std::max<std::int64_t>(enumerating / per_chain, least),
                              kNoTarget, pace);
  }
  if (learning > 0) learner_.run(graph_, learning / (4 * per_chain), kNoTarget, pace);
  adopt_new_chains();
  const std::int64_t refining = round - enumerating - learning;
  if (refining > 0) refiner_.run_round(graph_, refining / Refiner::kWalkers, pace);
  episodes_ += round / kWorkPerEpisode;
  pace.monitor().proceed(round / kWorkPerEpisode);
}

// A perfect fit can only become smaller. The search tries for as long again as it took to find.
bool Search::has_converged() {
  if (refiner_.front().members().empty()) return false;
  const Candidate& best = refiner_.front().best(*problem_);
  const double description = problem_->description_length(best.loss, best.size);
  if (description < best_description_ - 1) {
    best_description_ = description;
    episodes_at_best_ = episodes_;
  }
  const bool is_exact = best.loss <= problem_->exact_loss();
  if (!extends_chains()) {
    return is_exact && enumerator_.proven_length() + 2 >= std::ssize(best.program);
  }
  // Many programs can separate the same points, and a hasty choice among them generalises worse.
  const std::int64_t least_wait =
      static_cast<std::int64_t>(best.size * best.size) * (is_exact ? 50 : 400);
  if (episodes_ - episodes_at_best_ < std::max(least_wait, episodes_at_best_)) return false;
  return is_exact ||
         (problem_->loss_kind() == Loss::logistic && separates(*problem_, best.program));
}

Stop Search::run_automatic(double target_loss, Pace& pace) {
  while (true) {
    if (const auto stop = reason_to_stop(pace)) return *stop;
    run_round(pace);
    if (refiner_.front().least_loss() <= target_loss) return Stop::target;
    if (enumerator_.is_done() && !extends_chains()) return Stop::complete;
    if (has_converged()) return Stop::converged;
  }
}

std::vector<Program> Search::programs() const {
  std::vector<Program> programs;
  for (const Candidate& member : refiner_.front().members()) programs.push_back(member.program);
  if (!programs.empty()) return programs;
  for (const Candidate& member : graph_.front().members()) {
    programs.push_back(member.program);
    if (problem_->tunes())
      programs.push_back(with_free_inputs(problem_->library(), member.program));
  }
  if (problem_->tunes()) {
    for (Program& program : programs) append_readout(problem_->library(), program);
  }
  return programs;
}

}  // namespace rlfast::compose
