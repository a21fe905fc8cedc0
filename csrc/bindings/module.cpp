#include "bindings/bindings.hpp"
#include "core/level.hpp"

namespace rlfast::bindings {

void bind_batch(py::module_ module);
void bind_go(py::module_ module);
void bind_gradient(py::module_ module);
void bind_learn(py::module_ module);
void bind_model(py::module_ module);
void bind_tables(py::module_ module);
void bind_search(py::module_ module);
void bind_simulated(const py::module_& module);
void bind_simulator(py::module_ module);

// These two open their kernels' namespaces, which must not reach the rest of a unity build.
namespace for_compose {
void bind(py::module_ module);
}
namespace for_plan {
void bind(py::module_ module);
}

}  // namespace rlfast::bindings

PYBIND11_MODULE(_core, module) {
  using namespace rlfast;
  using namespace rlfast::bindings;

  module.attr("__version__") = RLFAST_VERSION;
  module.def("supported_levels", [] {
    std::vector<std::string_view> names;
    for (const Level level : supported_levels()) names.push_back(name_of(level));
    return names;
  });
  module.def("active_level", [] { return name_of(active_level()); });
  module.def("set_active_level", &set_active_level, "name"_a);

  bind_model(module.def_submodule("model"));
  for_compose::bind(module.def_submodule("compose"));
  for_plan::bind(module.def_submodule("plan"));
  bind_learn(module.def_submodule("learn"));
  bind_tables(module.def_submodule("tables"));
  bind_simulator(module.def_submodule("simulator"));
  bind_simulated(module.def_submodule("simulated"));
  bind_gradient(module.def_submodule("gradient"));
  bind_batch(module.def_submodule("batch"));
  bind_search(module.def_submodule("search"));
  bind_go(module.def_submodule("go"));
}
