// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/module/symbols.hpp"
#include "sim/output/page.hpp"
#include "sim/output/verdict.hpp"

/// What `check` says beside its findings.
namespace verbsim::sim {

/// What the patch fixes, and the changed lines that never ran.
void write_comparison(Page& page, const Verdict& verdict);

/// The finding as a commit message would quote it, with Linux's frames alone.
std::string commit_form(const Reported& reported, Symbols& symbols);

}  // namespace verbsim::sim
