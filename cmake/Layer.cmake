# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# verbsim_group_by_folder(TARGET): each folder is one translation unit, so the names in its anonymous namespaces must
# differ.
function(verbsim_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    file(RELATIVE_PATH group ${PROJECT_SOURCE_DIR} ${source})
    # The tests' folders are small, so they go by the first two levels.
    string(REGEX REPLACE "^(tests/[^/]*)/.*" "\\1/" group ${group})
    cmake_path(GET group PARENT_PATH group)
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# verbsim_layer(NAME FOLDERS [LIBRARY...]) builds every source under FOLDERS, a list, and appends it to VERBSIM_LAYERS.
# Layers are object libraries because nothing but the export table refers to most kernel functions.
function(verbsim_layer name folders)
  list(TRANSFORM folders APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folders})
  # A driver's hardware model is compiled when that driver is used.
  list(FILTER sources EXCLUDE REGEX "/drivers/[^/]+/model/")
  list(FILTER sources EXCLUDE REGEX "/core/check/plugin/")
  add_library(verbsim_${name} OBJECT ${sources})
  target_include_directories(verbsim_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(verbsim_${name} PUBLIC ${VERBSIM_LAYERS} ${ARGN})
  verbsim_group_by_folder(verbsim_${name})
  # The standard headers take as long to read as a small folder takes to compile.
  if(NOT name MATCHES "^(base|engine)$")
    target_precompile_headers(verbsim_${name} PRIVATE <algorithm> <array> <atomic> <deque> <filesystem> <functional>
      <map> <memory> <optional> <set> <span> <string> <unordered_map> <vector> <fmt/core.h>)
  endif()
  set(VERBSIM_LAYERS ${VERBSIM_LAYERS} verbsim_${name} PARENT_SCOPE)
endfunction()
