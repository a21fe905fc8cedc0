#include "bindings/bindings.hpp"
#include "bindings/named.hpp"
#include "bindings/snapshot.hpp"
#include "core/require.hpp"
#include "envs/endless.hpp"
#include "learn/model_experiment.hpp"
#include "learn/sweep.hpp"
#include "learn/train.hpp"

namespace rlfast::bindings {
namespace {

using Count = std::optional<std::uint64_t>;

Moment moment(Count steps, Count episodes) {
  return {std::min(steps.value_or(kUnlimited), kUnlimited),
          std::min(episodes.value_or(kUnlimited), kUnlimited)};
}

template <class T>
std::span<T> writable(Array<T>& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

std::vector<double> copy_of(const std::optional<Array<double>>& table) {
  return table ? std::vector(table->data(), table->data() + table->size()) : std::vector<double>();
}

constexpr std::string_view kMethodNames =
    "q_learning sarsa expected_sarsa off_policy_sarsa double_q first_visit every_visit dyna_q "
    "prioritized_sweeping";

void bind_settings(py::module_& module) {
  py::classh<PowerTable>(module, "PowerTable")
      .def(py::init<double, double>(), "omega"_a, "delay"_a = 0.0);

  py::class_<Schedule>(module, "Schedule")
      .def(py::init([](std::string_view clock, double start, double end, double factor,
                       double increment, std::optional<std::shared_ptr<PowerTable>> powers) {
             return Schedule{named<Clock>("none steps episodes visits", clock),
                             start,
                             end,
                             factor,
                             increment,
                             powers.value_or(nullptr)};
           }),
           "clock"_a, "start"_a, "end"_a = 0.0, "factor"_a = 1.0, "increment"_a = 0.0,
           "powers"_a = py::none());

  py::class_<Settings>(module, "Settings")
      .def(py::init([](std::string_view method, double gamma, const Schedule& alpha,
                       std::string_view exploration, const Schedule& exploration_rate,
                       const std::optional<Array<double>>& q0_table, double q0_low, double q0_high,
                       std::uint64_t n, std::string_view trace, double lambda,
                       const std::optional<Array<double>>& target_policy,
                       std::uint64_t planning_steps, double threshold) {
             return Settings{named<Method>(kMethodNames, method),
                             gamma,
                             alpha,
                             named<Exploration>("epsilon_greedy softmax count_bonus", exploration),
                             exploration_rate,
                             copy_of(q0_table),
                             q0_low,
                             q0_high,
                             n,
                             named<Trace>("none accumulating replacing true_online", trace),
                             lambda,
                             copy_of(target_policy),
                             planning_steps,
                             threshold};
           }),
           "method"_a, "gamma"_a, "alpha"_a, "exploration"_a, "exploration_rate"_a, "q0_table"_a,
           "q0_low"_a, "q0_high"_a, "n"_a, "trace"_a, "lam"_a, "target_policy"_a,
           "planning_steps"_a, "threshold"_a);
}

void bind_experiments(py::module_& module) {
  const py::classh<Experiment> experiment(module, "Experiment");
  py::classh<Sampler>(module, "Sampler")
      .def(py::init([](const Model& model) {
             const py::gil_scoped_release without_gil;
             return std::make_unique<Sampler>(model);
           }),
           "model"_a);
  py::classh<ModelExperiment, Experiment>(module, "ModelExperiment")
      .def(py::init([](std::shared_ptr<Sampler> sampler, Count time_limit, const Settings& settings,
                       bool from_transitions) {
             return ModelExperiment(std::move(sampler), moment(time_limit, {}).steps, settings,
                                    from_transitions);
           }),
           "sampler"_a, "time_limit"_a, "settings"_a, "from_transitions"_a);
  module.def("find_endless_state", &find_endless_state, "model"_a,
             py::call_guard<py::gil_scoped_release>());
}

auto call_train(const Experiment& experiment, std::uint64_t seed,
                const std::optional<NamedArrays>& earlier, Count steps, Count episodes,
                Count track_steps, Count track_episodes, const std::optional<Array<double>>& truth,
                const py::object& progress) {
  std::optional<Snapshot> snapshot;
  if (earlier) snapshot = snapshot_of(*earlier);
  const Tracking tracking{moment(track_steps, track_episodes),
                          truth ? view(*truth) : std::span<const double>()};
  const auto absorb_ctrl_c = [&] {
    try {
      throw;
    } catch (const py::error_already_set& error) {
      const py::gil_scoped_acquire with_gil;
      if (!error.matches(PyExc_KeyboardInterrupt)) throw;
      progress.attr("error") = error.value();
    }
  };
  Trained trained = monitored(progress, [&](Monitor& monitor) {
    return train(experiment, seed, std::move(snapshot), moment(steps, episodes), tracking, monitor,
                 absorb_ctrl_c);
  });
  return std::tuple(arrays_of(std::move(trained.snapshot)), trained.reached.steps,
                    to_numpy(std::move(trained.log.returns)),
                    to_numpy(std::move(trained.log.lengths)), to_numpy(std::move(trained.tracked)),
                    trained.has_diverged);
}

void call_sweep(const std::vector<std::shared_ptr<Experiment>>& experiments,
                const Array<std::int64_t>& experiment_of_job, const Array<std::uint64_t>& seeds,
                bool by_steps, const Array<std::uint64_t>& edges, const Array<double>& truth,
                const py::object& evaluate, Array<double> returns, Array<double> lengths,
                Array<double> errors, Array<double> values, Array<double> q,
                Array<std::int64_t> steps, Array<bool> has_diverged, int threads,
                const py::object& progress) {
  require(experiment_of_job.size() == seeds.size(), "each job needs a seed");
  std::vector<Job> jobs;
  for (const std::int64_t index : view(experiment_of_job)) {
    require(experiments.at(index) != nullptr, "each job needs an experiment");
    jobs.push_back({experiments[index].get(), view(seeds)[jobs.size()]});
  }
  const auto value_of = [&](std::size_t job, std::span<const std::int64_t> policy) {
    const py::gil_scoped_acquire with_gil;
    const auto* bytes = reinterpret_cast<const char*>(policy.data());
    return evaluate(view(experiment_of_job)[job], py::bytes(bytes, policy.size_bytes()))
        .cast<double>();
  };
  const Records records{by_steps,          view(edges),           writable(returns),
                        writable(lengths), view(truth),           writable(errors),
                        value_of,          writable(values),      writable(q),
                        writable(steps),   writable(has_diverged)};
  monitored(progress, [&](Monitor& monitor) { sweep(jobs, records, threads, monitor); });
}

}  // namespace

void bind_learn(py::module_ module) {
  bind_settings(module);
  bind_experiments(module);
  module.def("train", &call_train, "experiment"_a, "seed"_a, "earlier"_a, "steps"_a, "episodes"_a,
             "track_steps"_a, "track_episodes"_a, "truth"_a, "progress"_a);
  module.def("sweep", &call_sweep, "experiments"_a, "experiment_of_job"_a, "seeds"_a, "by_steps"_a,
             "edges"_a, "truth"_a, "evaluate"_a, "returns"_a.noconvert(), "lengths"_a.noconvert(),
             "errors"_a.noconvert(), "values"_a.noconvert(), "q"_a.noconvert(),
             "steps"_a.noconvert(), "has_diverged"_a.noconvert(), "threads"_a, "progress"_a);
}

}  // namespace rlfast::bindings
