// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

namespace verbsim::sim {

/// `verbsim ctl`: has the machine that this process runs under carry out the words. Throws InputError.
void ctl_command(const std::vector<std::string>& words);

/// The machine's side of it, in a task. Gives an error's message, or nothing.
std::string control_machine(const std::vector<std::string>& words);

}  // namespace verbsim::sim
