// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>

#include "sim/output/verdict.hpp"
#include "sim/search/options.hpp"
#include "sim/session/session.hpp"

/// From raw findings to those of a Verdict.
namespace verbsim::sim {

/// Shrinks each hit's schedule and runs it again with history on. Throws InputError if one does not repeat.
std::vector<Reported> record_hits(Session& session, const std::vector<Hit>& hits);

/// Leaves one finding for each kind, set of locks and source line, and links each to its cause and its confirmations.
void relate(std::vector<Reported>& findings, Symbols& symbols);

/// Writes a file for each schedule, called after `name` or the last target, and names it in the findings. On failure
/// sets `verdict.error`, and the findings stay.
void save_schedules(Verdict& verdict, const Session& session, const std::filesystem::path& folder,
                    const std::string& name = {});

[[noreturn]] void refuse_nondeterminism();

}  // namespace verbsim::sim
