// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/drivers.h"
#include "core/base/arena.hpp"

/// Drivers' devices and link types, on whichever core is loaded.
namespace verbsim::sim {

/// A Linux tree's, or else the built-in core's.
const verbsim_driver_calls& driver_calls();

arena::Vector<verbsim_registered> registered_devices();
arena::Vector<verbsim_link_type> registered_link_types();

}  // namespace verbsim::sim
