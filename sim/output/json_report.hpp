// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/module/symbols.hpp"
#include "sim/output/verdict.hpp"

namespace verbsim::sim {

/// The one document of `--json`. `symbols` may be null if there are no findings.
std::string json_report(const Verdict& verdict, Symbols* symbols);

/// The document of `new --json`.
std::string json_new_driver(const std::string& folder, const std::vector<std::string>& files);

/// The document of `list --json`.
std::string json_catalog();

}  // namespace verbsim::sim
