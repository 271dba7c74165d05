// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/init/lifecycle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/finding.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory/active.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/memory/statics.hpp"
#include "core/check/report.hpp"
#include "core/kernel/bus/pci.hpp"
#include "core/kernel/dma.hpp"
#include "core/kernel/memory/user_memory.hpp"
#include "core/kernel/net/netdev.hpp"
#include "sim/workloads/init/cards.hpp"
#include "sim/workloads/init/slots.hpp"

namespace verbsim::sim {
namespace {

using engine::Task;

constexpr engine::Nanoseconds settle_ns = 1'000'000'000;
/// A thread that is busy until told to stop would otherwise spend the whole second.
constexpr std::uint64_t settle_steps = 1000;

void wait_for_busy_tasks(engine::DrivenEngine& engine) {
    // Each wait is twice as long as the last, so that the loop monitor gets stretches in which nothing else happens.
    constexpr unsigned most_doublings = 24;
    for (unsigned round = 0; engine.others_are_busy(); round = std::min(round + 1, most_doublings)) {
        if (!engine.settle(settle_ns << round, settle_steps << round) && engine.others_are_busy()) {
            engine.stall(engine::Stall::nothing_can_run);
        }
    }
}

void report_if_stranded(const Task& task, int first_unloaded_image) {
    if (machine().image_of(task.step.call.site) < first_unloaded_image) {
        return;
    }
    Origin origin = task.origin;
    origin.call = task.step.call;
    check::report({.kind = Kind::leak,
                   .summary = fmt::format("The thread {} is still in the module's code after the module was "
                                          "unloaded, and crashes when it next runs.",
                                          task.name.data()),
                   .origin = origin,
                   .evidence = {{"It was last seen", origin}},
                   .advice = "Stop it with kthread_stop() in the module's exit function."});
}

/// The modules of a driver, if the target at `index` is the last of them.
std::span<const Target> driver_ending_at(std::span<const Target> targets, std::size_t index) {
    const std::string& driver = targets[index].driver;
    if (driver.empty() || (index + 1 < targets.size() && targets[index + 1].driver == driver)) {
        return {};
    }
    const auto first =
        std::find_if(targets.begin(), targets.end(), [&](const Target& one) { return one.driver == driver; });
    return targets.first(index + 1).subspan(static_cast<std::size_t>(first - targets.begin()));
}

}  // namespace

const DeviceChoice* boot(engine::DrivenEngine& engine, std::span<const DeviceChoice> devices) {
    construct_model_statics(devices);
    const DeviceChoice* failed = add_devices(devices);
    engine.settle(settle_ns, settle_steps);
    wait_for_busy_tasks(engine);
    return failed;
}

void load_and_unload(engine::DrivenEngine& engine, std::span<const Target> targets,
                     std::span<const DeviceChoice> devices, InitFailure& failure,
                     const std::function<void()>& while_loaded) {
    power_cards_on(devices);
    std::size_t loaded = 0;
    bool has_devices = true;
    for (; loaded < targets.size() && failure.target == nullptr && has_devices; ++loaded) {
        const Target& target = targets[loaded];
        const int status = target.module.init != nullptr ? target.module.init() : 0;
        check::expect_no_locks("returns from the module's init function", {});
        if (target.image >= 0) {
            check::free_init_memory(target.image);
        }
        configure_card_interfaces(engine);
        if (status < 0) {
            failure = {&target, status};
        } else if (const auto modules = driver_ending_at(targets, loaded); !modules.empty()) {
            has_devices = adopt_driver_devices(engine, devices, modules);
        }
    }
    if (while_loaded && failure.target == nullptr && has_devices) {
        while_loaded();
    } else if (failure.target == nullptr) {
        engine.settle(settle_ns, settle_steps);
    }

    int first_unloaded_image = static_cast<int>(targets.size());
    for (; loaded > 0; --loaded) {
        const Target& target = targets[loaded - 1];
        if (&target != failure.target && target.module.init != nullptr && target.module.exit == nullptr) {
            break;
        }
        if (&target != failure.target && target.module.exit != nullptr) {
            call_exit(target);
        }
        // A patch is part of the core, which stays.
        if (target.image >= 0 && !target.is_patch) {
            check::mark_unloaded(target.image);
            first_unloaded_image = target.image;
        }
    }

    if (loaded == 0) {
        unplug_mock_devices();
    }
    wait_for_busy_tasks(engine);
    engine.visit_others([&](const Task& task) { report_if_stranded(task, first_unloaded_image); });
    if (loaded == 0) {
        // What is waiting for a grace period, to be freed, is no leak.
        engine.settle(settle_ns, settle_steps);
        wait_for_busy_tasks(engine);
        power_cards_off();
        kernel::pci::report_leaks();
        check::report_leaks();
        kernel::report_dma_leaks();
        kernel::report_pin_leaks();
        kernel::report_interface_leaks();
    }
}

}  // namespace verbsim::sim
