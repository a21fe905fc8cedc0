#include "bindings/search.hpp"

#include <optional>

#include "bindings/python_game.hpp"
#include "envs/connect_four.hpp"
#include "envs/episodes.hpp"
#include "envs/tic_tac_toe.hpp"

namespace rlfast::bindings {
namespace {

using search::Searcher;

// Describes a batch as a list with an item for each leaf.
template <Game G, class Convert>
search::Evaluator<G> list_evaluator(const py::object& callable, const Convert& convert) {
  return python_evaluator<G>(callable, [convert](std::span<const G> leaves) {
    py::list items;
    for (const G& leaf : leaves) items.append(convert(leaf));
    return items;
  });
}

template <Game G>
std::vector<Move> legal_moves(const G& game) {
  std::vector<Move> moves;
  if (!game.is_over()) game.legal_moves(moves);
  return moves;
}

template <Game G>
void bind_board(py::module_& module, const char* name) {
  py::class_<G>(module, name)
      .def(py::init<>())
      .def(py::init<std::uint64_t, std::uint64_t>(), "occupied"_a, "last_mover"_a)
      .def("bits", &G::bits)
      .def("copy", [](const G& game) { return game; })
      .def("to_play", &G::to_play)
      .def("is_over", &G::is_over)
      .def("is_won", &G::is_won)
      .def("legal_moves", &legal_moves<G>)
      .def("play",
           [](G& game, Move move) {
             require_legal(game, move);
             Random unused;
             game.play(move, unused);
           })
      .def("cells",
           [](const G& game) {
             Array<std::int8_t> cells({G::kRows, G::kColumns});
             for (int cell = 0; cell < G::kRows * G::kColumns; ++cell) {
               cells.mutable_data()[cell] = game.owner(cell / G::kColumns, cell % G::kColumns);
             }
             return cells;
           })
      .def("searcher", [](const G& game, const search::Settings& settings,
                          const py::object& evaluator, const py::object& wrap) {
        const auto wrapped = [wrap](const G& leaf) { return wrap(G(leaf)); };
        return search::make_searcher(game, settings, list_evaluator<G>(evaluator, wrapped));
      });
}

std::unique_ptr<Searcher> python_searcher(const py::object& rules, search::Settings settings,
                                          const py::object& evaluator) {
  const auto protocol = std::make_shared<const PythonPosition::Protocol>(rules);
  const ForeignGame root(protocol->rules,
                         std::make_unique<PythonPosition>(rules.attr("root"), protocol));
  const auto shown = [show = py::object(rules.attr("show"))](const ForeignGame& leaf) {
    return show(static_cast<const PythonPosition&>(leaf.position()).game());
  };
  settings.threads = 1;
  auto searcher =
      search::make_searcher(root, settings, list_evaluator<ForeignGame>(evaluator, shown));
  searcher->is_foreign = true;
  return searcher;
}

std::unique_ptr<Searcher> model_searcher(const Model& model, const Sampler& sampler,
                                         std::int32_t state, double gamma, std::int32_t horizon,
                                         const search::Settings& settings,
                                         const py::object& evaluator) {
  const auto index = [](const ModelEpisode& leaf) { return leaf.state(); };
  return search::make_searcher(ModelEpisode(model, sampler, state, gamma, horizon), settings,
                               list_evaluator<ModelEpisode>(evaluator, index));
}

std::unique_ptr<Searcher> simulator_searcher(const Simulator& simulator, const py::bytes& state,
                                             double gamma, std::int32_t horizon,
                                             const search::Settings& settings,
                                             const py::object& evaluator) {
  const auto block = [](const SimulatorEpisode& leaf) { return py::bytes(leaf.state()); };
  return search::make_searcher(SimulatorEpisode(simulator, state, gamma, horizon), settings,
                               list_evaluator<SimulatorEpisode>(evaluator, block));
}

void run(Searcher& searcher, std::int64_t simulations, double seconds, py::handle progress) {
  monitored(progress, [&](Monitor& monitor) {
    std::optional<py::gil_scoped_acquire> with_gil;
    if (searcher.is_foreign) with_gil.emplace();
    searcher.run({simulations, seconds}, monitor);
  });
}

auto summary(const Searcher& searcher) {
  const search::Summary summary = searcher.summary();
  std::vector<std::tuple<Move, std::int64_t, double, bool>> moves;
  moves.reserve(summary.moves.size());
  for (const auto& [move, visits, value, is_proven] : summary.moves) {
    moves.emplace_back(move, visits, value, is_proven);
  }
  return std::tuple(moves, summary.best, summary.is_proven, summary.simulations, summary.bytes);
}

}  // namespace

void bind_search(py::module_ module) {
  module.attr("MAX_VISITS") = search::kMaxVisits;
  module.attr("MAX_LENGTH") = PythonPosition::kMaxLength;
  py::class_<search::Settings>(module, "Settings")
      .def(py::init<bool, double, double, bool, int, int, int, int, std::int64_t, std::uint64_t>(),
           "puct"_a, "c"_a, "mix"_a, "prove"_a, "expand_after"_a, "batch"_a, "virtual_loss"_a,
           "threads"_a, "memory"_a, "seed"_a);
  py::class_<Searcher>(module, "Searcher")
      .def("run", &run, "simulations"_a, "seconds"_a, "progress"_a)
      .def("summary", &summary)
      .def("advance", &Searcher::advance, "move"_a);

  bind_board<TicTacToe>(module, "TicTacToe");
  bind_board<ConnectFour>(module, "ConnectFour");
  module.def("python_searcher", &python_searcher, "rules"_a, "settings"_a, "evaluator"_a);
  module.def("model_searcher", &model_searcher, "model"_a, "sampler"_a, "state"_a, "gamma"_a,
             "horizon"_a, "settings"_a, "evaluator"_a, py::keep_alive<0, 1>(),
             py::keep_alive<0, 2>());
  module.def("simulator_searcher", &simulator_searcher, "simulator"_a, "state"_a, "gamma"_a,
             "horizon"_a, "settings"_a, "evaluator"_a);
}

}  // namespace rlfast::bindings
