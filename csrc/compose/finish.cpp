#include "compose/finish.hpp"

#include <tuple>

#include "compose/algebra.hpp"
#include "compose/pace.hpp"
#include "compose/tuner.hpp"
#include "core/require.hpp"

namespace rlfast::compose {
namespace {

constexpr Tuner::Effort kThorough{30, 1e-6, kInfinity};
constexpr Tuner::Effort kHasty{1, 1, kInfinity};

bool ends_with_readout(const Library& library, const Program& program) {
  std::vector<Place> places;
  return library.lay_out(program, places) && std::ssize(program) > kReadoutSteps + 1 &&
         places.end()[-kReadoutSteps - 1].shape.kind == Kind::scalar &&
         library.is_tunable(program.end()[-2], Op::scale) &&
         library.is_tunable(program.back(), Op::shift);
}

// Zero unless the targets take exactly two values.
double gap_between_two_values(const Problem& problem) {
  const std::span y(problem.targets().y, problem.rows());
  const auto [low, high] = std::ranges::minmax(y);
  const auto is_either = [low, high](double value) { return value == low || value == high; };
  return std::ranges::all_of(y, is_either) ? high - low : 0;
}

// Labels go wrong by being swapped. To treat that as normal noise would pay well for hedging on the
// few wrong ones, so they are stated as a list of swaps, at the rate that the errors amount to.
double nats_for_wrong_labels(const Problem& problem, const double* output, double gap) {
  const auto rows = static_cast<double>(problem.rows());
  double swaps = 0;
  for (std::size_t row = 0; row < problem.rows(); ++row) {
    swaps += std::abs(output[row] - problem.targets().y[row]) / gap;
  }
  const double rate = std::clamp(swaps / rows, 1e-300, 0.5);
  return -rows * (rate * std::log(rate) + (1 - rate) * std::log1p(-rate));
}

// Tuned constants fit about one row for each unit of size whatever the targets are, so a program is
// credited only with the share of its saving that falls on the other rows.
const Candidate& best_when_tuned(const Problem& problem, const std::vector<Candidate>& members) {
  const Candidate& least = members.front();
  return *std::ranges::min_element(members, {}, [&](const Candidate& member) {
    const double saving =
        problem.description_length(least.loss, 0) - problem.description_length(member.loss, 0);
    const double spent = (member.size - least.size) / static_cast<double>(problem.rows());
    return problem.nats_per_size() * member.size - saving * std::max(1 - spent, 0.0);
  });
}

}  // namespace

std::vector<Program> polish(const Problem& problem, std::vector<Program> programs, double seconds,
                            int threads, Monitor& monitor) {
  const Library& library = problem.library();
  require(problem.tunes() && threads > 0, "only a tuned problem can be polished");
  for (const Program& program : programs) {
    require(ends_with_readout(library, program), "a program lacks its readout");
  }
  programs.push_back({Step{}, library.tunable(Op::constant, {0})});
  append_readout(library, programs.back());

  Pace pace(problem, seconds, threads, monitor);
  pace.share(programs.size(), 1, [&](std::size_t index, int /*thread*/) {
    Program& program = programs[index];
    Tuner tuner(problem);
    Random random(index);
    const bool is_constant = index + 1 == programs.size();
    tidy(library, program);
    const bool is_hasty = pace.is_late() && !is_constant;
    if (monitor.proceed() || is_constant)
      tuner.tune(program, is_hasty ? kHasty : kThorough, random);
    if (is_constant) {
      tuner.evaluator.run(program, problem.input());
      program = {Step{}, library.tunable(Op::constant, {tuner.evaluator.output()[0]})};
    }
    tidy_for_display(library, program);
    if (!monitor.stopped()) tuner.round(program);
    drop_idle_constants(library, program);
  });
  return programs;
}

std::pair<std::vector<Candidate>, int> rank(const Problem& problem, std::vector<Program> programs) {
  const Library& library = problem.library();
  Buffer<double> output(problem.stride());
  // Fills `output`, and says whether every step was finite.
  const auto compute = [&](const Program& program) {
    return each_tile(library, problem.rows(), [&](std::size_t start, Evaluator& of_tile) {
      if (!of_tile.run(program, problem.input().from_row(start))) return false;
      std::copy_n(of_tile.output(), of_tile.rows(), &output[start]);
      return true;
    });
  };
  Front front(problem.exact_loss());
  Evaluator evaluator(library, problem.rows());
  std::vector<Place> places;
  for (Program& program : programs) {
    if (!compute(program)) continue;
    library.lay_out(program, places);
    const double size = library.size(program, places);
    front.offer({std::move(program), size, problem.loss(output.data(), evaluator)});
  }
  const std::vector<Candidate>& members = front.members();
  if (members.empty()) return {};
  const auto output_of = [&](const Candidate& member) {
    compute(member.program);
    return output.data();
  };
  // The member with the shortest description, if the targets are stated another way.
  const auto shortest = [&](auto nats_for_targets) {
    std::vector<double> nats;
    nats.reserve(members.size());
    for (const Candidate& member : members) {
      nats.push_back(nats_for_targets(output_of(member)) + problem.nats_per_size() * member.size);
    }
    return &members[std::ranges::min_element(nats) - nats.begin()];
  };
  const bool fits_noise = problem.tunes() && problem.loss_kind() != Loss::logistic;
  const Candidate* best = fits_noise ? &best_when_tuned(problem, members) : &front.best(problem);
  const bool fits_labels = !problem.tunes() && problem.loss_kind() == Loss::squared;
  if (const double gap = gap_between_two_values(problem);
      fits_labels && gap > 0 && best->loss > problem.exact_loss()) {
    best = shortest([&](const double* z) { return nats_for_wrong_labels(problem, z, gap); });
  } else if (problem.loss_kind() == Loss::logistic &&
             problem.misclassified(output_of(*best)) == 0) {
    // Separated classes pay for steps that only squash the log-odds into a step, which moves no
    // boundary and leaves no doubt near it. So the labels are stated as a list of the wrong rows.
    const double nats_per_row = 2 * problem.nats_per_size();
    best = shortest([&](const double* z) { return nats_per_row * problem.misclassified(z); });
  }
  return {members, static_cast<int>(best - members.data())};
}

}  // namespace rlfast::compose
