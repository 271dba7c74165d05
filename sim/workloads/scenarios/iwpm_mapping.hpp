// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::sim {

/// Runs in the loader's task, like a module's init. On the first device it listens, connects and closes, while another
/// task restarts the port mapper daemon. Then it unloads iw_cm. It fails only if that device is no iWARP one.
int run_iwpm_mapping();

}  // namespace verbsim::sim
