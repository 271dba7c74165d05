# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# libFuzzer targets, built only on request: see ./run.
#
# verbsim_fuzzer(NAME SANITIZERS SOURCE...) makes bin/fuzz_NAME from NAME.cpp and the SOURCEs, which clang compiles with
# coverage. Whatever else they need comes from the ordinary build, through an archive.
add_library(verbsim_archive STATIC EXCLUDE_FROM_ALL)
target_link_libraries(verbsim_archive PRIVATE ${VERBSIM_LAYERS})

function(verbsim_fuzzer name sanitizers)
  # As in the kernel, an enumeration of C's carries whatever number it is given.
  set(flags -std=c++20 -O1 -g -fno-omit-frame-pointer -fno-strict-aliasing -fsanitize=fuzzer,${sanitizers}
    -fno-sanitize=enum -fno-sanitize-recover=all "-DVERBSIM_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\""
    "-DVERBSIM_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
  list(APPEND flags ${GMIME_CFLAGS})
  set(objects "")
  foreach(source tests/fuzz/${name}.cpp ${ARGN})
    string(MAKE_C_IDENTIFIER "${name}/${source}" object)
    add_custom_command(OUTPUT ${object}.o
      COMMAND clang++ ${flags} -I${PROJECT_SOURCE_DIR} -MD -MF ${object}.d -c ${PROJECT_SOURCE_DIR}/${source} -o ${object}.o
      DEPENDS ${PROJECT_SOURCE_DIR}/${source} DEPFILE ${object}.d VERBATIM)
    list(APPEND objects ${object}.o)
  endforeach()
  set(program ${PROJECT_BINARY_DIR}/bin/fuzz_${name})
  add_custom_command(OUTPUT ${program}
    COMMAND clang++ ${flags} ${objects} $<TARGET_FILE:verbsim_archive> $<TARGET_LINKER_FILE:fmt::fmt>
      $<TARGET_LINKER_FILE:ZLIB::ZLIB> $<TARGET_LINKER_FILE:tomlplusplus::tomlplusplus>
      ${LIBURCU} ${LIBDW} ${LIBELF} ${GMIME_LINK_LIBRARIES} -o ${program}
    DEPENDS ${objects} verbsim_archive VERBATIM)
  add_custom_target(fuzz_${name} DEPENDS ${program})
endfunction()

# Simulated memory is verbsim's own heap, which AddressSanitizer cannot see into.
verbsim_fuzzer(iwpm undefined core/kernel/net/netlink_message.cpp core/rdma/netlink.cpp core/rdma/iwpm/address.cpp
  core/rdma/iwpm/answers.cpp core/rdma/iwpm/tables.cpp tests/support/iwpm_bench.cpp tests/support/machine.cpp)

file(GLOB uapi_sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/uapi/uverbs/*.cpp
  ${PROJECT_SOURCE_DIR}/uapi/ucma/*.cpp ${PROJECT_SOURCE_DIR}/uapi/nldev/*.cpp)
verbsim_fuzzer(uapi undefined ${uapi_sources} tests/support/uapi_bench.cpp
  tests/support/uapi_fuzz.cpp tests/support/machine.cpp)

# Never built: it gives clang-tidy a compile command for each target's source.
file(GLOB targets CONFIGURE_DEPENDS *.cpp)
add_library(verbsim_fuzz_sources OBJECT EXCLUDE_FROM_ALL ${targets})
set_target_properties(verbsim_fuzz_sources PROPERTIES UNITY_BUILD OFF)
target_link_libraries(verbsim_fuzz_sources PRIVATE ${VERBSIM_LAYERS})

file(GLOB reader_sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sim/reader/*.cpp)
verbsim_fuzzer(reader address,undefined ${reader_sources} tests/support/reports.cpp tests/support/paths.cpp)
