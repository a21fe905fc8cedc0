#include "bindings/observations.hpp"

#include <cmath>
#include <optional>
#include <string>

namespace rlfast::bindings {
namespace {

class KeyReader {
 public:
  KeyReader(const Partition& partition, py::handle observation, std::span<double> numbers)
      : partition_(partition), whole_(observation), numbers_(numbers) {}

  std::uint64_t key() {
    read(whole_, 0);
    if (count_ != partition_.axes().size()) fail_with_count();
    return key_;
  }

 private:
  static constexpr int kMaxDepth = 64;

  void read(py::handle part, int depth) {
    PyObject* object = part.ptr();
    if (PyLong_Check(object) || PyFloat_Check(object)) return add(part);
    if (depth > kMaxDepth) fail("is nested too deeply");
    if (PyTuple_Check(object) || PyList_Check(object)) {
      for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(object); ++i) {
        read(py::reinterpret_borrow<py::object>(PySequence_Fast_GET_ITEM(object, i)), depth + 1);
      }
    } else if (PyDict_Check(object)) {
      const py::list names(py::reinterpret_borrow<py::object>(part));
      if (PyList_Sort(names.ptr()) != 0) throw py::error_already_set();
      for (const py::handle name : names) read(py::object(part[name]), depth + 1);
    } else {
      // NumPy's arrays and scalars both turn into plain numbers this way.
      static PyObject* const kToList = PyUnicode_InternFromString("tolist");
      const auto plain =
          py::reinterpret_steal<py::object>(PyObject_CallMethodNoArgs(object, kToList));
      if (plain) return read(plain, depth + 1);
      if (PyErr_ExceptionMatches(PyExc_AttributeError) == 0) throw py::error_already_set();
      PyErr_Clear();
      fail("is not made of numbers");
    }
  }

  void add(py::handle number) {
    if (count_ == partition_.axes().size()) fail_with_count();
    const Partition::Axis& axis = partition_.axes()[count_];
    const std::optional<std::uint64_t> digit =
        axis.is_real ? bin_of(axis, number) : offset_of(axis, number);
    if (!digit) fail("is outside the observation space at position " + std::to_string(count_));
    key_ = partition_.extend(key_, axis, *digit);
    if (!numbers_.empty()) {
      numbers_[count_] = PyFloat_AsDouble(number.ptr());
      if (std::isinf(numbers_[count_])) fail("is infinite at position " + std::to_string(count_));
    }
    ++count_;
  }

  static std::optional<std::uint64_t> bin_of(const Partition::Axis& axis, py::handle number) {
    const double x = PyFloat_AsDouble(number.ptr());
    if (std::isnan(x) || (x == -1 && clear_error())) return std::nullopt;
    return axis.bin(x);
  }

  static std::optional<std::uint64_t> offset_of(const Partition::Axis& axis, py::handle number) {
    std::uint64_t value = 0;
    if (PyFloat_Check(number.ptr())) {
      const double x = PyFloat_AS_DOUBLE(number.ptr());
      if (std::abs(x) > 0x1p62 || x != std::floor(x)) return std::nullopt;
      value = static_cast<std::uint64_t>(static_cast<std::int64_t>(x));
    } else {
      int overflow = 0;
      value = static_cast<std::uint64_t>(PyLong_AsLongLongAndOverflow(number.ptr(), &overflow));
      if (overflow != 0) value = PyLong_AsUnsignedLongLong(number.ptr());
      if (overflow != 0 && clear_error()) return std::nullopt;
    }
    const std::uint64_t offset = value - static_cast<std::uint64_t>(axis.low);
    return offset <= axis.last ? std::optional(offset) : std::nullopt;
  }

  static bool clear_error() {
    const bool failed = PyErr_Occurred() != nullptr;
    PyErr_Clear();
    return failed;
  }

  [[noreturn]] void fail_with_count() const {
    fail("does not hold " + std::to_string(partition_.axes().size()) + " number(s)");
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw std::invalid_argument(py::str("the observation {!r:.200} {}").format(whole_, reason));
  }

  const Partition& partition_;
  py::handle whole_;
  std::span<double> numbers_;
  std::size_t count_ = 0;
  std::uint64_t key_ = 0;
};

}  // namespace

std::uint64_t key_of(const Partition& partition, py::handle observation,
                     std::span<double> numbers) {
  return KeyReader(partition, observation, numbers).key();
}

}  // namespace rlfast::bindings
