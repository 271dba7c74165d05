// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/core.h"
#include "core/base/arena.hpp"

/// The core that runs on this kernel, as an administrator sees it. Everything but `core` runs in a task, and may sleep.
namespace verbsim::kernel {

/// What was given to `verbsim_register_core`.
const verbsim_core& core();

arena::Vector<verbsim_device> list_devices();
arena::Vector<verbsim_interface> list_interfaces();

}  // namespace verbsim::kernel
