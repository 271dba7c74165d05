// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/commands/commands.hpp"

namespace verbsim::sim {

/// Whether `repro` takes this argument for a report, and not for a scenario's name.
bool names_report(const std::string& argument);

/// `repro REPORT`. Throws InputError.
Verdict repro_report_command(const Request& request, SessionSlot& session);

}  // namespace verbsim::sim
