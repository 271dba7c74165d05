# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The plugin for the gcc that compiles modules, which need not be the compiler of this build. It runs inside gcc, so no
# build instruments it.
execute_process(COMMAND gcc -print-file-name=plugin OUTPUT_VARIABLE gcc_plugin_folder OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
if(NOT EXISTS ${gcc_plugin_folder}/include/gcc-plugin.h)
  message(FATAL_ERROR "verbsim needs gcc's plugin headers: Debian's gcc-12-plugin-dev, or your system's equivalent")
endif()
function(verbsim_gcc_plugin name)
  list(TRANSFORM ARGN PREPEND core/check/plugin/)
  add_library(verbsim-${name} MODULE ${ARGN})
  target_include_directories(verbsim-${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(verbsim-${name} SYSTEM PRIVATE ${gcc_plugin_folder}/include)
  target_compile_options(verbsim-${name} PRIVATE -fno-rtti -fno-sanitize=all -fno-lto)
  target_link_options(verbsim-${name} PRIVATE -fno-sanitize=all)
  set_target_properties(verbsim-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/verbsim PREFIX ""
    OUTPUT_NAME verbsim_${name} UNITY_BUILD OFF)
  add_dependencies(verbsim verbsim-${name})
endfunction()

verbsim_gcc_plugin(gcc dependencies.cpp plugin.cpp)
verbsim_gcc_plugin(errors error_sites.cpp)
