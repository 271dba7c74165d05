// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdlib>

#include "tests/support/paths.hpp"

/// Compiling a tree takes minutes, so it has to be asked for.
#define VERBSIM_SKIP_UNLESS_LINUX_IS_NAMED()                           \
    if (std::getenv("VERBSIM_LINUX") == nullptr) {                     \
        GTEST_SKIP() << "it compiles a whole tree: set VERBSIM_LINUX"; \
    }                                                                  \
    VERBSIM_SKIP_WITHOUT_LINUX()
