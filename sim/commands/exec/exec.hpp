// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/commands/request.hpp"

namespace verbsim::sim {

/// `verbsim exec`. It talks on stderr alone, and gives the status. Throws InputError.
int exec_command(const Request& request);

}  // namespace verbsim::sim
