#include "compose/refiner.hpp"

#include "compose/algebra.hpp"

namespace rlfast::compose {
namespace {

constexpr int kIterations = 25;
constexpr double kTolerance = 2e-3;

}  // namespace

class Refiner::Turn {
 public:
  Turn(const Refiner& refiner, const Graph& graph, Walker& walker)
      : found(refiner.problem_->exact_loss()),
        refiner_(refiner),
        problem_(*refiner.problem_),
        walker_(walker),
        chooser_(walker.chooser),
        tuner_(problem_),
        editor_(graph, refiner.palette_, chooser_, tuner_) {}

  void run(std::int64_t allowance, Pace& pace) {
    const auto spent = [&] { return walker_.overdraft + tuner_.evaluator.work() + editor_.work(); };
    while (spent() < allowance && pace.proceed()) {
      if (walker_.patience > 0) {
        climb();
      } else {
        start_again();
      }
    }
    walker_.overdraft = spent() - allowance;
  }

  Front found;
  std::int64_t steps = 0;

 private:
  [[nodiscard]] double score(const Candidate& candidate) const {
    return problem_.description_length(candidate.loss, walker_.thrift * candidate.size);
  }

  // Tuning goes on only while the program is on course to beat this score.
  Candidate assess(Program program, double score_to_beat) {
    ++steps;
    tuner_.evaluator.charge_operations(500 + 150 * std::ssize(program));
    const auto size = refiner_.prepare(program);
    if (!size || *size > walker_.max_size) return {};
    const double bar = score_to_beat - walker_.thrift * problem_.nats_per_size() * *size;
    const double loss = problem_.tunes()
                            ? tuner_.tune(program, {kIterations, kTolerance, bar}, chooser_)
                            : tuner_.loss(program);
    Candidate candidate{std::move(program), *size, loss};
    if (refiner_.front_.admits(*size, loss)) found.offer(candidate);
    return candidate;
  }

  void start_again() {
    const Front& front = refiner_.front_;
    Candidate& current = walker_.current;
    walker_.max_size = refiner_.max_size_;
    walker_.thrift = chooser_.magnitude(0.3, problem_.loss_kind() == Loss::logistic ? 4 : 15);
    if (front.members().empty() || chooser_.chance(0.65)) {
      current = assess(editor_.invent(), kInfinity);
      walker_.full_patience = static_cast<int>(chooser_.magnitude(2, 40));
    } else {
      current = chooser_.chance(0.4) ? front.best(problem_) : chooser_.among(front.members());
      if (chooser_.chance(0.4)) current = assess(editor_.edit(current.program), kInfinity);
      walker_.full_patience = static_cast<int>(chooser_.magnitude(4, 60));
    }
    // Without a ceiling, a walker on the wrong track spends its time on ever smaller corrections.
    walker_.max_size = std::min(current.size + chooser_.magnitude(3, 30), refiner_.max_size_);
    if (front.least_loss() <= problem_.exact_loss()) {
      walker_.max_size = std::min(walker_.max_size, front.members().back().size + 4);
    }
    walker_.patience = current.loss < kInfinity ? walker_.full_patience : 0;
  }

  void climb() {
    const double before = score(walker_.current);
    const double acceptable = before - std::log(1 - chooser_.uniform());
    Candidate child = assess(editor_.edit(walker_.current.program), acceptable);
    const double after = score(child);
    if (after < acceptable) walker_.current = std::move(child);
    walker_.patience = after < before - 2 ? walker_.full_patience : walker_.patience - 1;
  }

  const Refiner& refiner_;
  const Problem& problem_;
  Walker& walker_;
  Chooser& chooser_;
  Tuner tuner_;
  Editor editor_;
};

Refiner::Refiner(const Problem& problem, int max_length, double max_size, std::uint64_t seed)
    : problem_(&problem),
      palette_(problem.library()),
      max_length_(max_length),
      max_size_(max_size),
      random_(seed, 1),
      front_(problem.exact_loss()) {
  for (int walker = 0; walker < kWalkers; ++walker) {
    walkers_.push_back({.chooser = Chooser(seed, 2 + walker), .current = {}});
  }
}

std::optional<double> Refiner::prepare(Program& program) const {
  const Library& library = problem_->library();
  std::vector<Place> places;
  if (!library.lay_out(program, places)) return {};
  const bool has_spare_scale = problem_->tunes() && tidy(library, program);
  library.lay_out(program, places);

  int length = 0;
  for (std::size_t i = 1; i < program.size(); ++i) {
    const Step& step = program[i];
    if (step.function == 0) continue;
    if (library[step].takes == Kind::input && program[i - 1].function != 0) return {};
    if (problem_->tunes() && library.is_affine(step)) continue;
    if (library[program[i - 1]].decides && !library.joins(step)) return {};
    ++length;
  }
  if (length > max_length_) return {};
  const double spared = has_spare_scale ? library.size(program.end()[-kReadoutSteps], 1) : 0;
  return library.size(program, places) - spared;
}

void Refiner::adopt(const Program& chain, Tuner& tuner) {
  Program program = chain;
  if (problem_->tunes()) append_readout(problem_->library(), program);
  const auto size = prepare(program);
  if (!size || *size > max_size_) return;
  const double loss = problem_->tunes()
                          ? tuner.tune(program, {kIterations, kTolerance, kInfinity}, random_)
                          : tuner.loss(program);
  front_.offer({program, *size, loss});
}

void Refiner::run_round(const Graph& graph, std::int64_t work, Pace& pace) {
  if (palette_.reductions.empty()) return;
  std::vector<Front> found(kWalkers, Front(0));
  std::atomic<std::int64_t> steps{0};
  pace.share(kWalkers, 1, [&](std::size_t walker, int /*thread*/) {
    Turn turn(*this, graph, walkers_[walker]);
    turn.run(work, pace);
    found[walker] = std::move(turn.found);
    steps += turn.steps;
  });
  steps_ += steps;
  for (const Front& front : found) {
    for (const Candidate& candidate : front.members()) front_.offer(candidate);
  }
}

}  // namespace rlfast::compose
