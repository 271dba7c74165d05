// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/devices/choice.hpp"
#include "sim/session/setup.hpp"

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
};

/// `setup`, with the devices of its first scenario that has any, if it names none itself, and with a card
/// for each target that has a model.
Setup with_usual_devices(Setup setup);

/// Resolves the names, applies the fixes to the machine, and loads the modules into it: patches, drivers, then the
/// rest. Throws InputError.
std::vector<Target> load_targets(const Setup& setup, std::span<const DeviceChoice> devices);

}  // namespace verbsim::sim
