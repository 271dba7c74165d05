// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/module/core.hpp"
#include "sim/setup/device_choice.hpp"
#include "sim/setup/setup.hpp"
#include "sim/setup/target.hpp"

namespace verbsim::sim {

/// `setup`, with the devices of its first scenario that has any, if it names none itself, and with a card
/// for each target that has a model.
Setup with_usual_devices(Setup setup);

/// `setup`, with the patches for its Linux tree as text. Throws InputError.
Setup with_diffs_read(Setup setup);

/// Throws InputError for what the setup's core cannot have.
CoreChoice choose_core(const Setup& setup, std::span<const DeviceChoice> devices);

/// Resolves the names, applies the fixes to the machine, and loads the modules into it: patches, drivers, then the
/// rest. Throws InputError.
std::vector<Target> load_targets(Core& core, const Setup& setup, std::span<const DeviceChoice> devices);

}  // namespace verbsim::sim
