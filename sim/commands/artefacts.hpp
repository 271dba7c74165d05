// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/commands/request.hpp"
#include "sim/output/verdict.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// Writes what --coverage, --trace and --html ask for, and says so in the verdict's notes. On failure sets
/// `verdict.error`, and the findings stay. `program` is how the user calls verbsim.
void save_artefacts(const Request& request, Session* session, Symbols& symbols, Verdict& verdict,
                    const std::string& program);

}  // namespace verbsim::sim
