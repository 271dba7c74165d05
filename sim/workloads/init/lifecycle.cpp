// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/init/lifecycle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/finding.hpp"
#include "core/base/history.hpp"
#include "core/check/gaps.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory/active.hpp"
#include "core/check/memory/leaks.hpp"
#include "core/check/memory/statics.hpp"
#include "core/check/report.hpp"
#include "core/kernel/bus/pci.hpp"
#include "core/kernel/dma.hpp"
#include "core/kernel/memory/user_memory.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/kernel/task.hpp"
#include "sim/workloads/init/cards.hpp"
#include "sim/workloads/init/linux_core.hpp"
#include "sim/workloads/init/slots.hpp"

namespace verbsim::sim {
namespace {

using engine::Task;

constexpr engine::Nanoseconds settle_ns = engine::usual_stay_ns;
constexpr std::uint64_t settle_steps = engine::usual_stay_steps;

/// Whether every task that is busy has slept or begun another work item since `step`.
bool all_keep_going(engine::DrivenEngine& engine, std::uint64_t step) {
    bool all = true;
    engine.visit_others([&](const Task& task) {
        all = all && (task.timed || task.rested_step >= step || task.party == engine::Party::resident ||
                      engine::is_standing_by(task.wait, task.timed, task.daemon));
    });
    return all;
}

/// A module that stays may keep working for ever, so then only a task that is stuck or never rests is waited for.
void wait_for_busy_tasks(engine::DrivenEngine& engine, bool module_stays = false) {
    // Each wait is twice as long as the last, so that the loop monitor gets stretches in which nothing else
    // happens.
    constexpr unsigned most_doublings = 24;
    // Whole seconds could all end in the handler of one periodic timer.
    constexpr engine::Nanoseconds drift_ns = 1'000'000;
    for (unsigned round = 0; engine.others_are_busy(); round = std::min(round + 1, most_doublings)) {
        const std::uint64_t start = engine.steps();
        if (!engine.settle((settle_ns << round) + round * drift_ns, settle_steps << round) &&
            engine.others_are_busy()) {
            engine.stall(engine::Stall::nothing_can_run);
        }
        if (module_stays && all_keep_going(engine, start)) {
            return;
        }
    }
}

/// A task that is stuck for good is left to the hang checker, which has more to say.
void report_if_stranded(const Task& task, int image) {
    const bool is_stuck = task.wait != nullptr && !task.timed && !task.wait->idle;
    if (task.function == nullptr || is_stuck ||
        (machine().image_of(reinterpret_cast<Site>(task.function)) != image &&
         machine().image_of(task.step.call.site) != image)) {
        return;
    }
    Origin origin = task.origin;
    origin.task = task.id;
    origin.call = task.step.call.site != 0 ? task.step.call : Call{"start", reinterpret_cast<Site>(task.function) + 1};
    const bool is_thread = kernel::is_kthread(task);
    check::report({.kind = is_thread ? Kind::leak : Kind::use_after_free,
                   .summary = fmt::format("{}{} is still in the module's code after the module was unloaded, and "
                                          "crashes when it next runs.",
                                          is_thread ? "The thread " : "", task.name.data()),
                   .origin = origin,
                   .evidence = {{"It was last seen", origin}},
                   .advice = is_thread ? "Stop it with kthread_stop() in the module's exit function."
                                       : "Wait for it in the module's exit function, with cancel_work_sync(), "
                                         "timer_shutdown_sync() or the like."});
}

/// False if it fails. `later` are the targets that are then not loaded.
bool call_init(const Target& target, std::span<const Target> later) {
    if (target.is_unused) {
        check::note_untested(
            fmt::format("{} has no init function, and no other target uses it, so none of its code ran. Add a module "
                        "that calls it.",
                        target.name));
    }
    const int status = target.module.init != nullptr ? target.module.init() : 0;
    check::expect_no_locks("returns from the module's init function", {});
    if (target.image >= 0) {
        check::free_init_memory(target.image);
    }
    if (status < 0) {
        check::note_failure(fmt::format("{} failed to load: its init function", target.name), status, target.image);
    }
    if (status < 0 && !later.empty() &&
        std::count(target.expected_errors.begin(), target.expected_errors.end(), status) != 0) {
        check::note_untested(fmt::format("{} was not loaded, since {} failed before it. Name that one last.",
                                         later.front().name, target.name));
    }
    return status >= 0;
}

/// The first task stands for the user's commands, so from its next step on it has the name of another.
void turn_into_rmmod() {
    engine::switch_point(engine::Action::pause, nullptr, {"delete_module", 0});
    Task& self = engine::current();
    self.name = {"rmmod"};
    if (History* history = machine().history) {
        const Guard guard(history->guard);
        history->rename_task(self.id, engine::get().steps(), self.name.data());
    }
}

bool can_unload(const Target& target) {
    return target.module.init == nullptr || target.module.exit != nullptr;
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
                     std::span<const DeviceChoice> devices, const std::function<void()>& while_loaded) {
    power_cards_on(devices);
    std::size_t loaded = 0;
    const Target* failed = nullptr;
    bool has_devices = true;
    for (; loaded < targets.size() && failed == nullptr && has_devices; ++loaded) {
        const Target& target = targets[loaded];
        const bool succeeded = call_init(target, targets.subspan(loaded + 1));
        configure_card_interfaces(engine);
        if (!succeeded) {
            failed = &target;
        } else if (const auto modules = driver_ending_at(targets, loaded); !modules.empty()) {
            has_devices = adopt_driver_devices(engine, devices, modules);
        }
    }
    if (while_loaded && failed == nullptr && has_devices) {
        while_loaded();
    } else if (failed == nullptr && loaded != 0) {
        engine.stay_loaded(can_unload(targets[loaded - 1]));
    }

    if (loaded != 0 && can_unload(targets[loaded - 1])) {
        turn_into_rmmod();
    }
    for (; loaded > 0; --loaded) {
        const Target& target = targets[loaded - 1];
        if (&target != failed && !(can_unload(target) && call_exit(target))) {
            break;
        }
        // A patch is part of the core, which stays.
        if (target.image >= 0 && !target.is_patch) {
            engine.depends_on(nullptr);
            check::mark_unloaded(target.image);
            engine.visit_others([&](const Task& task) { report_if_stranded(task, target.image); });
        }
    }

    if (loaded == 0) {
        unplug_mock_devices();
    }
    wait_for_busy_tasks(engine, loaded != 0);
    if (loaded == 0) {
        // What is waiting for a grace period, to be freed, is no leak.
        engine.settle(settle_ns, settle_steps);
        wait_for_busy_tasks(engine);
        const bool core_is_unloaded = stop_linux();
        if (core_is_unloaded) {
            engine.settle(settle_ns, settle_steps);
            wait_for_busy_tasks(engine);
        }
        power_cards_off();
        kernel::pci::report_leaks();
        check::report_leaks(core_is_unloaded);
        kernel::report_dma_leaks();
        kernel::report_pin_leaks();
        kernel::report_interface_leaks();
    }
}

}  // namespace verbsim::sim
