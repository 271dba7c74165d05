// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::sim {

/// From now on, the first Ctrl-C or SIGTERM only sets `interrupted()`. A second Ctrl-C ends the process.
void catch_interrupts();
bool interrupted();

}  // namespace verbsim::sim
