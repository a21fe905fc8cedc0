cmake_minimum_required(VERSION 3.26)
project(rlfast VERSION ${SKBUILD_PROJECT_VERSION} LANGUAGES CXX)

if(MSVC)
  message(FATAL_ERROR "rlfast's kernels need GCC or Clang; docs/install.md says how on Windows")
endif()

option(RLFAST_WERROR "Treat compiler warnings as errors" OFF)
option(RLFAST_UNITY "Compile each folder of csrc as one unit: quicker once, slower after an edit" OFF)
set(RLFAST_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)

add_library(rlfast_options INTERFACE)
target_include_directories(rlfast_options INTERFACE csrc rlfast/include)
target_link_libraries(rlfast_options INTERFACE xsimd Boost::headers Threads::Threads)
# Fused multiply-adds would make results depend on the instruction set.
target_compile_options(rlfast_options INTERFACE
  -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow $<$<BOOL:${RLFAST_WERROR}>:-Werror>)
if(RLFAST_SANITIZE)
  target_compile_options(rlfast_options INTERFACE
    -fsanitize=${RLFAST_SANITIZE} -fno-sanitize-recover=all -Og -g1
    # These take most of the compiler's time, and a bad pointer faults without them.
    -fno-sanitize=null,vptr,pointer-overflow,alignment,object-size -fno-sanitize-address-use-after-scope
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  target_link_options(rlfast_options INTERFACE -fsanitize=${RLFAST_SANITIZE})
endif()

# A file named *.simd.cpp is compiled once per instruction-set level; see csrc/core/level.hpp.
file(GLOB_RECURSE portable_sources CONFIGURE_DEPENDS csrc/*.cpp)
file(GLOB_RECURSE per_level_sources CONFIGURE_DEPENDS csrc/*.simd.cpp)
list(FILTER portable_sources EXCLUDE REGEX "\\.simd\\.cpp$")

Python_add_library(_core MODULE WITH_SOABI ${portable_sources})
target_link_libraries(_core PRIVATE rlfast_options pybind11::headers)
if(MINGW)
  # Python does not search PATH for the compiler's own libraries.
  target_link_options(_core PRIVATE -static)
endif()
target_compile_definitions(_core PRIVATE RLFAST_VERSION="${PROJECT_VERSION}")

set_target_properties(_core PROPERTIES UNITY_BUILD ${RLFAST_UNITY} UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS portable_sources)
  string(REGEX REPLACE ".*/csrc/([^/]+)/.*" "\\1" folder "${source}")
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${folder})
endforeach()

# Merging neighbouring fields into one vector load would stall on the scalar stores just before it.
file(GLOB learning_loops csrc/learn/*.simd.cpp)
set_source_files_properties(${learning_loops} PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

function(add_level level)
  add_library(level_${level} OBJECT ${per_level_sources})
  target_link_libraries(level_${level} PRIVATE rlfast_options)
  target_compile_definitions(level_${level} PRIVATE RLFAST_LEVEL=${level})
  target_compile_options(level_${level} PRIVATE ${ARGN})
  target_link_libraries(_core PRIVATE $<TARGET_OBJECTS:level_${level}>)
  add_dependencies(_core level_${level})
endfunction()

# The order matters. Of an inline function that several levels emit, the linker keeps the first
# copy, which must be the one that every caller's processor can run.
add_level(baseline)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" RLFAST_TARGETS_X86_64)
if(RLFAST_TARGETS_X86_64)
  add_level(avx2 -march=x86-64-v3)
  add_level(avx512 -march=x86-64-v4)
else()
  # On Arm, GCC otherwise prints thousands of notes on how GCC 9 passed vectors.
  target_compile_options(rlfast_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
endif()

install(TARGETS _core LIBRARY DESTINATION rlfast)
