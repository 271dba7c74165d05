// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// PCI functions come and go, and drivers bind to them.
#include "core/kernel/bus/pci.hpp"

#include <algorithm>
#include <cstddef>

#include "core/abi/cards.h"
#include "core/abi/printk.h"
#include "core/base/export.hpp"
#include "core/check/report.hpp"
#include "core/kernel/bus/bus.hpp"
#include "core/kernel/bus/devres.hpp"
#include "core/kernel/bus/irq.hpp"
#include "core/kernel/bus/pci_state.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/memory/outstanding.hpp"

namespace verbsim::kernel::pci {
namespace {

Function& function_around(const device* dev) {
    return function_of(
        reinterpret_cast<const pci_dev*>(reinterpret_cast<const std::byte*>(dev) - offsetof(pci_dev, dev)));
}

pci_driver& driver_around(const device_driver* driver) {
    return *reinterpret_cast<pci_driver*>(reinterpret_cast<std::uintptr_t>(driver) - offsetof(pci_driver, driver));
}

const pci_device_id* matching_id(const pci_device_id* id, const pci_dev& dev) {
    const auto fits = [](u32 wanted, u32 actual) { return wanted == ~u32{0} || wanted == actual; };
    for (; id != nullptr && (id->vendor != 0 || id->subvendor != 0 || id->class_mask != 0); ++id) {
        if (fits(id->vendor, dev.vendor) && fits(id->device, dev.device) && fits(id->subvendor, dev.subsystem_vendor) &&
            fits(id->subdevice, dev.subsystem_device) && ((id->class_code ^ dev.class_code) & id->class_mask) == 0) {
            return id;
        }
    }
    return nullptr;
}

int match_function(device* dev, const device_driver* driver) {
    const pci_device_id* id = matching_id(driver_around(driver).id_table, function_around(dev));
    return id != nullptr && id->override_only == 0 ? 1 : 0;
}

int probe_function(device* dev) {
    Function& function = function_around(dev);
    pci_driver& driver = driver_around(dev->driver);
    function.driver = &driver;
    const int status = driver.probe != nullptr ? driver.probe(&function, matching_id(driver.id_table, function)) : 0;
    if (status > 0) {
        printk("\0014%s: the probe function returned %d, which counts as success\n", dev->kobj.name, status);
    } else if (status < 0) {
        function.driver = nullptr;
    }
    return std::min(status, 0);
}

void remove_function(device* dev) {
    Function& function = function_around(dev);
    if (function.driver->remove != nullptr) {
        function.driver->remove(&function);
    }
    function.driver = nullptr;
}

void shut_function_down(device* dev) {
    Function& function = function_around(dev);
    if (function.driver->shutdown != nullptr) {
        function.driver->shutdown(&function);
    }
}

constexpr bus_type the_bus{"pci", match_function, probe_function, remove_function, shut_function_down};

/// A core with a driver model of its own has the cards on a bus of its own.
struct CoreBus {
    const verbsim_pci_bus* calls = nullptr;
};

const verbsim_pci_bus* core_bus() {
    return arena::part<CoreBus>().calls;
}

verbsim_card card_of(Function& function) {
    verbsim_card card{static_cast<pci_dev*>(&function), function.port, {}};
    for (unsigned bar = 0; bar < PCI_STD_NUM_BARS; ++bar) {
        card.bars[bar] = {function.resource[bar].start, bytes_in(function.resource[bar])};
    }
    return card;
}

/// The hot-plug driver notices a little after the device has gone.
void notice_removal(void* argument) {
    auto& function = *static_cast<Function*>(argument);
    // With no site, a hang is laid at the door of the driver that keeps it waiting.
    const Call call{"pciehp_unconfigure_device", 0};
    {
        const FunctionStep step(function, call);
        function.error_state = pci_channel_io_perm_failure;
    }
    if (core_bus() != nullptr) {
        core_bus()->disconnect(function.port);
    }
    unplug(function, call);
}

int enable(Function& function, Call call) {
    check::might_sleep(call);
    if (faults::strikes(faults::Type::setup, call)) {
        return -EIO;
    }
    const FunctionStep step(function, call);
    if (function.enable_cnt.counter++ == 0) {
        function.enabled_at = engine::origin_with_stack(call);
        set_command(function, command_of(function) | command_memory);
    }
    return 0;
}

void set_master(Function& function, bool on) {
    set_command(function, on ? command_of(function) | command_master : command_of(function) & ~command_master);
    function.is_busmaster = on;
}

void disable(Function& function, Call call) {
    const FunctionStep step(function, call);
    if (function.enable_cnt.counter <= 0) {
        check::report(Kind::warning, "A PCI device is disabled that is disabled already.", call);
    }
    if (--function.enable_cnt.counter == 0) {
        set_master(function, false);
    }
}

}  // namespace

Function::Function(Endpoint& endpoint, const void* step_object, unsigned port)
    : pci_dev{}, endpoint(endpoint), step_object(step_object), port(port) {}

Mastering Function::mastering(const Origin& order) const {
    const Guard guard(functions().guard);
    if (present && (command_of(*this) & command_master) != 0) {
        return Mastering::on;
    }
    return present && (stopped_at == 0 || order.step > stopped_at) ? Mastering::forgotten : Mastering::stopped;
}

void Function::signal(unsigned vector) const {
    const Guard guard(functions().guard);
    if (vector < irqs.size()) {
        irq::raise(irqs[vector]);
    }
}

bool Function::is_present() const {
    const Guard guard(functions().guard);
    return present;
}

void plug(Function& function, Call call) {
    constexpr std::uint64_t least_alignment = 4096;
    constexpr u64 usual_dma_mask = 0xffff'ffff;
    constexpr unsigned usual_segment_bytes = 65536;
    function.own_bus.number = static_cast<unsigned char>(function.port + 1);
    function.bus = &function.own_bus;
    function.error_state = pci_channel_io_normal;
    function.dma_mask = usual_dma_mask;
    function.dma_parms = {usual_segment_bytes, 0, usual_dma_mask};
    function.dev.bus = &the_bus;
    function.dev.dma_mask = &function.dma_mask;
    function.dev.coherent_dma_mask = usual_dma_mask;
    function.dev.dma_parms = &function.dma_parms;
    device_initialize(&function.dev);
    dev_set_name(&function.dev, "0000:%02x:00.0", function.own_bus.number);
    {
        const FunctionStep step(function, call);
        for (resource& bar : function.resource) {
            if (const std::uint64_t bytes = bytes_in(bar); bytes != 0) {
                const std::uint64_t alignment = std::max(bytes, least_alignment);
                const std::uint64_t start = (functions().next_bar_address + alignment - 1) & ~(alignment - 1);
                bar = {start, start + bytes - 1, function.dev.kobj.name, IORESOURCE_MEM};
                functions().next_bar_address = start + 2 * alignment;
            }
        }
        fill_config(function);
        functions().all.push_back(&function);
    }
    if (core_bus() != nullptr) {
        const verbsim_card card = card_of(function);
        core_bus()->add(&card);
    } else {
        add_device(function.dev, call);
    }
}

bool unplug(Function& function, Call call) {
    if (const FunctionStep step(function, call); std::exchange(function.unplugged, true)) {
        return false;
    }
    if (core_bus() != nullptr) {
        core_bus()->remove(function.port);
    } else {
        delete_device(function.dev, call);
    }
    return true;
}

void power_off(Function& function, Call call) {
    if (core_bus() != nullptr) {
        unplug(function, call);
    }
}

void pull_if_wanted(Function& function, Call call) {
    if (faults::plan == nullptr || !function.present || !faults::strikes(faults::Type::removal, call)) {
        return;
    }
    set_command(function, 0);
    function.present = false;
    function.endpoint.reset(call);
    engine::get().spawn({"pciehp", notice_removal, &function});
}

Function* function_above(const device* dev) {
    while (dev != nullptr && dev->bus != &the_bus) {
        dev = dev->parent;
    }
    return dev != nullptr ? &function_around(dev) : nullptr;
}

Function* function_at(unsigned port) {
    const Guard guard(functions().guard);
    const auto found = std::ranges::find(functions().all, port, &Function::port);
    return found != functions().all.end() ? *found : nullptr;
}

void report_leaks() {
    if (arena::part_if_started<Functions>() == nullptr) {
        return;
    }
    irq::report_leaks();
    std::vector<Origin> origins;
    for (const Function* function : functions().all) {
        if (function->msix_enabled) {
            origins.push_back(function->vectors_origin);
        }
    }
    report_outstanding(std::exchange(origins, {}), "set of interrupt vectors", "allocated", "pci_free_irq_vectors()");
    for (const Window& window : functions().windows) {
        if (window.mapped) {
            origins.push_back(window.mapped_at);
        }
    }
    report_outstanding(std::exchange(origins, {}), "register mapping", "in place", "pci_iounmap() or iounmap()");
    for (const Region* region : functions().regions) {
        origins.push_back(region->origin);
    }
    report_outstanding(std::exchange(origins, {}), "region", "reserved", "pci_release_regions() or its like");
    for (const Function* function : functions().all) {
        if (function->enable_cnt.counter > 0 && !function->managed) {
            origins.push_back(function->enabled_at);
        }
    }
    report_outstanding(std::move(origins), "device", "enabled", "pci_disable_device()");
}

extern "C" {

void verbsim_pci_attach(const verbsim_pci_bus* bus) {
    arena::part<CoreBus>().calls = bus;
}

int __pci_register_driver(pci_driver* driver, module* owner, const char* module) {
    const Call call = caller("pci_register_driver");
    if (faults::strikes(faults::Type::setup, call)) {
        return -ENOMEM;
    }
    driver->driver.name = driver->name != nullptr ? driver->name : module;
    driver->driver.bus = &the_bus;
    driver->driver.owner = owner;
    return register_driver(driver->driver, call);
}

void pci_unregister_driver(pci_driver* driver) {
    unregister_driver(driver->driver, caller());
}

const pci_device_id* pci_match_id(const pci_device_id* ids, pci_dev* dev) {
    return matching_id(ids, *dev);
}

int pci_enable_device(pci_dev* dev) {
    return enable(function_of(dev), caller());
}

int pcim_enable_device(pci_dev* dev) {
    const Call call = caller();
    const auto undo = [](device& owner, const Resource& self) {
        disable(function_around(&owner), self.call);
        function_around(&owner).managed = false;
    };
    const int error = enable(function_of(dev), call);
    if (error == 0) {
        function_of(dev).managed = true;
        add_resource(dev->dev, {.release = undo, .call = call});
    }
    return error;
}

void pci_disable_device(pci_dev* dev) {
    disable(function_of(dev), caller());
}

void pci_set_master(pci_dev* dev) {
    const FunctionStep step(function_of(dev), caller());
    set_master(function_of(dev), true);
}

void pci_clear_master(pci_dev* dev) {
    const FunctionStep step(function_of(dev), caller());
    set_master(function_of(dev), false);
}

bool pci_device_is_present(pci_dev* dev) {
    const FunctionStep step(function_of(dev), caller(), engine::Action::read);
    return function_of(dev).present;
}

int pci_channel_offline(pci_dev* dev) {
    const FunctionStep step(function_of(dev), caller(), engine::Action::read);
    return dev->error_state != pci_channel_io_normal ? 1 : 0;
}

}  // extern "C"

VERBSIM_EXPORT(verbsim_pci_attach);
VERBSIM_EXPORT(__pci_register_driver);
VERBSIM_EXPORT(pci_unregister_driver);
VERBSIM_EXPORT(pci_match_id);
VERBSIM_EXPORT(pci_enable_device);
VERBSIM_EXPORT(pcim_enable_device);
VERBSIM_EXPORT(pci_disable_device);
VERBSIM_EXPORT(pci_set_master);
VERBSIM_EXPORT(pci_clear_master);
VERBSIM_EXPORT(pci_device_is_present);
VERBSIM_EXPORT(pci_channel_offline);

}  // namespace verbsim::kernel::pci
