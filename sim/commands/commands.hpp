// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>

#include "sim/commands/request.hpp"
#include "sim/output/verdict.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// A command that runs schedules makes its session here, where it outlives the command: the report needs its symbols.
using SessionSlot = std::optional<Session>;

/// Each throws InputError.
Verdict run_command(const Request& request, SessionSlot& session);
Verdict explore_command(const Request& request, SessionSlot& session);
Verdict repro_command(const Request& request, SessionSlot& session);
Verdict replay_command(const Request& request, SessionSlot& session);
Verdict conform_command(const Request& request, SessionSlot& session);
Verdict bench_command(const Request& request, SessionSlot& session);
Verdict fuzz_command(const Request& request, SessionSlot& slot);
/// It makes no session if there is nothing to run.
Verdict check_command(const Request& request, SessionSlot& slot);
/// Its notes name what was built.
Verdict compile_command(const Request& request);

/// Goes on from the verdict of `run` or `explore` to sweep faults, unless that has a finding already.
Verdict with_fault_sweep(Verdict verdict, const Request& request, Session& session);

/// Searches the request's targets, and saves a schedule for each finding. `skips` is asked of each finding's kind, in
/// order, whether to leave it out.
Verdict search_and_record(const Request& request, SearchOptions options, SessionSlot& session,
                          const std::function<bool(Kind)>& skips = {});

}  // namespace verbsim::sim
