// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/module/symbols.hpp"
#include "sim/output/page.hpp"
#include "sim/output/verdict.hpp"

namespace verbsim::sim {

/// The report for people. `program` is how the user would call verbsim again.
void write_report(Page& page, const Verdict& verdict, Symbols& symbols, const std::string& program);

/// Only its sections on the findings.
void write_findings(Page& page, const Verdict& verdict, Symbols& symbols, const std::string& program);

/// A line of the kernel's log as dmesg shows it.
std::string with_timestamp(std::uint64_t time_ns, std::string_view line);

/// The reasons why there is no verdict, if any.
void write_incomplete(Page& page, const Verdict& verdict);

}  // namespace verbsim::sim
