// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/module/module.hpp"

namespace verbsim::sim {

/// A scenario or a module, ready to run.
struct Target {
    /// A scenario's name, or a module's.
    std::string name;
    bool is_scenario = false;
    /// Its position among the machine's images; -1 for a scenario that is built into verbsim.
    int image = -1;
    Module module;
    /// For a module that --device brought: the `source` of that choice.
    std::string driver = {};
    bool is_patch = false;
    /// It has no init function, and no other target imports anything from it.
    bool is_unused = false;
    /// The negative errnos with which its init or probe functions fail on purpose.
    std::vector<int> expected_errors = {};
};

}  // namespace verbsim::sim
