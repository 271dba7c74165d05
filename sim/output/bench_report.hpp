// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/module/symbols.hpp"
#include "sim/output/page.hpp"
#include "sim/output/verdict.hpp"

namespace verbsim::sim {

/// The results of `bench`. `program` is how the user would call verbsim again.
void write_bench_report(Page& page, const Verdict& verdict, Symbols& symbols, const std::string& program);

}  // namespace verbsim::sim
