// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/output/page.hpp"
#include "sim/output/verdict.hpp"

/// What `repro REPORT` says around its findings. The verdict must have a `report`.
namespace verbsim::sim {

/// A kind of finding, or "hung-task".
std::string_view kind_of(const reader::Explanation& report);

/// "reproduced", "reproduced-under-assumptions" or "not-reproduced"; for a dump, "explained" or "partial".
/// For either, "reproduced-in-linux".
std::string_view outcome_of(const Verdict& verdict);

/// Before the findings: doubts, what the report shows, what it leaves open, and the outcome.
void write_claim(Page& page, const Verdict& verdict);

/// After them, for a reader who sees only the end: the assumption to check first.
void write_caveat(Page& page, const Verdict& verdict, const std::string& program);

}  // namespace verbsim::sim
