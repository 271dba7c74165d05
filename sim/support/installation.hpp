// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string_view>

namespace verbsim::sim {

std::string_view version();

/// The folder under which core/include, core/abi, drivers/profiles and sim/workloads/scenarios are found at run time.
/// It is share/verbsim beside an installed program's folder, and otherwise the source tree.
const std::filesystem::path& data_root();

/// The plugin that gcc loads to compile a module with checks.
std::filesystem::path compiler_plugin();

/// Whether it is one of the modules that come with verbsim: a scenario, or the conformance suite.
bool is_built_in(const std::filesystem::path& module_source);

}  // namespace verbsim::sim
