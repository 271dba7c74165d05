# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/fuzz/[^/]*$")
# verbsim itself compiles a hardware model.
list(FILTER sources EXCLUDE REGEX "/tests/.*/model/")
add_executable(verbsim_tests EXCLUDE_FROM_ALL ${sources})
target_link_libraries(verbsim_tests PRIVATE ${VERBSIM_LAYERS} GTest::gmock GTest::gtest_main rapidcheck)
# The tests spend their time in the product's code, and compile in half the time unoptimised.
target_compile_options(verbsim_tests PRIVATE -O0)
verbsim_group_by_folder(verbsim_tests)
set_target_properties(verbsim_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(verbsim_tests verbsim)
include(GoogleTest)
gtest_discover_tests(verbsim_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "VERBSIM_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";VERBSIM_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

# For the layering test: the object files of the product, one a line. CMake counts a precompiled header as one.
set(products ${VERBSIM_LAYERS} verbsim-preload)
list(TRANSFORM products REPLACE "(.+)" "$<JOIN:$<FILTER:$<TARGET_OBJECTS:\\1>,INCLUDE,[.]o$>,\n>"
  OUTPUT_VARIABLE objects)
list(JOIN objects "\n" objects)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/objects.txt CONTENT "${objects}")

# The manual's examples. CTest shows a test as skipped if any of its examples was, and none failed.
set(manual ${CMAKE_CURRENT_SOURCE_DIR}/repository/manual.py $<TARGET_FILE:verbsim>)
add_test(NAME Manual.Examples COMMAND ${manual})
add_test(NAME Manual.ExamplesOnATree COMMAND ${manual} --tree)
set_tests_properties(Manual.Examples Manual.ExamplesOnATree PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT VERBSIM_CACHE=${PROJECT_BINARY_DIR}/test-cache)

add_subdirectory(fuzz)
add_subdirectory(uapi/clients)

# verbsim compiles the skeleton's model when it is used. This gives clang-tidy and editors its flags.
file(GLOB model CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/drivers/skeleton/model/*.cpp)
add_library(skeleton_model OBJECT EXCLUDE_FROM_ALL ${model})
target_include_directories(skeleton_model PRIVATE ${PROJECT_SOURCE_DIR})
