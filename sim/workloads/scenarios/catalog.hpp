// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/fixes.hpp"
#include "core/base/kind.hpp"

namespace verbsim::sim {

/// A built-in bug or question. Its name is also that of its fix.
struct Scenario {
    std::string_view name;
    std::string_view summary;
    /// What `repro` has to find; a kind that stands twice must be found at two places.
    std::vector<Kind> expected;
    /// Run like a module's init function. If null, the scenario is the module sim/workloads/scenarios/NAME.c, whose
    /// parameter `fixed` applies the fix.
    int (*init)() = nullptr;
    /// What its fix does, unless that is one of the core's.
    std::string_view fix = {};
    /// What stands for --device, if that is not given.
    std::vector<std::string> devices = {};
    /// For a question about the verbs: `repro` runs it once, and prints its log as a table and then these paragraphs.
    std::span<const std::string_view> answer = {};
    /// For one that is built in and has a `fix`: applies those of the core's that it stands for.
    void (*repair)(Fixes& fixes) = nullptr;
};

std::span<const Scenario> scenarios();
/// Null if there is none of that name.
const Scenario* find_scenario(std::string_view name);
std::vector<std::string> scenario_names();

struct NamedFix {
    std::string_view name;
    std::string_view summary;
};

/// The core's fixes, then the scenarios'.
std::vector<NamedFix> all_fixes();

}  // namespace verbsim::sim
