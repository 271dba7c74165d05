# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
cmake_minimum_required(VERSION 3.25)
project(verbsim VERSION 0.1.0 LANGUAGES C CXX)

option(VERBSIM_TESTS "Build the tests" OFF)
option(VERBSIM_WERROR "Treat the compiler's warnings as errors" OFF)

include(cmake/Compiler.cmake)
include(cmake/Layer.cmake)

find_package(Boost REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GMIME REQUIRED IMPORTED_TARGET gmime-3.0)
find_library(LIBURCU urcu-memb REQUIRED)
find_library(LIBSECCOMP seccomp REQUIRED)
find_library(LIBDW dw REQUIRED)
find_library(LIBELF elf REQUIRED)

# From the bottom up; a layer uses only those before it.
verbsim_layer(base core/base fmt::fmt)
verbsim_layer(engine core/engine ${LIBURCU} Threads::Threads)
verbsim_layer(check core/check)
verbsim_layer(kernel core/kernel ZLIB::ZLIB)
verbsim_layer(rdma core/rdma)
# --patch overwrites a function's first bytes, so each needs room for a jump, and no caller may inline it or presume
# what it does.
target_compile_options(verbsim_rdma PRIVATE -fPIC -fsemantic-interposition -fvisibility-inlines-hidden
  -ftls-model=local-exec -falign-functions=16)
target_compile_definitions(verbsim_rdma PUBLIC VERBSIM_EXPORTER=builtin_core)
verbsim_layer(drivers drivers Boost::headers)
# A driver's hardware model is compiled later, and finds this interface in the executable.
target_link_options(verbsim_drivers INTERFACE "LINKER:--export-dynamic-symbol=_Z*7verbsim8hardware*")
verbsim_layer(uapi uapi ${LIBSECCOMP} ${LIBDW})
# The preloaded library has it too.
target_sources(verbsim_uapi PRIVATE uapi/bridge/loopback.c)
set_source_files_properties(uapi/bridge/loopback.c PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE SKIP_PRECOMPILE_HEADERS ON)
verbsim_layer(setup "sim/support;sim/module;sim/setup"
  CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus PkgConfig::GMIME ${LIBDW} ${LIBELF}
  ${CMAKE_DL_LIBS})
verbsim_layer(search "sim/workloads;sim/session;sim/search")
verbsim_layer(commands "sim/reader;sim/output;sim/commands")
# These run once for a command, and compile in half the time so.
target_compile_options(verbsim_setup PRIVATE -Og)
target_compile_options(verbsim_commands PRIVATE -Og)
# But this runs at each block of a fuzzed module.
set_source_files_properties(sim/module/block_counters.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

set_source_files_properties(sim/support/installation.cpp PROPERTIES COMPILE_DEFINITIONS
  "VERBSIM_VERSION=\"${PROJECT_VERSION}\";VERBSIM_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";VERBSIM_DATA_DIR=\"../share/verbsim\"")

add_executable(verbsim sim/main.cpp)
target_link_libraries(verbsim PRIVATE ${VERBSIM_LAYERS})
set_target_properties(verbsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(bench)
include(cmake/Install.cmake)
include(cmake/Plugin.cmake)
include(cmake/Preload.cmake)

if(VERBSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
