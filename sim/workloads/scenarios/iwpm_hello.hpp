// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::sim {

/// Runs in the loader's task, like a module's init. It loads iw_cm's netlink client, then races a process that sends
/// an iwpm HELLO with port 0 in its header against the unloading of iw_cm, and returns 0 once both have finished.
int run_iwpm_hello();

}  // namespace verbsim::sim
