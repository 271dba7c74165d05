# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# verbsim_layer(NAME FOLDER [LIBRARY...]) builds every source under FOLDER, and appends it to VERBSIM_LAYERS.
# Layers are object libraries because nothing but the export table refers to most kernel functions.
function(verbsim_layer name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  # A driver's hardware model is compiled when that driver is used.
  list(FILTER sources EXCLUDE REGEX "/drivers/[^/]+/model/")
  if(NOT sources)
    return()
  endif()
  add_library(verbsim_${name} OBJECT ${sources})
  target_include_directories(verbsim_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(verbsim_${name} PUBLIC ${VERBSIM_LAYERS} ${ARGN})
  set(VERBSIM_LAYERS ${VERBSIM_LAYERS} verbsim_${name} PARENT_SCOPE)
endfunction()
