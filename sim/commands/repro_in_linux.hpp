// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/commands/commands.hpp"

namespace verbsim::sim {

/// Aims generated workloads, on these kinds of device, at the frames of a report, in the tree's own code. The verdict
/// has findings only if one of them is what the report is about; otherwise its notes say what was tried.
Verdict search_in_linux(const reader::Explanation& report, const std::vector<std::string>& devices,
                        const Request& request, SessionSlot& slot);

}  // namespace verbsim::sim
