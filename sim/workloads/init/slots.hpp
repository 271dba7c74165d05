// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "core/abi/netdev.h"
#include "core/engine/driven_engine.hpp"
#include "sim/setup/device_choice.hpp"
#include "sim/setup/target.hpp"

/// Plugs the chosen devices into the machine, and pulls them out. All of it runs in a task.
namespace verbsim::sim {

/// Has the core make an interface for each choice, and a device unless a driver is to. Gives the one that failed, or
/// null.
const DeviceChoice* add_devices(std::span<const DeviceChoice> choices);
/// With a null `name` it is named after its transport. Gives 0 or a negative errno.
int plug_mock_device(const drivers::Profile& profile, const char* name, net_device& interface);
/// After the modules of a driver have loaded: finds the devices that it registered, or has it make them if it offers a
/// link type, and names them. False, after a finding, if it gives too few.
bool adopt_driver_devices(engine::DrivenEngine& engine, std::span<const DeviceChoice> choices,
                          std::span<const Target> modules);

/// From now on `rdma link add` makes a `roce` for the type rxe and an `iwarp` for siw, unless a driver offers that
/// type. For the threaded engine, as the profile is read then.
void offer_mock_links();

/// Runs a module's exit function, unless `verbsim_unplug` has done so.
/// False if the module is in use, and stays.
bool call_exit(const Target& target);

/// Removes the mock devices that are still there, last first, and reports what modules left on them.
void unplug_mock_devices();

}  // namespace verbsim::sim
