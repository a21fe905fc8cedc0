#include "bindings/bindings.hpp"
#include "core/require.hpp"
#include "plan/bounds.hpp"
#include "plan/eliminate.hpp"
#include "plan/gauss_seidel.hpp"
#include "plan/graph.hpp"
#include "plan/greedy.hpp"
#include "plan/horizon.hpp"
#include "plan/policy.hpp"
#include "plan/simulate.hpp"
#include "plan/sweep.hpp"

namespace rlfast::bindings::for_plan {
namespace {

using namespace plan;
using Reals = Array<double>;
using Integers = Array<std::int64_t>;

// Runs kernel(workers) without the GIL. Ctrl-C passes through it as an exception.
template <class Kernel>
auto interruptibly(int threads, const Kernel& kernel) {
  Monitor monitor([](std::int64_t /*done*/) {
    const py::gil_scoped_acquire with_gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    return true;
  });
  const py::gil_scoped_release without_gil;
  return kernel(Workers{std::max(threads, 1), monitor});
}

// A problem, and the threads that work on it and on all that are made from it.
struct Task : Problem {
  int threads;

  template <class Kernel>
  auto run(const Kernel& kernel) const {
    return interruptibly(threads, kernel);
  }
  template <class Kernel>
  Task derive(const Kernel& kernel) const {
    return {run(kernel), threads};
  }
  [[nodiscard]] Values per_state(const Reals& v) const {
    require(v.size() == n_states(), "there must be a value per state");
    return view(v);
  }
};

template <class T>
auto array_of(std::span<const T> Problem::* member) {
  return [member](const py::object& self) {
    const std::span<const T> values = self.cast<const Task&>().*member;
    Array<T> array(std::ssize(values), values.data(), self);
    array.attr("setflags")(false);
    return array;
  };
}

void bind_makers(py::class_<Task>& task) {
  task.def(py::init([](const Model& model, int threads) {
             const auto make = [&](auto workers) { return Problem::of_model(model, workers); };
             return Task{interruptibly(threads, make), threads};
           }),
           "model"_a, "threads"_a, py::keep_alive<1, 2>())
      .def(
          "posed",
          [](const Task& self, double gamma, double sign, int threads) {
            Task posed{sign < 0 ? self.negated() : Problem(self), threads};
            posed.gamma = gamma;
            return posed;
          },
          "gamma"_a, "sign"_a, "threads"_a, py::keep_alive<0, 1>())
      .def(
          "follow",
          [](const Task& self, const Integers& choice) {
            return self.derive([&](auto workers) { return self.follow(view(choice), workers); });
          },
          "choice"_a)
      .def(
          "regroup",
          [](const Task& self, const Integers& first, const Integers& pairs,
             const Array<std::int32_t>& renamed) {
            return self.derive([&](auto workers) {
              return self.regroup(view(first), view(pairs), view(renamed), workers);
            });
          },
          "first"_a, "pairs"_a, "renamed"_a)
      .def(
          "with_rewards",
          [](const Task& self, const Reals& rewards) {
            const Values given = view(rewards);
            return Task{self.with_rewards({given.begin(), given.end()}), self.threads};
          },
          "rewards"_a, py::keep_alive<0, 1>())
      .def(
          "with_gamma",
          [](Task self, double gamma) {
            self.gamma = gamma;
            return self;
          },
          "gamma"_a, py::keep_alive<0, 1>())
      .def(
          "shaped",
          [](const Task& self, const Reals& v) {
            return self.derive(
                [&](auto workers) { return shaped(self, self.per_state(v), workers); });
          },
          "v"_a, py::keep_alive<0, 1>());
}

void bind_sweeps(py::class_<Task>& task) {
  task.def(
          "backup",
          [](const Task& self, const Reals& v, std::optional<double> tie) {
            const double* given = self.per_state(v).data();
            Reals out(self.n_states());
            Integers choice(tie ? self.n_states() : 0);
            double* to = out.mutable_data();
            std::int64_t* chosen = tie ? choice.mutable_data() : nullptr;
            const Change change = self.run([&](auto workers) {
              return dispatch([&]<Level kLevel>() {
                return backup<kLevel>(self, given, to, chosen, tie.value_or(0), workers);
              });
            });
            return std::tuple(out, choice, change.low, change.high, change.size);
          },
          "v"_a, "tie"_a = py::none())
      .def(
          "sweep_in_place",
          [](const Task& self, const Reals& v) {
            const Values given = self.per_state(v);
            Table<double> swept(given.begin(), given.end());
            const Table<float> stretch(self.n_pairs(), 1);
            self.run([&](auto workers) {
              self.for_states({1, workers.monitor}, [&](std::int64_t begin, std::int64_t end) {
                dispatch([&]<Level kLevel>() {
                  sweep_in_place<kLevel>(self, stretch.data(), swept.data(), {begin, end});
                });
              });
            });
            return to_numpy(std::move(swept));
          },
          "v"_a)
      .def(
          "pair_values",
          [](const Task& self, const Reals& v) {
            const double* given = self.per_state(v).data();
            Table<double> q(self.n_pairs());
            self.run([&](auto workers) {
              dispatch(
                  [&]<Level kLevel>() { pair_values<kLevel>(self, given, q.data(), workers); });
            });
            return to_numpy(std::move(q));
          },
          "v"_a)
      .def(
          "induct",
          [](const Task& self, const Reals& final, std::int64_t horizon, double tol, double sign,
             const std::optional<Array<std::int32_t>>& action) {
            require(horizon >= 0 && horizon < INT32_MAX, "the horizon is out of range");
            require(!action || action->size() == self.n_pairs(), "each pair needs an action");
            const Values last = self.per_state(final);
            Reals v({horizon + 1, self.n_states() - 1});
            Integers policy({action ? horizon : 0, self.n_states() - 1});
            const Stages stages{horizon, sign, v.mutable_data(),
                                action ? policy.mutable_data() : nullptr,
                                action ? view(*action) : std::span<const std::int32_t>()};
            const double error =
                self.run([&](auto workers) { return induct(self, last, tol, stages, workers); });
            return std::tuple(v, policy, error);
          },
          "final"_a, "horizon"_a, "tol"_a, "sign"_a = 1.0, "action"_a = py::none())
      .def(
          "eliminate",
          [](const Task& self, double budget) -> std::optional<std::tuple<Reals, Reals, double>> {
            auto found = self.run([&](auto workers) { return eliminate(self, budget, workers); });
            if (!found) return std::nullopt;
            return std::tuple(to_numpy(std::move(found->v)), to_numpy(std::move(found->steps)),
                              found->cost);
          },
          "budget"_a)
      .def(
          "bracket",
          [](const Task& self, const Reals& v, const Reals& w, double capped, double slack) {
            Bracket found = self.run([&](auto workers) {
              return bracket(self, self.per_state(v), self.per_state(w), capped, slack, workers);
            });
            return std::tuple(std::max(found.below, found.above),
                              to_numpy(std::move(found.choice)));
          },
          "v"_a, "w"_a, "capped"_a, "slack"_a);
}

void bind_graph(py::class_<Task>& task) {
  task.def(
          "end_components",
          [](const Task& self, const Array<bool>& candidates) {
            Array<bool> is_used(candidates.size(), candidates.data());
            const std::span<bool> mask(is_used.mutable_data(), is_used.size());
            return std::pair(is_used, to_numpy(self.run([&](auto workers) {
                               return end_components(self, mask, workers);
                             })));
          },
          "candidates"_a)
      .def("toward_goals",
           [](const Task& self) {
             return to_numpy(
                 self.run([&](auto workers) { return outward_from_goals(self, workers).choice; }));
           })
      .def("has_goal", [](const Task& self) { return has_goal(self); })
      .def(
          "neighbourhood",
          [](const Task& self, std::int64_t enough) { return neighbourhood(self, enough); },
          "enough"_a)
      .def("endless_totals", [](const Task& self) {
        Endless found = self.run([&](auto workers) { return endless_totals(self, workers); });
        return std::pair(to_numpy(std::move(found.total)), to_numpy(std::move(found.closed_class)));
      });
}

// A method's state, and the threads of the problem that it was made from.
template <class Method>
struct Threaded : Method {
  int threads;
};

void bind_methods(py::module_& module) {
  using Sweeper = Threaded<GaussSeidel>;
  py::class_<Sweeper>(module, "GaussSeidel")
      .def(py::init([](const Task& problem) {
             return Sweeper{
                 problem.run([&](auto workers) { return GaussSeidel(problem, workers); }),
                 problem.threads};
           }),
           "problem"_a, py::keep_alive<1, 2>())
      .def(
          "restart",
          [](Sweeper& self, const Reals& v, double boldness) {
            interruptibly(self.threads,
                          [&](auto workers) { self.restart(view(v), boldness, workers); });
          },
          "v"_a, "boldness"_a)
      .def(
          "sweep",
          [](Sweeper& self, int count, double negligible) {
            const Change change = interruptibly(
                self.threads, [&](auto workers) { return self.sweep(count, negligible, workers); });
            return std::pair(change.largest(), change.size);
          },
          "count"_a, "negligible"_a)
      .def("values", [](const Sweeper& self) { return to_numpy(self.values()); });

  using Backer = Threaded<Greedy>;
  py::class_<Backer>(module, "Greedy")
      .def(py::init([](const Task& problem) { return Backer{Greedy(problem), problem.threads}; }),
           "problem"_a, py::keep_alive<1, 2>())
      .def(
          "backup",
          [](Backer& self, const Reals& v, double tie) {
            Reals out(v.size());
            double* to = out.mutable_data();
            const Change change = interruptibly(
                self.threads, [&](auto workers) { return self.backup(view(v), to, tie, workers); });
            return std::tuple(out, Integers(v.size(), self.choice().data()), change.low,
                              change.high, change.size);
          },
          "v"_a, "tie"_a)
      .def(
          "sweep",
          [](Backer& self, const Reals& v) {
            Reals out(v.size());
            double* to = out.mutable_data();
            const Change change = interruptibly(
                self.threads, [&](auto workers) { return self.sweep(view(v), to, workers); });
            return std::tuple(out, change.low, change.high, change.size);
          },
          "v"_a)
      .def_property_readonly("n_changed", [](const Backer& self) { return self.n_changed(); });
}

void bind_policy(py::module_& module) {
  py::class_<Policy>(module, "Policy")
      .def(py::init<const Model&>(), "model"_a, py::keep_alive<1, 2>())
      .def(
          "add_actions",
          [](Policy& self, const Integers& actions) { return self.add_actions(view(actions)); },
          "actions"_a)
      .def(
          "add_weights",
          [](Policy& self, const Reals& weights) { self.add_weights(view(weights)); }, "weights"_a)
      .def(
          "chain",
          [](const Policy& self, double gamma, int threads) {
            const auto make = [&](auto workers) { return self.chain(gamma, workers); };
            return Task{interruptibly(threads, make), threads};
          },
          "gamma"_a, "threads"_a)
      .def(
          "simulate",
          [](const Policy& self, double gamma, std::int64_t episodes, std::int64_t time_limit,
             std::uint64_t seed, bool record, int threads) {
            const Simulation simulation{gamma, episodes, time_limit, seed, record};
            Episodes found = interruptibly(
                threads, [&](auto workers) { return simulate(self, simulation, workers); });
            return std::tuple(
                to_numpy(std::move(found.returns)), to_numpy(std::move(found.lengths)),
                to_numpy(std::move(found.terminated)), to_numpy(std::move(found.outcomes)),
                to_numpy(std::move(found.rewards)));
          },
          "gamma"_a, "episodes"_a, "time_limit"_a, "seed"_a, "record"_a, "threads"_a);
}

}  // namespace

void bind(py::module_ module) {
  py::class_<Task> task(module, "Problem");
  task.def_property_readonly("first_pair", array_of(&Problem::first_pair))
      .def_property_readonly("first_outcome", array_of(&Problem::first_outcome))
      .def_property_readonly("next", array_of(&Problem::next))
      .def_property_readonly("probability", array_of(&Problem::probability))
      .def_property_readonly("reward", array_of(&Problem::reward))
      .def_property_readonly("pair_noise", array_of(&Problem::pair_noise))
      .def_property_readonly("n_states", &Task::n_states)
      .def_property_readonly("n_outcomes", &Task::n_outcomes)
      .def_property_readonly("rounding", [](const Task& self) { return self.rounding(); })
      .def_property_readonly("backup_cost", &Task::backup_cost)
      .def_property_readonly("chain_cost", &Task::chain_cost)
      .def_readonly("gamma", &Task::gamma)
      .def_readonly("reward_noise", &Task::reward_noise)
      .def_readonly("least_mass", &Task::least_mass)
      .def_readonly("most_mass", &Task::most_mass);
  bind_makers(task);
  bind_sweeps(task);
  bind_graph(task);
  bind_methods(module);
  bind_policy(module);
}

}  // namespace rlfast::bindings::for_plan
