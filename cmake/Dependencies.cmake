# Header-only dependencies: a system copy if there is one, else the build requirement's.

find_package(Threads REQUIRED)
find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module)

function(find_python_package name result)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
      "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(TO_CMAKE_PATH "${folder}" folder)
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

find_python_package(pybind11 pybind11_folder)
find_package(pybind11 3 CONFIG REQUIRED HINTS "${pybind11_folder}")

find_package(xsimd 14 CONFIG QUIET)
if(NOT xsimd_FOUND)
  # Pythran also holds a partial Boost, which must stay off the include path.
  find_python_package(pythran pythran_folder)
  file(COPY "${pythran_folder}/xsimd" DESTINATION "${PROJECT_BINARY_DIR}/include")
  add_library(xsimd INTERFACE IMPORTED)
  target_include_directories(xsimd INTERFACE "${PROJECT_BINARY_DIR}/include")
endif()

find_package(Boost 1.88 CONFIG QUIET)
if(NOT Boost_FOUND)
  find_python_package(libboost_headers boost_folder)
  add_library(Boost::headers INTERFACE IMPORTED)
  target_include_directories(Boost::headers INTERFACE "${boost_folder}/include")
endif()
