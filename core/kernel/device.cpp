// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The driver model's `struct device`: its name and its life.
#include "core/abi/device.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/bus/bus.hpp"
#include "core/kernel/bus/devres.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lib/format.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

const char* name_of(const device* dev) {
    return dev->init_name != nullptr ? dev->init_name : dev->kobj.name;
}

void set_name(device* dev, const char* name) {
    const char* old = dev->kobj.name;
    dev->kobj.name = kstrdup(name, GFP_KERNEL);
    kfree(old);
}

void initialise(device* dev) {
    kref_init(&dev->kobj.kref);
    dev->kobj.state_initialized = true;
    dev->numa_node = -1;
    dev->mutex = {};
    check::init_lock(dev->mutex.dep_map, "&dev->mutex", &__lockdep_no_validate__, LD_WAIT_SLEEP);
}

bool is_usable(device* dev, Call call) {
    if (dev == nullptr || !check::use(dev, call)) {
        return false;
    }
    if (!dev->kobj.state_initialized) {
        check::report(Kind::warning, fmt::format("{}() is given a device that was never initialised.", call.function),
                      call);
    }
    return dev->kobj.state_initialized;
}

void get(device* dev, Call call) {
    if (is_usable(dev, call)) {
        kref_get(&dev->kobj.kref);
    }
}

void put(device* dev, Call call) {
    if (!is_usable(dev, call) || !refcount_dec_and_test(&dev->kobj.kref.refcount)) {
        return;
    }
    release_resources(*dev);
    const char* name = dev->kobj.name;
    if (dev->release != nullptr) {
        dev->release(dev);
    } else {
        check::report(Kind::warning, "The last reference to a device goes, and it has no release function.", call);
    }
    kfree(name);
}

int add(device* dev, Call call) {
    check::might_sleep(call);
    if (!is_usable(dev, call)) {
        return -EINVAL;
    }
    if (dev->init_name != nullptr) {
        set_name(dev, dev->init_name);
        dev->init_name = nullptr;
    }
    if (dev->kobj.name == nullptr || dev->kobj.name[0] == '\0') {
        return -EINVAL;
    }
    get(dev->parent, call);
    dev->kobj.state_in_sysfs = true;
    const int error = dev->bus != nullptr ? add_to_bus(*dev, call) : 0;
    if (error != 0) {
        dev->kobj.state_in_sysfs = false;
        put(dev->parent, call);
    }
    return error;
}

void remove(device* dev, Call call) {
    check::might_sleep(call);
    if (!is_usable(dev, call)) {
        return;
    }
    if (!dev->kobj.state_in_sysfs) {
        check::report(Kind::warning, fmt::format("{}() is given a device that is not added.", call.function), call);
        return;
    }
    if (dev->bus != nullptr) {
        remove_from_bus(*dev, call);
    }
    dev->kobj.state_in_sysfs = false;
    put(dev->parent, call);
}

}  // namespace

int add_device(device& dev, Call call) {
    return add(&dev, call);
}

void delete_device(device& dev, Call call) {
    remove(&dev, call);
}

extern "C" {

void device_initialize(device* dev) {
    check::use(dev, caller());
    initialise(dev);
}

int device_add(device* dev) {
    return add(dev, caller());
}

void device_del(device* dev) {
    remove(dev, caller());
}

int device_register(device* dev) {
    initialise(dev);
    return add(dev, caller());
}

void device_unregister(device* dev) {
    const Call call = caller();
    remove(dev, call);
    put(dev, call);
}

device* get_device(device* dev) {
    get(dev, caller());
    return dev;
}

void put_device(device* dev) {
    put(dev, caller());
}

const char* dev_name(const device* dev) {
    return check::use(dev, sizeof(*dev), check::Access::read, caller()) ? name_of(dev) : "";
}

int dev_set_name(device* dev, const char* pattern, ...) {
    const Call call = caller();
    std::array<char, 256> name{};
    va_list arguments;
    va_start(arguments, pattern);
    format(name, pattern, arguments, call);
    va_end(arguments);
    for (char& letter : name) {
        letter = letter == '/' ? '!' : letter;
    }
    check::use(dev, call);
    set_name(dev, name.data());
    return 0;
}

}  // extern "C"

VERBSIM_EXPORT(device_initialize);
VERBSIM_EXPORT(device_add);
VERBSIM_EXPORT(device_del);
VERBSIM_EXPORT(device_register);
VERBSIM_EXPORT(device_unregister);
VERBSIM_EXPORT(get_device);
VERBSIM_EXPORT(put_device);
VERBSIM_EXPORT(dev_name);
VERBSIM_EXPORT(dev_set_name);

}  // namespace verbsim::kernel
