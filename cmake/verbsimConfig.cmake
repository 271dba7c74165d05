# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
include(${CMAKE_CURRENT_LIST_DIR}/verbsimTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/verbsimFunctions.cmake)
