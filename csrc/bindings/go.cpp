#include "search/go.hpp"

#include <atomic>
#include <cmath>
#include <string>

#include "bindings/search.hpp"
#include "core/threads.hpp"

namespace rlfast::bindings {
namespace {

using go::Board;
using go::Patterns;
using Boards = std::vector<std::shared_ptr<Board>>;

py::ssize_t n_points(const Board& board) { return py::ssize_t{board.size()} * board.size(); }

// An array with a row of points for each board.
template <class T>
struct Rows {
  explicit Rows(const Boards& boards) {
    require(!boards.empty(), "there are no boards");
    for (const auto& board : boards) {
      require(board && board->size() == boards[0]->size(), "the boards must be of one size");
    }
    array = Array<T>({std::ssize(boards), n_points(*boards[0])});
  }

  std::span<T> operator[](py::ssize_t row) {
    return {array.mutable_data(row), static_cast<std::size_t>(array.shape(1))};
  }

  Array<T> array;
};

template <class T, void (Board::*write)(std::span<T>) const>
Array<T> each_board(const Boards& boards) {
  Rows<T> rows(boards);
  for (py::ssize_t i = 0; i < std::ssize(boards); ++i) (*boards[i].*write)(rows[i]);
  return rows.array;
}

std::pair<Array<std::int32_t>, Array<std::uint16_t>> pattern_features(const Boards& boards) {
  Rows<std::int32_t> shapes(boards);
  Rows<std::uint16_t> traits(boards);
  for (py::ssize_t i = 0; i < std::ssize(boards); ++i) {
    boards[i]->write_patterns(shapes[i], traits[i]);
  }
  return {shapes.array, traits.array};
}

std::shared_ptr<Patterns> make_patterns(const Array<float>& shape, const Array<float>& traits) {
  require(shape.size() == Patterns::kShapes &&
              traits.size() == Patterns::kTactics + Patterns::kSelfAtaris,
          "the patterns have the wrong number of weights");
  auto patterns = std::make_shared<Patterns>();
  // Within these bounds no product of factors, and no sum of those, leaves the range of a float.
  const auto copy = [](std::span<const float> logits, auto factors, float low, float high) {
    for (const float logit : logits) {
      require(logit >= low && logit <= high, "a pattern's weight is out of range");
      *factors++ = static_cast<float>(std::exp(double{logit}));
    }
  };
  constexpr float kLimit = Patterns::kMaxLogit;
  patterns->shape.resize(Patterns::kShapes);
  copy(view(shape), patterns->shape.begin(), -kLimit, kLimit);
  copy(view(traits).first(Patterns::kTactics), patterns->tactic.begin(), -kLimit, kLimit);
  copy(view(traits).subspan(Patterns::kTactics), patterns->self_atari.begin(), -kLimit, 0);
  return patterns;
}

void play(Board& board, int move) {
  switch (board.try_move(move)) {
    case go::Verdict::legal:
      return;
    case go::Verdict::occupied:
      throw py::value_error("the point is occupied");
    case go::Verdict::suicide:
      throw py::value_error("it is suicide");
    case go::Verdict::repetition:
      throw py::value_error("it repeats an earlier position");
  }
}

// Plays a move on each board, and says which of the games go on.
std::vector<bool> play_each(const Boards& boards, const std::vector<int>& moves) {
  require(boards.size() == moves.size(), "there must be one move for each board");
  std::vector<bool> is_going;
  for (std::size_t i = 0; i < boards.size(); ++i) {
    require(boards[i] != nullptr, "a board is missing");
    play(*boards[i], moves[i]);
    is_going.push_back(boards[i]->passes() < 2);
  }
  return is_going;
}

// Black's lead after each rollout that was played, and if asked the sum of each point's colours.
std::pair<Array<std::int16_t>, Array<std::int64_t>> rollouts(
    const Board& shared, std::int64_t count, const std::shared_ptr<Patterns>& patterns,
    bool with_ownership, std::uint64_t seed, int threads, py::handle progress) {
  constexpr std::int64_t kChunk = 16;
  require(count >= 0 && threads > 0, "the counts must be positive");
  const auto board = shared.clone();  // another Python thread may play on the original
  std::vector<std::int16_t> leads(count);
  std::vector<std::int64_t> ownership(with_ownership ? n_points(*board) : 0);
  std::vector owned_by_thread(threads, ownership);
  std::atomic<std::int64_t> next = 0;
  monitored(progress, [&](Monitor& monitor) {
    run_on_threads(threads, monitor, [&](int thread) {
      std::int64_t first = 0;
      while ((first = next.fetch_add(kChunk)) < count) {
        const std::int64_t last = std::min(first + kChunk, count);
        for (std::int64_t i = first; i < last; ++i) {
          Random random(seed, i);
          leads[i] = board->roll_out(patterns.get(), random, owned_by_thread[thread]);
        }
        if (!monitor.proceed(last - first)) return;
      }
    });
  });
  leads.resize(std::min(count, next.load()));
  for (const auto& owned : owned_by_thread) {
    std::ranges::transform(ownership, owned, ownership.begin(), std::plus());
  }
  return {to_numpy(std::move(leads)), to_numpy(std::move(ownership))};
}

std::unique_ptr<search::Searcher> searcher(const Board& board, double komi,
                                           const std::shared_ptr<Patterns>& patterns,
                                           const search::Settings& settings,
                                           const py::object& callable, const py::object& wrap) {
  const auto evaluator = python_evaluator<search::GoLeaf>(
      callable, [wrap](auto leaves) { return wrap(Boards(leaves.begin(), leaves.end())); });
  return dispatch([&]<Level level>() {
    return search::make_go_searcher<level>(board, komi, patterns, settings, evaluator);
  });
}

int player(int value) {
  require(value == 0 || value == 1, "a player is 0 or 1");
  return value;
}

}  // namespace

void bind_go(py::module_ module) {
  module.attr("MIN_SIZE") = go::kMinSize;
  module.attr("MAX_SIZE") = go::kMaxSize;
  module.attr("N_SELF_ATARIS") = Patterns::kSelfAtaris;
  module.attr("MAX_LOGIT") = Patterns::kMaxLogit;

  py::class_<Patterns, std::shared_ptr<Patterns>>(module, "Patterns")
      .def(py::init(&make_patterns), "shape"_a, "traits"_a);

  py::class_<Board, std::shared_ptr<Board>>(module, "Board")
      .def(py::init([](int size, const std::vector<int>& black, const std::vector<int>& white,
                       int to_play) -> std::shared_ptr<Board> {
             return dispatch([&]<Level level>() {
               return go::make_board<level>(size, black, white, player(to_play));
             });
           }),
           "size"_a, "black"_a, "white"_a, "to_play"_a)
      .def("copy", [](const Board& board) { return std::shared_ptr(board.clone()); })
      .def("to_play", &Board::to_play)
      .def("passes", &Board::passes)
      .def("turns",
           [](const Board& board) {
             std::vector<std::pair<int, int>> pairs;
             for (const go::Turn& turn : board.turns()) pairs.emplace_back(turn.player, turn.move);
             return pairs;
           })
      .def("legal_moves", &Board::legal_moves)
      .def("play", &play, "move"_a)
      .def(
          "resume", [](Board& board, int mover) { board.resume(player(mover)); }, "player"_a)
      .def("rollouts", &rollouts, "count"_a, "patterns"_a, "with_ownership"_a, "seed"_a,
           "threads"_a, "progress"_a)
      .def("searcher", &searcher, "komi"_a, "patterns"_a, "settings"_a, "evaluator"_a, "wrap"_a);

  module.def("play_each", &play_each, "boards"_a, "moves"_a);
  module.def("stones", &each_board<std::int8_t, &Board::write_stones>, "boards"_a);
  module.def("areas", &each_board<std::int8_t, &Board::write_areas>, "boards"_a);
  module.def("planes", &each_board<std::uint32_t, &Board::write_planes>, "boards"_a);
  module.def("pattern_features", &pattern_features, "boards"_a);
}

}  // namespace rlfast::bindings
