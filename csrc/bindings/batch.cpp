#include "learn/gradient/batch.hpp"

#include <pybind11/typing.h>

#include "bindings/bindings.hpp"

namespace rlfast::bindings {
namespace {

using gradient::Batch;

// A copy of the last `rows` rows.
template <class T>
py::array last_rows(const std::vector<T>& cells, std::int64_t rows, std::int64_t width) {
  return Array<T>({rows, width}, cells.data() + (std::ssize(cells) - rows * width));
}

py::array observations(const Batch& batch, std::int64_t rows) {
  const std::int64_t n_features = batch.simulator().n_features();
  if (n_features > 0) return last_rows(batch.record().features, rows, n_features);
  return last_rows(batch.record().keys, rows, 1).reshape({rows});
}

template <class T>
Array<T> copy_of(const std::vector<T>& column) {
  return Array<T>(std::ssize(column), column.data());
}

}  // namespace

void bind_batch(py::module_ module) {
  py::class_<Batch>(module, "Batch")
      .def(py::init<const Simulator&, std::int64_t, std::int64_t, std::uint64_t, std::uint64_t>(),
           "simulator"_a, "episodes"_a, "limit"_a, "seed"_a, "first_stream"_a)
      .def_property_readonly("playing", &Batch::playing)
      .def("waiting", [](const Batch& batch) { return observations(batch, batch.playing()); })
      .def(
          "advance",
          [](Batch& batch, const Array<double>& logits, bool greedy) {
            return batch.advance(view(logits), greedy);
          },
          "logits"_a, "greedy"_a)
      .def(
          "columns",
          [](const Batch& batch, double gamma) -> py::typing::Dict<py::str, py::object> {
            const Batch::Record& record = batch.record();
            const Simulator& simulator = batch.simulator();
            const std::int64_t rows = std::ssize(record.episode);
            py::object legal = py::none();
            if (simulator.restricts_actions()) {
              legal = last_rows(record.legal, rows, simulator.n_actions()).view("bool");
            }
            return py::dict("episode"_a = copy_of(record.episode), "time"_a = copy_of(record.time),
                            "observations"_a = observations(batch, rows), "legal"_a = legal,
                            "actions"_a = copy_of(record.actions),
                            "rewards"_a = copy_of(record.rewards),
                            "returns_to_go"_a = to_numpy(batch.returns(gamma)));
          },
          "gamma"_a);
}

}  // namespace rlfast::bindings
