// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/module/core.hpp"

namespace verbsim::sim {

/// In the boot's first task: starts a tree's vmlinux, and then each of its modules. Gives the one whose init failed, or
/// null.
const Module* start_linux(const Core& core);

}  // namespace verbsim::sim
