// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/random.hpp"
#include "core/engine/deterministic/clock.hpp"
#include "core/engine/deterministic/cpus.hpp"
#include "core/engine/deterministic/fiber.hpp"
#include "core/engine/deterministic/loops.hpp"

namespace verbsim::engine {

/// A strategy is offered at most this many tasks, so that a step costs the same with thousands.
inline constexpr std::size_t most_candidates = 64;

inline void remove_from(arena::Vector<Task*>& list, Fiber& task, std::uint32_t Fiber::*index) {
    Fiber& moved = as_fiber(*list.back());
    list[task.*index] = &moved;
    moved.*index = task.*index;
    task.*index = Fiber::nowhere;
    list.pop_back();
}

inline void add_to(arena::Vector<Task*>& list, Fiber& task, std::uint32_t Fiber::*index) {
    task.*index = static_cast<std::uint32_t>(list.size());
    list.push_back(&task);
}

/// A wait for an RCU grace period. It lives on the waiter's stack.
struct GracePeriod : Wait {
    Fiber* waiter = nullptr;
    arena::Vector<const Task*> readers = {};
};

/// The part of the deterministic engine that a reset restores.
struct RunState {
    RunState() {
        constexpr std::size_t usual_tasks = 8;
        live.reserve(usual_tasks);
        ready.reserve(usual_tasks);
        clock_task.step = {Action::write, nullptr, {"time passes", 0}};
    }

    void update_readiness(Fiber& task) {
        const bool can_run = task.wait == nullptr && task.interrupted_by == nullptr && !task.held;
        if (can_run && task.ready_index == Fiber::nowhere) {
            add_to(ready, task, &Fiber::ready_index);
            if (ready.size() > most_candidates) [[unlikely]] {
                plain_until_step = 0;
            }
        } else if (!can_run && task.ready_index != Fiber::nowhere) {
            remove_from(ready, task, &Fiber::ready_index);
        }
    }

    /// The atomic tasks, and perhaps others.
    [[nodiscard]] std::span<Task* const> possibly_atomic() const { return crowded ? atomic_tasks : live; }
    [[nodiscard]] bool has_cpu_for(const Fiber& task) const {
        return !cpus.restrict_tasks() || cpus.can_run(task, possibly_atomic());
    }

    arena::Vector<Task*> live;
    /// Neither parked, held nor under a handler. It may yet have to wait for a CPU.
    arena::Vector<Task*> ready;
    std::uint32_t last_task_id = 0;
    /// Of the tasks that the boot left alive.
    std::uint32_t last_resident_id = 0;
    Fiber* first_task = nullptr;

    Clock clock;
    Task clock_task;
    LoopMonitor loops;
    Random own_choices;
    Random entropy;

    /// What alarms and memory accesses add towards the step limit.
    std::uint64_t extra_steps = 0;
    std::uint64_t next_health_check_step = 0;
    /// Before this step nothing but an alarm can make a choice more than an offer of the ready tasks. Whatever changes
    /// that sets it to 0, and `next_task` works it out again.
    std::uint64_t plain_until_step = 0;
    std::uint32_t early_alarms = 0;
    std::uint64_t idle_alarms = 0;
    /// How many of each kind of deviation have been offered.
    std::array<std::uint32_t, Deviation::kind_names.size()> occasions{};
    /// A task has parked behind another since the last look for a deadlock.
    bool deadlock_possible = false;

    Fiber* settler = nullptr;
    Nanoseconds settle_deadline = 0;
    std::uint64_t settle_step = 0;
    /// While the settler is in `stay_loaded`.
    struct Stay {
        bool is_on = false;
        bool is_long = false;
        bool can_unload = false;
    } stay;
    bool init_is_over = false;
    /// Time that passed in a stay or a hold counts towards no hang.
    Nanoseconds waits_count_from = 0;
    /// When one of the user's tasks last began a wait, or one of the user's alarms rang.
    Nanoseconds user_active_at = 0;

    /// How long the `held` tasks stand still, at most until `release_step`.
    enum class Hold : std::uint8_t { none, until_an_alarm, while_alarms_last } hold = Hold::none;
    arena::Vector<Task*> held;
    std::uint64_t release_step = 0;
    std::uint32_t holds = 0;

    /// Once more tasks have been alive than there are CPUs, all are tracked and the atomic ones listed.
    bool crowded = false;
    arena::Vector<Task*> atomic_tasks;
    arena::Vector<GracePeriod*> grace_periods;
    arena::Vector<Task*> devices;
    Cpus cpus;
};

}  // namespace verbsim::engine
