#include <rlfast.h>

#include "bindings/bindings.hpp"
#include "bindings/named.hpp"
#include "compose/finish.hpp"
#include "compose/search.hpp"
#include "core/require.hpp"

namespace rlfast::bindings::for_compose {
namespace {

using namespace compose;
using Reals = Array<double>;

// Python sees a step as (function, columns, constants).
using PlainStep = std::tuple<int, std::vector<int>, std::vector<double>>;
using PlainProgram = std::vector<PlainStep>;

Program from_plain(const PlainProgram& plain) {
  Program program;
  for (const auto& [function, columns, constants] : plain) {
    program.push_back({function, columns, constants});
  }
  return program;
}

std::vector<Program> from_plain(const std::vector<PlainProgram>& plain) {
  std::vector<Program> programs;
  for (const PlainProgram& program : plain) programs.push_back(from_plain(program));
  return programs;
}

PlainProgram to_plain(const Program& program) {
  PlainProgram plain;
  for (const Step& step : program) plain.emplace_back(step.function, step.columns, step.constants);
  return plain;
}

std::vector<PlainProgram> to_plain(const std::vector<Program>& programs) {
  std::vector<PlainProgram> plain;
  for (const Program& program : programs) plain.push_back(to_plain(program));
  return plain;
}

void pack(Block from, std::size_t rows, double* to) {
  for (int j = 0; j < from.width; ++j) std::copy_n(from[j], rows, to + j * rows);
}

void unpack(const double* from, std::size_t rows, Columns<double> to) {
  for (int j = 0; j < to.width; ++j) std::copy_n(from + j * rows, rows, to[j]);
}

// `code` takes and returns arrays with one row for each column.
auto python_function(const py::object& code) {
  return [code](Block in, std::size_t rows, Columns<double> out) {
    const py::gil_scoped_acquire with_gil;
    Reals columns({static_cast<std::size_t>(in.width), rows});
    pack(in, rows, columns.mutable_data());
    const auto result = code(columns).cast<Reals>();
    require(view(result).size() == rows * out.width, "a function's output has the wrong size");
    unpack(result.data(), rows, out);
  };
}

auto compiled_function(std::uintptr_t address, const std::string& name) {
  return [address, name](Block in, std::size_t rows, Columns<double> out) {
    std::vector<double> values(rows * (in.width + out.width));
    double* result = &values[rows * in.width];
    pack(in, rows, values.data());
    const auto code = reinterpret_cast<rlfast_function>(address);
    if (code(values.data(), result, static_cast<std::int64_t>(rows), in.width) != RLFAST_OK) {
      throw std::runtime_error("the compiled function " + name + " reported a failure");
    }
    unpack(result, rows, out);
  };
}

Function make_function(const std::string& name, const std::string& op, const std::string& takes,
                       const std::string& gives, double cost, bool decides, bool tunable,
                       const PlainProgram& parts, const py::object& code, std::uintptr_t address) {
  constexpr std::string_view kKinds = "input vector scalar pair any";
  Function function{named<Op>(kOpNames, op),
                    named<Kind>(kKinds, takes),
                    named<Kind>(kKinds, gives),
                    cost,
                    decides,
                    tunable,
                    from_plain(parts),
                    {}};
  if (!code.is_none()) function.foreign = python_function(code);
  if (address != 0) function.foreign = compiled_function(address, name);
  return function;
}

std::shared_ptr<Problem> make_problem(std::shared_ptr<Library> library, const Reals& x,
                                      const Reals& y, const std::string& loss,
                                      const py::object& custom, const std::string& tuning) {
  Problem::CustomLoss custom_loss;
  if (!custom.is_none()) {
    custom_loss = [code = custom](std::span<const double> z) {
      const py::gil_scoped_acquire with_gil;
      return code(Reals(std::ssize(z), z.data())).cast<double>();
    };
  }
  return std::make_shared<Problem>(std::move(library), view(x), view(y),
                                   named<Loss>("squared logistic custom", loss), custom_loss,
                                   named<Tuning>("none levenberg_marquardt spsa", tuning));
}

void bind_library(py::module_& module) {
  py::class_<Function>(module, "Function")
      .def(py::init(&make_function), "name"_a, "op"_a, "takes"_a, "gives"_a, "cost"_a, "decides"_a,
           "tunable"_a, "parts"_a, "code"_a, "address"_a);

  py::class_<Library, std::shared_ptr<Library>>(module, "Library")
      .def(py::init([](int width, std::vector<Function> functions, const PlainProgram& actions) {
             return std::make_shared<Library>(width, std::move(functions), from_plain(actions));
           }),
           "width"_a, "functions"_a, "actions"_a)
      .def(
          "size",
          [](const Library& library, const PlainProgram& plain) -> std::optional<double> {
            const Program program = from_plain(plain);
            std::vector<Place> places;
            if (!library.lay_out(program, places)) return {};
            return library.size(program, places);
          },
          "program"_a, "None if the program is ill formed.")
      .def(
          "predict",
          [](const Library& library, const PlainProgram& program, const Reals& x) {
            std::vector<double> out(x.size() / library.width());
            {
              const py::gil_scoped_release without_gil;
              predict(library, from_plain(program), view(x), out.data());
            }
            return to_numpy(std::move(out));
          },
          "program"_a, "x"_a);
}

void bind_problem(py::module_& module) {
  py::class_<Problem, std::shared_ptr<Problem>>(module, "Problem")
      .def(py::init(&make_problem), "library"_a, "x"_a, "y"_a, "loss"_a, "custom"_a, "tuning"_a)
      .def(
          "polish",
          [](const Problem& problem, const std::vector<PlainProgram>& programs, double seconds,
             int threads, py::handle progress, bool is_stopped) {
            return monitored(progress, [&](Monitor& monitor) {
              if (is_stopped) monitor.stop();
              return to_plain(polish(problem, from_plain(programs), seconds, threads, monitor));
            });
          },
          "programs"_a, "seconds"_a, "threads"_a, "progress"_a, "is_stopped"_a)
      .def(
          "rank",
          [](const Problem& problem, const std::vector<PlainProgram>& programs) {
            const py::gil_scoped_release without_gil;
            const auto [members, best] = rank(problem, from_plain(programs));
            std::vector<std::tuple<PlainProgram, double, double>> front;
            for (const Candidate& member : members) {
              front.emplace_back(to_plain(member.program), member.size, member.loss);
            }
            return std::pair(front, best);
          },
          "programs"_a);
}

void bind_methods(py::module_& module) {
  py::class_<Search>(module, "Search")
      .def(py::init([](std::shared_ptr<Problem> problem, const std::string& method, int max_length,
                       int max_joined_length, double max_size, const std::string& reward,
                       double epsilon, double gamma, std::uint64_t seed, std::size_t memory_limit) {
             return Search(
                 std::move(problem),
                 {named<Method>("auto enumerate q_learning mcts", method), max_length,
                  max_joined_length, max_size, named<Reward>("final stepwise rigorous", reward),
                  epsilon, gamma, seed, memory_limit});
           }),
           "problem"_a, "method"_a, "max_length"_a, "max_joined_length"_a, "max_size"_a, "reward"_a,
           "epsilon"_a, "gamma"_a, "seed"_a, "memory_limit"_a)
      .def("copy", [](const Search& search) { return search; })
      .def(
          "run",
          [](Search& search, std::int64_t episodes, double seconds, double target_loss, int threads,
             py::handle progress) {
            constexpr std::array kNames{"episodes",  "time",   "target",     "complete",
                                        "converged", "memory", "interrupted"};
            const Stop stop = monitored(progress, [&](Monitor& monitor) {
              return search.run({episodes, seconds, target_loss, threads}, monitor);
            });
            return kNames.at(static_cast<std::size_t>(stop));
          },
          "episodes"_a, "seconds"_a, "target_loss"_a, "threads"_a, "progress"_a)
      .def("programs", [](const Search& search) { return to_plain(search.programs()); })
      .def_property_readonly("episodes", &Search::episodes)
      .def_property_readonly("steps", &Search::steps)
      .def_property_readonly("states", &Search::states)
      .def_property_readonly("proven_length", &Search::proven_length);
}

}  // namespace

void bind(py::module_ module) {
  bind_library(module);
  bind_problem(module);
  bind_methods(module);
}

}  // namespace rlfast::bindings::for_compose
