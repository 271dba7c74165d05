// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/bus/bus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/abi/printk.h"
#include "core/base/export.hpp"
#include "core/check/gaps.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/bus/devres.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lib/format.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/lock_guards.hpp"

namespace verbsim::kernel {
namespace {

struct Buses {
    unsigned guard = 0;
    arena::Vector<device_driver*> drivers;
    arena::Vector<device*> devices;
    /// Their probes gave -EPROBE_DEFER.
    arena::Vector<device*> deferred;
    /// They are being removed, so no driver may bind.
    arena::Vector<device*> leaving;
};

Buses& buses_after_step(Call call) {
    auto& buses = arena::part<Buses>();
    engine::switch_point(engine::Action::write, &buses, call);
    return buses;
}

template <class Item>
bool is_listed(const arena::Vector<Item*>& list, const Item* item) {
    return std::find(list.begin(), list.end(), item) != list.end();
}

/// Visits, with a reference held, each device that is on `list` now and still on a bus when its turn comes.
template <class Visitor>
void for_each_device(arena::Vector<device*> Buses::*list, Call call, Visitor visit) {
    Buses& buses = buses_after_step(call);
    Guard guard(buses.guard);
    for (device* dev : arena::Vector<device*>(buses.*list)) {
        if (is_listed(buses.devices, dev) && !check::is_gone(dev)) {
            // `get_device` would be a switch point, and the device might go in it.
            __atomic_add_fetch(&dev->kobj.kref.refcount.refs.counter, 1, __ATOMIC_SEQ_CST);
            guard.unlock();
            visit(*dev);
            put_device(dev);
            guard.lock();
        }
    }
}

void set_driver(device& dev, device_driver* driver) {
    const Guard guard(arena::part<Buses>().guard);
    dev.driver = driver;
}

void end_binding(device& dev) {
    release_resources(dev);
    dev.driver_data = nullptr;
    set_driver(dev, nullptr);
}

bool begin_binding(device& dev, device_driver& driver, Call call) {
    Buses& buses = buses_after_step(call);
    const Guard guard(buses.guard);
    if (dev.driver != nullptr || !is_listed(buses.drivers, &driver) || !is_listed(buses.devices, &dev) ||
        is_listed(buses.leaving, &dev)) {
        return false;
    }
    dev.driver = &driver;
    std::erase(buses.deferred, &dev);
    return true;
}

bool try_driver(device& dev, device_driver& driver, Call call) {
    if (dev.bus != driver.bus || check::is_gone(&driver) || dev.bus->match(&dev, &driver) == 0) {
        return false;
    }
    const CallerGuard lock(dev.mutex, call);
    if (!begin_binding(dev, driver, call)) {
        return false;
    }
    const CallbackFrame frame;
    const void* outer_function =
        std::exchange(engine::current().function, reinterpret_cast<const void*>(dev.bus->probe));
    const int error = dev.bus->probe(&dev);
    engine::current().function = outer_function;
    frame.check_return("returns from a probe function", call);
    if (error == 0) {
        check::note_device(&driver);
        return true;
    }
    check::note_failed_probe(&driver, dev_name(&dev), error);
    end_binding(dev);
    if (error == -EPROBE_DEFER) {
        const Guard guard(arena::part<Buses>().guard);
        arena::part<Buses>().deferred.push_back(&dev);
    } else if (error != -ENODEV && error != -ENXIO) {
        printk("\0013%s %s: probe with driver %s failed with error %d\n", driver.name, dev_name(&dev), driver.name,
               error);
    }
    return false;
}

bool try_drivers(device& dev, Call call) {
    Buses& buses = buses_after_step(call);
    Guard guard(buses.guard);
    const arena::Vector<device_driver*> drivers = buses.drivers;
    guard.unlock();
    const bool bound = std::any_of(drivers.begin(), drivers.end(),
                                   [&](device_driver* driver) { return try_driver(dev, *driver, call); });
    guard.lock();
    return bound;
}

/// What one binding provides may be what another probe was waiting for.
void retry_deferred(Call call) {
    for (bool bound = true; std::exchange(bound, false);) {
        for_each_device(&Buses::deferred, call, [&](device& dev) { bound = try_drivers(dev, call) || bound; });
    }
}

/// `only` is null for any driver.
void release_driver(device& dev, const device_driver* only, Call call) {
    const CallerGuard lock(dev.mutex, call);
    if (dev.driver == nullptr || (only != nullptr && dev.driver != only)) {
        return;
    }
    if (!check::is_gone(dev.driver)) {
        const CallbackFrame frame;
        dev.bus->remove(&dev);
        frame.check_return("returns from a remove function", call);
    }
    end_binding(dev);
}

bool is_bound_to(const device& dev, const device_driver& driver) {
    const Guard guard(arena::part<Buses>().guard);
    return dev.driver == &driver;
}

void shut_down(device& dev, Call call) {
    for_each_device(&Buses::devices, call, [&](device& other) {
        if (other.parent == &dev) {
            shut_down(other, call);
        }
    });
    const CallerGuard lock(dev.mutex, call);
    if (dev.driver != nullptr) {
        dev.bus->shutdown(&dev);
    }
}

}  // namespace

int register_driver(device_driver& driver, Call call) {
    check::might_sleep(call);
    {
        Buses& buses = buses_after_step(call);
        const Guard guard(buses.guard);
        if (std::any_of(buses.drivers.begin(), buses.drivers.end(), [&](const device_driver* other) {
                return other->bus == driver.bus && std::strcmp(other->name, driver.name) == 0;
            })) {
            return -EBUSY;
        }
        buses.drivers.push_back(&driver);
    }
    check::activate(&driver, "a registered driver", nullptr, call);
    check::expect_device(
        &driver, call.site, fmt::format("The driver {}", driver.name),
        "Give it a hardware model that its table of ids matches, or load the module that makes its device.");
    bool bound = false;
    for_each_device(&Buses::devices, call, [&](device& dev) { bound = try_driver(dev, driver, call) || bound; });
    if (bound) {
        retry_deferred(call);
    }
    return 0;
}

void unregister_driver(device_driver& driver, Call call) {
    check::might_sleep(call);
    {
        Buses& buses = buses_after_step(call);
        const Guard guard(buses.guard);
        if (std::erase(buses.drivers, &driver) == 0) {
            check::report(Kind::warning, fmt::format("{}() is given a driver that is not registered.", call.function),
                          call);
            return;
        }
    }
    for_each_device(&Buses::devices, call, [&](device& dev) {
        if (is_bound_to(dev, driver)) {
            release_driver(dev, &driver, call);
        }
    });
    check::deactivate(&driver);
}

int add_to_bus(device& dev, Call call) {
    {
        Buses& buses = buses_after_step(call);
        const Guard guard(buses.guard);
        if (std::any_of(buses.devices.begin(), buses.devices.end(), [&](const device* other) {
                return other->bus == dev.bus && std::strcmp(other->kobj.name, dev.kobj.name) == 0;
            })) {
            return -EEXIST;
        }
        buses.devices.push_back(&dev);
    }
    check::activate(&dev.bus, "a device that is on a bus", reinterpret_cast<const void*>(dev.release), call);
    if (try_drivers(dev, call)) {
        retry_deferred(call);
    }
    return 0;
}

void remove_from_bus(device& dev, Call call) {
    Buses& buses = buses_after_step(call);
    {
        const Guard guard(buses.guard);
        buses.leaving.push_back(&dev);
    }
    release_driver(dev, nullptr, call);
    check::deactivate(&dev.bus);
    const Guard guard(buses_after_step(call).guard);
    for (auto* list : {&buses.devices, &buses.deferred, &buses.leaving}) {
        std::erase(*list, &dev);
    }
}

extern "C" {

int device_attach(device* dev) {
    return dev->bus != nullptr && (try_drivers(*dev, caller()) || dev->driver != nullptr) ? 1 : 0;
}

void device_release_driver(device* dev) {
    release_driver(*dev, nullptr, caller());
}

void verbsim_shutdown(device* dev) {
    shut_down(*dev, caller());
}

int dev_err_probe(const device* dev, int error, const char* pattern, ...) {
    std::array<char, 256> message{};
    va_list arguments;
    va_start(arguments, pattern);
    format(message, pattern, arguments, caller());
    va_end(arguments);
    if (error != -EPROBE_DEFER && error != -ENOMEM) {
        printk("\0013%s: error %pe: %s", dev_name(dev), ERR_PTR(error), message.data());
    }
    return error;
}

}  // extern "C"

VERBSIM_EXPORT(device_attach);
VERBSIM_EXPORT(device_release_driver);
VERBSIM_EXPORT(verbsim_shutdown);
VERBSIM_EXPORT(dev_err_probe);

}  // namespace verbsim::kernel
