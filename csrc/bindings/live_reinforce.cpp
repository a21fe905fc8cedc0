#include "bindings/live_reinforce.hpp"

namespace rlfast::bindings {
namespace {

struct Source {
  py::object open_env;
  py::tuple actions;
  Partition partition;
  bool gives_features;
};

class LiveWorld final : public gradient::World {
 public:
  explicit LiveWorld(const Source& source) {
    const py::gil_scoped_acquire with_gil;
    session_ = std::make_unique<Session>(source);
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): the constructor has taken the GIL the same way
  ~LiveWorld() override {
    const py::gil_scoped_acquire with_gil;
    session_.reset();
  }

  // With another Python thread at work, taking the GIL for each step would cost milliseconds.
  void attend(const std::function<void()>& steps) override {
    const py::gil_scoped_acquire with_gil;
    steps();
  }

  // Every episode is seeded, so that it depends only on the run's generator.
  void reset(Random& random) override {
    session_->env.forget();
    session_->world->reset(random);
    look();
  }

  bool step(std::int32_t action, Random& random) override {
    const bool goes_on = session_->world->step(action, random);
    look();
    return goes_on;
  }

  gradient::Sight sight_of(std::uint64_t key) override {
    const gradient::Sight seen = session_->world->sight_of(key);
    n_states = session_->world->n_states;
    return seen;
  }

  void persist(Snapshot& snapshot) override {
    session_->world->persist(snapshot);
    n_states = session_->world->n_states;
  }

 private:
  struct Session {
    explicit Session(const Source& source)
        : loan(source.open_env()),
          env(loan.attr("__enter__")(), source.actions, source.partition),
          world(gradient::simulator_world(env.simulator(), std::nullopt)) {
      if (source.gives_features) env.keep_numbers();
    }

    py::object loan;  // dropping it hands the environment back
    LiveEnv env;
    std::unique_ptr<World> world;
  };

  void look() {
    const World& inner = *session_->world;
    sight = {inner.sight.state, session_->env.numbers().data(), inner.sight.legal};
    reward = inner.reward;
    n_states = inner.n_states;
  }

  std::unique_ptr<Session> session_;
};

}  // namespace

gradient::Problem live_problem(py::object open_env, py::typing::Tuple<int, py::ellipsis> actions,
                               const Partition& partition, bool gives_features) {
  const auto source = std::make_shared<const Source>(std::move(open_env), std::move(actions),
                                                     partition, gives_features);
  return {std::ssize(source->actions), gives_features ? std::ssize(partition.axes()) : 0, 0,
          [source] { return std::make_unique<LiveWorld>(*source); }};
}

}  // namespace rlfast::bindings
