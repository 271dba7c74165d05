// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "core/engine/driven_engine.hpp"
#include "sim/setup/device_choice.hpp"

/// The PCI devices that models play.
namespace verbsim::sim {

/// Fills in each choice's `model`. It comes after the modules, whose images are numbered first. Throws InputError.
void load_models(std::span<DeviceChoice> choices);

// The rest runs in a task.

/// Once, before the snapshot.
void construct_model_statics(std::span<const DeviceChoice> choices);

/// In each run, before any module loads and after the last has gone.
void power_cards_on(std::span<const DeviceChoice> choices);
void power_cards_off();

/// After a module has loaded: brings up the interfaces that it registered for cards, as a network manager would.
void configure_card_interfaces(engine::DrivenEngine& engine);

}  // namespace verbsim::sim
