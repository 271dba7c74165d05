# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# bench/run installs these two. Nothing else needs them.
find_package(benchmark QUIET)
find_package(absl QUIET)
if(NOT benchmark_FOUND OR NOT absl_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(verbsim_bench EXCLUDE_FROM_ALL ${sources})
target_link_libraries(verbsim_bench PRIVATE ${VERBSIM_LAYERS} benchmark::benchmark absl::synchronization)
verbsim_group_by_folder(verbsim_bench)
set_target_properties(verbsim_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set_source_files_properties(suite.cpp PROPERTIES COMPILE_DEFINITIONS
  "VERBSIM_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";VERBSIM_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
