// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The auxiliary bus, on which one driver offers part of its device to another.
#include <fmt/core.h>

#include <cstddef>
#include <string_view>

#include "core/abi/printk.h"
#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/bus/bus.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

auxiliary_device* as_auxiliary(device* dev) {
    return reinterpret_cast<auxiliary_device*>(dev);
}

const auxiliary_driver& as_auxiliary(const device_driver* driver) {
    return *reinterpret_cast<const auxiliary_driver*>(reinterpret_cast<const std::byte*>(driver) -
                                                      offsetof(auxiliary_driver, driver));
}

/// A device is "MODULE.NAME.NUMBER", and a driver asks for "MODULE.NAME".
const auxiliary_device_id* auxiliary_id(const device* dev, const device_driver* driver) {
    const std::string_view name = dev->kobj.name;
    for (const auxiliary_device_id* id = as_auxiliary(driver).id_table; id->name[0] != '\0'; ++id) {
        if (name.substr(0, name.rfind('.')) == id->name) {
            return id;
        }
    }
    return nullptr;
}

template <auto member>
void call_auxiliary_driver(device* dev) {
    if (const auto function = as_auxiliary(dev->driver).*member; function != nullptr) {
        function(as_auxiliary(dev));
    }
}

constexpr bus_type auxiliary_bus{
    .name = "auxiliary",
    .match = [](device* dev, const device_driver* driver) { return auxiliary_id(dev, driver) != nullptr ? 1 : 0; },
    .probe =
        [](device* dev) { return as_auxiliary(dev->driver).probe(as_auxiliary(dev), auxiliary_id(dev, dev->driver)); },
    .remove = call_auxiliary_driver<&auxiliary_driver::remove>,
    .shutdown = call_auxiliary_driver<&auxiliary_driver::shutdown>,
};

}  // namespace

extern "C" {

int auxiliary_device_init(auxiliary_device* dev) {
    check::use(dev, caller());
    if (dev->dev.parent == nullptr || dev->name == nullptr) {
        printk("\0013auxiliary_device_init: the device has no %s\n", dev->name == nullptr ? "name" : "parent");
        return -EINVAL;
    }
    dev->dev.bus = &auxiliary_bus;
    device_initialize(&dev->dev);
    return 0;
}

int __auxiliary_device_add(auxiliary_device* dev, const char* module) {
    const Call call = caller("auxiliary_device_add");
    if (faults::strikes(faults::Type::setup, call)) {
        return -ENOMEM;
    }
    dev_set_name(&dev->dev, "%s.%s.%d", module, dev->name, dev->id);
    return add_device(dev->dev, call);
}

int __auxiliary_driver_register(auxiliary_driver* driver, module* owner, const char* module) {
    const Call call = caller("auxiliary_driver_register");
    if (driver->probe == nullptr || driver->id_table == nullptr) {
        check::report(Kind::warning, "An auxiliary driver needs a probe function and an id_table.", call);
        return -EINVAL;
    }
    if (faults::strikes(faults::Type::setup, call)) {
        return -ENOMEM;
    }
    driver->driver.name =
        driver->name != nullptr ? kasprintf(GFP_KERNEL, "%s.%s", module, driver->name) : kstrdup(module, GFP_KERNEL);
    driver->driver.owner = owner;
    driver->driver.bus = &auxiliary_bus;
    const int error = register_driver(driver->driver, call);
    if (error != 0) {
        kfree(driver->driver.name);
    }
    return error;
}

void auxiliary_driver_unregister(auxiliary_driver* driver) {
    const Call call = caller();
    unregister_driver(driver->driver, call);
    release(driver->driver.name, call);
}

}  // extern "C"

VERBSIM_EXPORT(auxiliary_device_init);
VERBSIM_EXPORT(__auxiliary_device_add);
VERBSIM_EXPORT(__auxiliary_driver_register);
VERBSIM_EXPORT(auxiliary_driver_unregister);

}  // namespace verbsim::kernel
