// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/bus.h"
#include "core/base/call.hpp"

/// Which driver is bound to which device, on any bus. All of it may sleep, and calls the modules.
namespace verbsim::kernel {

/// Probes each unbound device that matches. -EBUSY if the bus has a driver of that name.
int register_driver(device_driver& driver, Call call);
void unregister_driver(device_driver& driver, Call call);

/// `device_add` and `device_del` on behalf of a caller.
int add_device(device& dev, Call call);
void delete_device(device& dev, Call call);

/// For `device_add` and `device_del` of a device with a bus. -EEXIST if the bus has one of that name.
int add_to_bus(device& dev, Call call);
void remove_from_bus(device& dev, Call call);

}  // namespace verbsim::kernel
