// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::sim {

/// How a module is compiled, beyond what its Kbuild file says.
struct BuildOptions {
    /// Each basic block calls the counter in coverage.cpp.
    bool coverage = false;
    /// It is no module but a model of hardware, in C++.
    bool hardware_model = false;
};

}  // namespace verbsim::sim
