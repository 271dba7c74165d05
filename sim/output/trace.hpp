// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/module/symbols.hpp"
#include "sim/session/run.hpp"
#include "sim/support/output_file.hpp"

namespace verbsim::sim {

/// A run in the JSON trace format that Perfetto opens. A task is a process there, and a step is a microsecond.
std::string perfetto_trace(const Recording& recording, Symbols& symbols);

extern const OutputKind trace_file;

}  // namespace verbsim::sim
