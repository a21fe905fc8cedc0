// What every binding file shares. Each topic is one file and one submodule of rlfast._core.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <span>
#include <utility>

#include "core/monitor.hpp"

namespace rlfast::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

// Hands a vector's memory to NumPy without a copy.
template <class Owned, class T = Owned::value_type>  // no reference has a value_type
Array<T> to_numpy(Owned&& values) {
  auto owned = std::make_unique<Owned>(std::forward<Owned>(values));
  const py::capsule owner(owned.get(), [](void* pointer) { delete static_cast<Owned*>(pointer); });
  const Owned* kept = owned.release();
  return Array<T>(std::ssize(*kept), kept->data(), owner);
}

// Runs kernel(monitor) without the GIL, reporting to an rlfast._progress.Progress. An exception
// such as Ctrl-C stops the monitor and is left in `progress.error`, so the work so far survives.
template <class Kernel>
auto monitored(py::handle progress, Kernel&& kernel) {
  Monitor monitor([progress](std::int64_t done) {
    const py::gil_scoped_acquire with_gil;
    try {
      progress.attr("report")(done);
      return true;
    } catch (const py::error_already_set& error) {
      progress.attr("error") = error.value();
      return false;
    }
  });
  const py::gil_scoped_release without_gil;
  return kernel(monitor);
}

}  // namespace rlfast::bindings
