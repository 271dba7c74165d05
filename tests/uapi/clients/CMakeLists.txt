# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Programs that the tests run under `verbsim exec`. They stand for other people's, so no build instruments them.
file(GLOB clients CONFIGURE_DEPENDS *.c)
foreach(source ${clients})
  cmake_path(GET source STEM name)
  add_executable(client_${name} EXCLUDE_FROM_ALL ${source})
  target_compile_definitions(client_${name} PRIVATE _GNU_SOURCE)
  target_compile_options(client_${name} PRIVATE -O1 -g -fno-sanitize=all)
  target_link_options(client_${name} PRIVATE -fno-sanitize=all)
  target_link_libraries(client_${name} PRIVATE ibverbs rdmacm Threads::Threads)
  set_target_properties(client_${name} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/clients)
  add_dependencies(verbsim_tests client_${name})
endforeach()
