// A user's Python game as the search sees it. The caller holds the GIL throughout.
#pragma once

#include "bindings/bindings.hpp"
#include "envs/foreign_game.hpp"

namespace rlfast::bindings {

class PythonPosition final : public ForeignGame::Position {
 public:
  static constexpr int kMaxLength = 100'000;

  // The members of an rlfast.games.rules.PythonRules, which a search's positions share.
  struct Protocol {
    explicit Protocol(const py::object& source)
        : rules{.n_moves = source.attr("n_moves").cast<Move>(),
                .win = source.attr("win").cast<double>(),
                .has_chance = py::bool_(source.attr("has_chance"))},
          copy(source.attr("copy")),
          to_play(source.attr("to_play")),
          is_over(source.attr("is_over")),
          legal_moves(source.attr("legal_moves")),
          score(source.attr("score")),
          play_chance(source.attr("play_chance")),
          rollout(source.attr("rollout")),
          play_method(source.attr("play_method")) {}

    Rules rules;
    py::object copy, to_play, is_over, legal_moves, score, play_chance, rollout, play_method;
  };

  PythonPosition(py::object game, std::shared_ptr<const Protocol> protocol)
      : game_(std::move(game)), protocol_(std::move(protocol)), is_over_(read_is_over()) {}

  [[nodiscard]] const py::object& game() const { return game_; }
  [[nodiscard]] bool is_over() const override { return is_over_; }
  [[nodiscard]] std::uint64_t key() const override { return history_; }

  [[nodiscard]] std::unique_ptr<Position> copy() const override {
    auto other = std::make_unique<PythonPosition>(*this);
    other->game_ = call(protocol_->copy);
    return other;
  }

  [[nodiscard]] int to_play() const override {
    return index(call(protocol_->to_play), 2, "to_play");
  }

  void legal_moves(std::vector<Move>& moves) const override {
    for (const py::handle move : call(protocol_->legal_moves)) {
      moves.push_back(index(move, protocol_->rules.n_moves, "a legal move"));
    }
    if (moves.empty()) throw py::value_error("the game has no legal move, yet is_over is false");
  }

  double play(Move move, Random& random) override {
    owned(
        PyObject_CallMethodOneArg(game_.ptr(), protocol_->play_method.ptr(), py::int_(move).ptr()));
    record(move);
    while (protocol_->rules.has_chance && !is_over_) {
      const py::object outcome = protocol_->play_chance(game_, random.uniform());
      if (outcome.is_none()) break;
      record(outcome.cast<std::uint64_t>());
    }
    return is_over_ ? call(protocol_->score).cast<double>() : 0;
  }

  std::optional<double> rollout() override {
    if (protocol_->rollout.is_none()) return std::nullopt;
    return call(protocol_->rollout).cast<double>();
  }

 private:
  static int index(py::handle value, Move limit, const char* name) {
    const Py_ssize_t number =
        PyIndex_Check(value.ptr()) ? PyNumber_AsSsize_t(value.ptr(), nullptr) : -1;
    if (number >= 0 && number < limit) return static_cast<int>(number);
    if (PyErr_Occurred()) throw py::error_already_set();
    throw py::value_error(
        py::str("{} must be an integer from 0 to {:,}, not {!r}").format(name, limit - 1, value));
  }

  static py::object owned(PyObject* result) {
    if (result == nullptr) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(result);
  }

  [[nodiscard]] py::object call(const py::object& function) const {
    return owned(PyObject_CallOneArg(function.ptr(), game_.ptr()));
  }

  [[nodiscard]] bool read_is_over() const { return py::bool_(call(protocol_->is_over)); }

  void record(std::uint64_t event) {
    if (++length_ > kMaxLength) throw py::value_error("the game did not end within 100,000 moves");
    history_ = mix(history_ ^ mix(event));
    is_over_ = read_is_over();
  }

  py::object game_;
  std::shared_ptr<const Protocol> protocol_;
  bool is_over_;
  std::uint64_t history_ = 0;
  int length_ = 0;
};

}  // namespace rlfast::bindings
