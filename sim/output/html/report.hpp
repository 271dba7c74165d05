// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/module/symbols.hpp"
#include "sim/output/verdict.hpp"
#include "sim/support/output_file.hpp"

namespace verbsim::sim::html {

/// One page with no script and no link to anything outside it. `text_report` goes at its end.
std::string report(const Verdict& verdict, Symbols& symbols, const std::string& text_report);

extern const OutputKind page_file;

}  // namespace verbsim::sim::html
