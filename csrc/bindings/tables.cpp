#include <algorithm>
#include <array>
#include <optional>

#include "bindings/bindings.hpp"
#include "core/require.hpp"
#include "files/columns.hpp"

namespace rlfast::bindings {
namespace {

// The codes of key_at(0) .. key_at(count - 1), or nothing if one of those gives no key.
template <class KeyAt>
std::optional<Array<std::int64_t>> add_all(Interner& interner, py::ssize_t count, KeyAt key_at) {
  Array<std::int64_t> codes(count);
  std::array<std::string_view, 1024> keys;
  for (py::ssize_t first = 0; first < count; first += keys.size()) {
    const py::ssize_t size = std::min<py::ssize_t>(keys.size(), count - first);
    for (py::ssize_t i = 0; i < size; ++i) {
      const std::optional<std::string_view> key = key_at(first + i);
      if (!key) return std::nullopt;
      keys[i] = *key;
    }
    interner.add(std::span(keys).first(size), codes.mutable_data() + first);
  }
  return codes;
}

// The objects in a list, or in a contiguous NumPy array of objects.
std::span<PyObject* const> items_of(const py::object& column) {
  if (PyList_Check(column.ptr())) {
    return {PySequence_Fast_ITEMS(column.ptr()), py::len(column)};
  }
  require(py::isinstance<py::array>(column), "expected a list or an array");
  const auto array = py::reinterpret_borrow<py::array>(column);
  require(array.dtype().kind() == 'O' && array.attr("flags").attr("c_contiguous").cast<bool>(),
          "expected a contiguous array of objects");
  return {static_cast<PyObject* const*>(array.data()), static_cast<std::size_t>(array.size())};
}

std::optional<Array<std::int64_t>> add_strings(Interner& interner, const py::object& strings) {
  constexpr py::ssize_t kAhead = 32;
  const auto items = items_of(strings);
  const py::ssize_t count = std::ssize(items);
  return add_all(interner, count, [&](py::ssize_t row) -> std::optional<std::string_view> {
    const auto* later = reinterpret_cast<const char*>(items[std::min(row + kAhead, count - 1)]);
    __builtin_prefetch(later);
    __builtin_prefetch(later + sizeof(PyASCIIObject));
    PyObject* item = items[row];
    py::ssize_t length = 0;
    const char* text =
        PyUnicode_CheckExact(item) ? PyUnicode_AsUTF8AndSize(item, &length) : nullptr;
    if (text != nullptr) return std::string_view(text, length);
    PyErr_Clear();
    return std::nullopt;
  });
}

Array<std::int64_t> add_rows(Interner& interner, const Array<std::uint8_t>& rows) {
  require(rows.ndim() == 2, "rows must be a matrix of bytes");
  const auto* bytes = reinterpret_cast<const char*>(rows.data());
  const py::ssize_t width = rows.shape(1);
  const auto row_at = [=](py::ssize_t row) { return std::string_view(bytes + row * width, width); };
  return add_all(interner, rows.shape(0), row_at).value_or(Array<std::int64_t>());
}

std::vector<std::pair<py::array, bool>> gather_columns(const py::capsule& capsule,
                                                       const std::vector<Interner*>& interners,
                                                       bool find_integers, std::int64_t max_rows,
                                                       py::handle progress) {
  require(PyCapsule_IsValid(capsule.ptr(), "arrow_array_stream") != 0, "not an Arrow stream");
  auto& stream = *capsule.get_pointer<arrow::Stream>();
  require(stream.release != nullptr, "the stream has been used");
  std::vector<Column> columns(interners.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].interner = interners[i];
    columns[i].is_integer = find_integers;
  }
  monitored(progress, [&](Monitor& monitor) { gather(stream, columns, max_rows, monitor); });
  std::vector<std::pair<py::array, bool>> arrays;
  for (Column& column : columns) {
    if (column.interner != nullptr) {
      arrays.emplace_back(to_numpy(std::move(column.labels)), !column.is_integer);
    } else {
      arrays.emplace_back(to_numpy(std::move(column.numbers)), false);
    }
  }
  return arrays;
}

}  // namespace

void bind_tables(py::module_ module) {
  py::class_<Interner>(module, "Interner")
      .def(py::init())
      .def("add_strings", &add_strings, "strings"_a, "The codes, or None unless all are str.")
      .def("add_rows", &add_rows, "rows"_a, "The code of each row of bytes.")
      .def("bytes", [](const Interner& interner) { return py::bytes(interner.bytes()); })
      .def("strings", [](const Interner& interner) {
        std::vector<std::string_view> keys(interner.size());
        for (std::size_t code = 0; code < keys.size(); ++code) keys[code] = interner.key(code);
        return keys;
      });
  module.def("gather", &gather_columns, "stream"_a, "interners"_a, "find_integers"_a, "max_rows"_a,
             "progress"_a, "Each column of an Arrow stream, and whether it holds codes.");
}

}  // namespace rlfast::bindings
