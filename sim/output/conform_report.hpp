// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/module/symbols.hpp"
#include "sim/output/page.hpp"
#include "sim/output/verdict.hpp"

/// The results of `conform`. `program` is how the user would call verbsim again.
namespace verbsim::sim {

void write_conform_report(Page& page, const Verdict& verdict, Symbols& symbols, const std::string& program);

/// For KTAP and JUnit, a search's verdict with a failed case for each finding, or one that passed, and then its
/// `comparison_cases()`.
Verdict with_findings_as_cases(Verdict verdict);

/// KTAP version 1. It has no known failures, so those are skips that say so.
std::string ktap_report(const Verdict& verdict, Symbols& symbols, const std::string& program);

/// JUnit XML, with known failures as in KTAP. Whatever bytes a driver or a path holds, it is well-formed.
std::string junit_report(const Verdict& verdict, Symbols& symbols, const std::string& program);

}  // namespace verbsim::sim
