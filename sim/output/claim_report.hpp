// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/output/page.hpp"
#include "sim/output/verdict.hpp"

/// What `repro REPORT` says around its findings. The verdict must have a `report`.
namespace verbsim::sim {

/// "reproduced", "reproduced-under-assumptions" or "not-reproduced".
std::string_view outcome_of(const Verdict& verdict);

/// Before the findings: the claim, the outcome and every assumption.
void write_claim(Page& page, const Verdict& verdict);

/// After them, for a reader who sees only the end: the assumption to check first.
void write_caveat(Page& page, const Verdict& verdict, const std::string& program);

}  // namespace verbsim::sim
