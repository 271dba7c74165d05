# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The library that `verbsim exec` preloads. It goes into other people's programs, so no build instruments it.
file(GLOB preload_sources CONFIGURE_DEPENDS uapi/bridge/preload/*.c)
add_library(verbsim-preload MODULE ${preload_sources} uapi/bridge/loopback.c)
target_include_directories(verbsim-preload PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(verbsim-preload PRIVATE _GNU_SOURCE)
target_compile_options(verbsim-preload PRIVATE -U_FORTIFY_SOURCE -fvisibility=hidden -fomit-frame-pointer -fasynchronous-unwind-tables
  -fno-delete-null-pointer-checks -fno-sanitize=all -fno-lto)
target_link_options(verbsim-preload PRIVATE -fno-sanitize=all LINKER:-z,now,-z,defs,-Bsymbolic-functions)
set_target_properties(verbsim-preload PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/verbsim
  UNITY_BUILD OFF)
add_dependencies(verbsim verbsim-preload)
