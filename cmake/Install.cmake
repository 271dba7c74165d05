# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The installed tree, the package for find_package(verbsim), and the .deb.
# The program finds its files relative to itself, so these folders are fixed and the tree can be moved.
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/verbsimFunctions.cmake)
add_executable(verbsim::verbsim ALIAS verbsim)

install(TARGETS verbsim EXPORT verbsimTargets RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/verbsim DESTINATION lib USE_SOURCE_PERMISSIONS)
# Modules and models compile against the headers among these, and reports and gdb show lines of the rest.
install(DIRECTORY core drivers sim uapi DESTINATION share/verbsim)
install(FILES README.md DESTINATION share/doc/verbsim)
install(FILES COPYING DESTINATION share/doc/verbsim RENAME copyright)
install(DIRECTORY docs DESTINATION share/doc/verbsim FILES_MATCHING PATTERN "*.md")
install(FILES docs/verbsim.1 DESTINATION share/man/man1)
install(FILES cmake/completion.sh DESTINATION share/bash-completion/completions RENAME verbsim)

write_basic_package_version_file(${PROJECT_BINARY_DIR}/verbsimConfigVersion.cmake COMPATIBILITY AnyNewerVersion
  ARCH_INDEPENDENT)
install(EXPORT verbsimTargets NAMESPACE verbsim:: DESTINATION lib/cmake/verbsim)
install(FILES cmake/verbsimConfig.cmake cmake/verbsimFunctions.cmake ${PROJECT_BINARY_DIR}/verbsimConfigVersion.cmake
  DESTINATION lib/cmake/verbsim)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_PACKAGE_CONTACT "The verbsim project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Linux's RDMA core as a userspace simulator")
  set(CPACK_PACKAGE_DESCRIPTION "Runs kernel modules, RDMA drivers and stock RDMA programs on simulated devices,
under a lock validator and a deterministic scheduler that finds, confirms and
replays deadlocks. It needs no VM, root or hardware.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # It compiles modules and hardware models as it loads them, with a plugin that fits one version of gcc.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gcc (>= 4:12), gcc (<< 4:13), g++ (>= 4:12), binutils, make, flex, bison, bc, git, patch")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ibverbs-providers, ibverbs-utils")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, lcov, perftest, rdmacm-utils")
  include(CPack)
endif()
