// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/session/session.hpp"

/// `replay --gdb`: verbsim starts gdb on itself, with the commands of verbsim.gdb.
namespace verbsim::sim {

/// Returns only in the verbsim that gdb runs. Throws InputError if gdb cannot be started.
void enter_debugger(const std::string& schedule_path, const Core& core);

/// From now on each finding describes the tasks for gdb, and passes its breakpoint.
void stop_at_findings(Session& session);

}  // namespace verbsim::sim
