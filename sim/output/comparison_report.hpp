// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "sim/module/symbols.hpp"
#include "sim/output/page.hpp"
#include "sim/output/verdict.hpp"

/// What `check` says beside its findings.
namespace verbsim::sim {

/// For each file, as "cma.c:3-5, 9".
std::vector<std::string> places_of(const std::vector<std::pair<std::string, int>>& all);

/// What the patch fixes, and the changed lines that never ran.
void write_comparison(Page& page, const Verdict& verdict);
/// For KTAP and JUnit: a case that passed for each bug that is fixed, and one that does not count for each of Linux's
/// own and for each file with lines that never ran.
std::vector<CaseResult> comparison_cases(const Verdict& verdict);

/// The finding as a commit message would quote it, with Linux's frames alone.
std::string commit_form(const Reported& reported, Symbols& symbols);

}  // namespace verbsim::sim
