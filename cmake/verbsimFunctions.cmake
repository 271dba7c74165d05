# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What find_package(verbsim) and FetchContent give a project. docs/install.md has an example.

# verbsim_add_driver(NAME PATH) adds a target that compiles the driver in the folder or .c file PATH.
function(verbsim_add_driver name path)
  get_filename_component(path "${path}" ABSOLUTE)
  if(NOT EXISTS "${path}")
    message(FATAL_ERROR "verbsim_add_driver(${name}): there is no ${path}")
  endif()
  add_custom_target(${name} ALL COMMAND verbsim::verbsim compile "${path}" VERBATIM)
  set_target_properties(${name} PROPERTIES VERBSIM_DRIVER_PATH "${path}")
endfunction()

# Sets `result` to what verbsim calls `device`: the path of a driver that was added, or else the word itself.
function(_verbsim_device result device)
  if(TARGET "${device}")
    get_target_property(path "${device}" VERBSIM_DRIVER_PATH)
    if(path)
      set(device "${path}")
    endif()
  endif()
  set(${result} "${device}" PARENT_SCOPE)
endfunction()

function(_verbsim_add_test name)
  add_test(NAME ${name} COMMAND verbsim::verbsim ${ARGN} --out "${CMAKE_CURRENT_BINARY_DIR}/${name}.out"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

# verbsim_add_conform_test(NAME DRIVER driver [OPTIONS option...])
function(verbsim_add_conform_test name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" DRIVER OPTIONS)
  if(NOT given_DRIVER OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "The usage is verbsim_add_conform_test(NAME DRIVER driver [OPTIONS option...])")
  endif()
  _verbsim_device(driver "${given_DRIVER}")
  _verbsim_add_test(${name} conform "${driver}" ${given_OPTIONS})
endfunction()

# verbsim_add_explore_test(NAME TARGETS target... [DEVICES device...] [OPTIONS option...])
function(verbsim_add_explore_test name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "TARGETS;DEVICES;OPTIONS")
  if(NOT given_TARGETS OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "The usage is verbsim_add_explore_test(NAME TARGETS target... [DEVICES device...] [OPTIONS option...])")
  endif()
  set(arguments "")
  foreach(target IN LISTS given_TARGETS)
    _verbsim_device(target "${target}")
    list(APPEND arguments "${target}")
  endforeach()
  foreach(device IN LISTS given_DEVICES)
    _verbsim_device(device "${device}")
    list(APPEND arguments --device "${device}")
  endforeach()
  _verbsim_add_test(${name} explore ${arguments} ${given_OPTIONS})
endfunction()
