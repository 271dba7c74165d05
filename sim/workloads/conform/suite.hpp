// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/support/installation.hpp"

namespace verbsim::sim {

/// The folder of the module that holds the conformance cases.
inline std::string suite_folder() {
    return data_root() / "sim/workloads/conform/suite";
}

}  // namespace verbsim::sim
