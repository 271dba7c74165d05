// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/setup/device_choice.hpp"
#include "sim/setup/setup.hpp"
#include "sim/setup/target.hpp"

namespace verbsim::sim {

/// `setup`, with the devices of its first scenario that has any, if it names none itself, and with a card
/// for each target that has a model.
Setup with_usual_devices(Setup setup);

/// Resolves the names, applies the fixes to the machine, and loads the modules into it: patches, drivers, then the
/// rest. Throws InputError.
std::vector<Target> load_targets(const Setup& setup, std::span<const DeviceChoice> devices);

}  // namespace verbsim::sim
