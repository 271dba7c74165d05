// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "sim/output/verdict.hpp"

namespace verbsim::sim {

/// Every case, with its name and rule and no result. It uses a machine of its own, so the process may have none.
std::vector<CaseResult> list_cases();
/// The same from a run of the suite, or of a module that is built like it, with its parameter `list` set.
std::vector<CaseResult> cases_in(const Recording& listing);

/// Keeps the cases that a pattern matches, as a glob or as the name of their area; all, if there is no pattern.
/// Throws InputError for a pattern that matches none.
void select_cases(std::vector<CaseResult>& cases, const std::vector<std::string>& patterns);

std::vector<std::string> names_of(const std::vector<CaseResult>& cases);

}  // namespace verbsim::sim
