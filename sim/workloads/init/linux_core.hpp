// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/module/core.hpp"

namespace verbsim::sim {

/// In the boot's first task: starts a tree's vmlinux, and then each of its modules. Gives the one whose init failed, or
/// null.
const Module* start_linux(const Core& core);

/// Unloads the tree's modules, and with them their devices. False if there is no tree, or if its modules hold just as
/// much memory as after the boot: then nothing has leaked, and a search is spared the time.
bool stop_linux();

}  // namespace verbsim::sim
