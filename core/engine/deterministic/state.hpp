// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/random.hpp"
#include "core/engine/deterministic/clock.hpp"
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
        const bool can_run = task.wait == nullptr && task.interrupted_by == nullptr;
        if (can_run && task.ready_index == Fiber::nowhere) {
            add_to(ready, task, &Fiber::ready_index);
        } else if (!can_run && task.ready_index != Fiber::nowhere) {
            remove_from(ready, task, &Fiber::ready_index);
        }
    }

    arena::Vector<Task*> live;
    /// Neither parked nor under a handler. A pinned handler is here even while its CPU has it masked.
    arena::Vector<Task*> ready;
    std::uint32_t last_task_id = 0;
    /// Of the tasks that the boot left alive.
    std::uint32_t last_resident_id = 0;
    std::uint32_t pinned_handlers = 0;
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
    /// A task has parked behind another since the last look for a deadlock.
    bool deadlock_possible = false;

    Fiber* settler = nullptr;
    Nanoseconds settle_deadline = 0;
    std::uint64_t settle_step = 0;

    /// Once more than `most_candidates` tasks have been alive, all are tracked and the atomic ones listed, so that a
    /// grace period need not look at the rest.
    bool crowded = false;
    arena::Vector<Task*> atomic_tasks;
    arena::Vector<GracePeriod*> grace_periods;
    arena::Vector<Fiber*> waiting_for_cpu;
};

}  // namespace verbsim::engine
