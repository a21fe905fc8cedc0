#include "bindings/live_run.hpp"

namespace rlfast::bindings {
namespace {

// Takes the GIL once for each slice of steps: with another Python thread at work, taking it for
// each step would cost milliseconds a time.
class LiveRun final : public Run {
 public:
  LiveRun(const LiveExperiment& experiment, std::uint64_t seed) {
    const py::gil_scoped_acquire with_gil;
    session_ = std::make_unique<LiveSession>(experiment, seed);
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): the constructor has taken the GIL the same way
  ~LiveRun() override {
    const py::gil_scoped_acquire with_gil;
    session_.reset();
  }

  void advance(Moment goal, EpisodeLog* log) override {
    const py::gil_scoped_acquire with_gil;
    session_->run->advance(goal, log);
  }

  [[nodiscard]] Moment now() const override { return session_->run->now(); }
  Tally take_tally() override { return session_->run->take_tally(); }
  TableView q() override { return session_->run->q(); }
  Health health() override { return session_->run->health(); }

  void persist(Snapshot& snapshot) override {
    const py::gil_scoped_acquire with_gil;
    StagedRun& run = *session_->run;
    LiveEnv::History history = session_->env.history();
    run.persist(snapshot);
    snapshot.list("live_history", history);
    if (snapshot.is_restoring && (!run.key() || session_->env.replay(history) != run.key())) {
      session_->env.forget();
      run.lose_episode();
    }
  }

 private:
  std::unique_ptr<LiveSession> session_;
};

}  // namespace

LiveExperiment::LiveExperiment(py::object open, py::tuple labels, Tabulation how)
    : open_env(std::move(open)), actions(std::move(labels)), tabulation(std::move(how)) {}

std::unique_ptr<Run> LiveExperiment::start(std::uint64_t seed) const {
  return std::make_unique<LiveRun>(*this, seed);
}

LiveSession::LiveSession(const LiveExperiment& plan, std::uint64_t seed)
    : loan(plan.open_env()),
      env(loan.attr("__enter__")(), plan.actions, plan.tabulation.partition),
      experiment(env.simulator(), plan.tabulation),
      run(experiment.start_staged(seed)) {}

}  // namespace rlfast::bindings
