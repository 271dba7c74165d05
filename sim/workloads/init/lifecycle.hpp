// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <span>

#include "core/engine/driven_engine.hpp"
#include "sim/setup/device_choice.hpp"
#include "sim/setup/target.hpp"

namespace verbsim::sim {

/// A run's first task: what a user at a shell would do. It loads each target, lets them stay for a while, unloads them
/// in reverse, and waits for whatever they left running. A target whose init fails is unloaded with no exit call, and
/// the later ones are not loaded. One with an init function and no exit function stays, as in Linux, with those before
/// it, and so does one that is in use. If none stays, the mock devices are unplugged last. `while_loaded`, if any, is
/// called once all have loaded.
void load_and_unload(engine::DrivenEngine& engine, std::span<const Target> targets,
                     std::span<const DeviceChoice> devices, const std::function<void()>& while_loaded);

/// The first task of the run that brings a machine up. Gives the device that could not be added, or null.
const DeviceChoice* boot(engine::DrivenEngine& engine, std::span<const DeviceChoice> devices);

}  // namespace verbsim::sim
