// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/init/slots.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/abi/printk.h"
#include "core/abi/rdma/plug.h"
#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/base/guard.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/report.hpp"
#include "core/kernel/bus/pci.hpp"
#include "core/kernel/core.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/module_use.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/device.hpp"
#include "core/rdma/lookup.hpp"
#include "drivers/devices.hpp"
#include "sim/setup/profile_file.hpp"
#include "sim/workloads/init/driver_calls.hpp"
#include "uapi/nldev/nldev.hpp"

namespace verbsim::sim {
namespace {

using Name = std::array<char, IB_DEVICE_NAME_MAX>;

struct Slot {
    /// How its device is removed.
    enum class Way : std::uint8_t { mock, delete_link, unload_driver };

    /// An `ib_device` of whichever core is loaded.
    void* device;
    Way way;
    std::span<const Target> driver = {};
};

struct Slots {
    unsigned guard = 0;
    arena::Vector<Slot> full;
    arena::Vector<const Target*> exited;
};

void fill(const Slot& slot) {
    auto& slots = arena::part<Slots>();
    const Guard guard(slots.guard);
    slots.full.push_back(slot);
}

/// Empties the last slot that `matches`, and those that go with it, and gives what it held.
template <class Predicate>
std::optional<Slot> take(Predicate matches) {
    auto* slots = arena::part_if_started<Slots>();
    if (slots == nullptr) {
        return std::nullopt;
    }
    const Guard guard(slots->guard);
    const auto found = std::find_if(slots->full.rbegin(), slots->full.rend(), matches);
    if (found == slots->full.rend()) {
        return std::nullopt;
    }
    const Slot slot = *found;
    std::erase_if(slots->full, [&](const Slot& other) {
        return other.device == slot.device ||
               (slot.way == Slot::Way::unload_driver && other.driver.data() == slot.driver.data());
    });
    return slot;
}

bool is_in(std::span<const Target> modules, const void* code) {
    const int image = machine().image_of(reinterpret_cast<Site>(code));
    return std::any_of(modules.begin(), modules.end(), [image](const Target& module) { return module.image == image; });
}

/// The first device that is in no slot and that `is_wanted`.
template <class Predicate>
std::optional<verbsim_registered> spare_device(Predicate is_wanted) {
    auto& slots = arena::part<Slots>();
    const auto devices = registered_devices();
    const Guard guard(slots.guard);
    const auto spare = std::find_if(devices.begin(), devices.end(), [&](const verbsim_registered& one) {
        return is_wanted(one) && std::none_of(slots.full.begin(), slots.full.end(),
                                              [&](const Slot& slot) { return slot.device == one.device; });
    });
    return spare != devices.end() ? std::optional(*spare) : std::nullopt;
}

const char* link_type(std::span<const Target> modules) {
    for (const verbsim_link_type& type : registered_link_types()) {
        if (is_in(modules, type.code)) {
            return type.name;
        }
    }
    return nullptr;
}

bool refuse(const Target& driver, std::string reason) {
    if (kernel::faults::struck() || engine::get().timed_out_early()) {
        return false;
    }
    const Origin origin = engine::origin_of({"init_module", reinterpret_cast<Site>(driver.module.init) + 1});
    check::report({.kind = Kind::warning,
                   .summary = fmt::format("The driver {} {}, so no target was loaded.", driver.name, reason),
                   .origin = origin,
                   .advice =
                       "A driver that is given to --device registers a device in its init or probe function, or a link "
                       "type with rdma_link_register()."});
    return false;
}

bool adopt(engine::DrivenEngine& engine, const DeviceChoice& choice, unsigned number, std::span<const Target> modules) {
    constexpr engine::Nanoseconds probe_ns = 1'000'000'000;
    constexpr std::uint64_t probe_steps = 100'000;
    const auto is_drivers = [&](const verbsim_registered& one) { return is_in(modules, one.code); };
    auto found = spare_device(is_drivers);
    auto way = Slot::Way::unload_driver;
    if (const char* type = found ? nullptr : link_type(modules)) {
        Name name{};
        fmt::format_to_n(name.data(), name.size() - 1, "{}{}", choice.name.empty() ? type : choice.name.c_str(),
                         choice.name.empty() ? "%d" : "");
        if (const int error = driver_calls().add_link(type, name.data(), number); error != 0) {
            return refuse(modules.back(), fmt::format("fails with {} to add a link on eth{}", error, number));
        }
        found = spare_device(is_drivers);
        way = found && found->is_link != 0 ? Slot::Way::delete_link : way;
    } else if (!found) {
        // It may probe from a work item.
        engine.settle(probe_ns, probe_steps);
        found = spare_device(is_drivers);
    }
    if (!found) {
        return refuse(modules.back(), fmt::format("has registered no RDMA device to be device {}", number));
    }
    fill({found->device, way, modules});
    // A device that has been pulled out may go at any moment.
    if (!choice.name.empty() && !kernel::faults::struck() && choice.name != found->name &&
        driver_calls().rename_device(found->device, choice.name.c_str()) != 0) {
        return refuse(modules.back(), fmt::format("cannot have its device named {}, as another is", choice.name));
    }
    return true;
}

bool has_device_of(const net_device& interface, rdma_driver_id driver) {
    const rdma::DevicesHeld held;
    const auto devices = rdma::registered_devices();
    return std::any_of(devices.begin(), devices.end(), [&](ib_device* device) {
        net_device* own = ib_device_get_netdev(device, rdma_start_port(device));
        dev_put(own);
        return own == &interface && device->ops.driver_id == driver;
    });
}

int make_mock_link(const char* type, const char* name, net_device& interface) {
    const bool iwarp = std::string_view(type) == "siw";
    if (!iwarp && std::string_view(type) != "rxe") {
        return -EINVAL;
    }
    if (has_device_of(interface, iwarp ? RDMA_DRIVER_SIW : RDMA_DRIVER_RXE)) {
        return -EEXIST;
    }
    drivers::Profile profile;
    try {
        profile = load_profile(iwarp ? "iwarp" : "roce");
    } catch (const std::exception& error) {
        printk("\0013%s\n", error.what());
        return -EINVAL;
    }
    return plug_mock_device(profile, name, interface);
}

}  // namespace

void offer_mock_links() {
    uapi::nldev::set_link_maker(make_mock_link);
}

int plug_mock_device(const drivers::Profile& profile, const char* name, net_device& interface) {
    const char* usual_name = profile.transport == drivers::Transport::iwarp ? "iwarp%d" : "roce%d";
    ib_device* device = drivers::add_device(profile, name != nullptr ? name : usual_name, interface);
    if (!IS_ERR(device)) {
        fill({device, Slot::Way::mock});
    }
    return PTR_ERR_OR_ZERO(device);
}

const DeviceChoice* add_devices(std::span<const DeviceChoice> choices) {
    for (unsigned number = 0; number < choices.size(); ++number) {
        const DeviceChoice& choice = choices[number];
        const bool comes_later = choice.kind == DeviceChoice::Kind::driver || choice.kind == DeviceChoice::Kind::card;
        if (kernel::core().add_device(
                number, comes_later ? nullptr : choice.source.c_str(),
                choice.name.empty() ? nullptr : choice.name.c_str(),
                comes_later || choice.kind == DeviceChoice::Kind::link ? nullptr : &choice.profile) != 0) {
            return &choice;
        }
        if (choice.kind == DeviceChoice::Kind::link) {
            fill({registered_devices().back().device, Slot::Way::delete_link});
        }
    }
    return nullptr;
}

bool adopt_driver_devices(engine::DrivenEngine& engine, std::span<const DeviceChoice> choices,
                          std::span<const Target> modules) {
    for (unsigned number = 0; number < choices.size(); ++number) {
        if (choices[number].source == modules.front().driver && !adopt(engine, choices[number], number, modules)) {
            return false;
        }
    }
    return true;
}

bool call_exit(const Target& target) {
    if (!kernel::begin_unload(target.image, {"delete_module", 0})) {
        printk("rmmod: the module %s is in use, and stays loaded\n", target.name.c_str());
        return false;
    }
    if (target.module.exit == nullptr) {
        return true;
    }
    if (!target.driver.empty()) {
        auto& slots = arena::part<Slots>();
        const Guard guard(slots.guard);
        if (std::find(slots.exited.begin(), slots.exited.end(), &target) != slots.exited.end()) {
            return true;
        }
        slots.exited.push_back(&target);
    }
    const int locks_before = check::held_count();
    target.module.exit();
    check::expect_no_locks("returns from the module's exit function", {}, locks_before);
    return true;
}

void unplug_mock_devices() {
    while (const auto slot = take([](const Slot& other) { return other.way == Slot::Way::mock; })) {
        rdma::reclaim_references(*static_cast<ib_device*>(slot->device));
        drivers::remove_device(*static_cast<ib_device*>(slot->device));
    }
}

extern "C" int verbsim_unplug(ib_device* device) {
    const Call call = caller();
    check::might_sleep(call);
    engine::switch_point(engine::Action::write, &arena::part<Slots>(), call);
    const auto slot = take([device](const Slot& other) { return other.device == device; });
    const auto present = registered_devices();
    const auto found = std::ranges::find(present, device, &verbsim_registered::device);
    const bool registered = found != present.end();
    if (slot && slot->way == Slot::Way::mock) {
        // One that has gone with its interface is still to be freed.
        drivers::remove_device(*device);
        return registered ? 0 : -ENODEV;
    }
    if (registered && found->card >= 0) {
        return kernel::pci::unplug(*kernel::pci::function_at(static_cast<unsigned>(found->card)), call) ? 0 : -ENODEV;
    }
    if (!slot || !registered) {
        return -ENODEV;
    }
    if (slot->way == Slot::Way::delete_link) {
        return driver_calls().delete_link(&*found);
    }
    if (std::any_of(slot->driver.begin(), slot->driver.end(), [](const Target& module) {
            return module.module.init != nullptr && module.module.exit == nullptr;
        })) {
        return -EOPNOTSUPP;
    } else if (!std::all_of(slot->driver.rbegin(), slot->driver.rend(), call_exit)) {
        return -EBUSY;
    }
    return 0;
}

VERBSIM_EXPORT(verbsim_unplug);

}  // namespace verbsim::sim
