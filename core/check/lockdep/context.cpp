// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a task may not do while it holds locks: sleep under a spinlock, end, or free one of them.
#include <fmt/core.h>

#include "core/base/guard.hpp"
#include "core/check/contract.hpp"
#include "core/check/lockdep/explain.hpp"
#include "core/check/report.hpp"

namespace verbsim::check {
namespace {

std::string why_atomic(const engine::Task& task) {
    if (task.context != engine::Context::process) {
        return task.context == engine::Context::hardirq ? "inside an interrupt handler" : "inside a softirq handler";
    }
    const auto held = held_by(task);
    for (auto lock = held.rbegin(); lock != held.rend(); ++lock) {
        if (lock->lock_class->inner_wait == LD_WAIT_SPIN) {
            return "while it holds " + name_of(*lock->lock_class);
        }
    }
    if (task.irqs_off) {
        return "with interrupts off";
    }
    return task.bh_depth != 0 ? "with bottom halves off" : "with preemption off";
}

void report_with_held_locks(Kind kind, std::string summary, Call call) {
    const Origin origin = engine::origin_of(call);
    Finding finding{
        .kind = kind, .summary = std::move(summary), .origin = origin, .evidence = {{"It happens here", origin}}};
    list_held_locks(finding);
    report(std::move(finding));
}

[[gnu::cold, gnu::no_sanitize_thread]] void expect_running(TaskState& state, Call call) {
    if (*std::exchange(state.sleep_state, nullptr) == 0) {
        return;
    }
    const Origin origin = engine::origin_of(call);
    report({.kind = Kind::warning,
            .summary = fmt::format("{} calls {}(), which may sleep, while it is not TASK_RUNNING. A sleep there loses "
                                   "the state that it set.",
                                   engine::current().name.data(), call.function),
            .origin = origin,
            .evidence = {{"It happens here", origin}, {"The state was set", state.sleep_state_origin}},
            .advice = "Do not call blocking functions between setting the state and schedule(), nor in the condition "
                      "of wait_event(). wait_woken() allows them."});
}

}  // namespace

void note_sleep_state(const unsigned* state, Call call) {
    engine::Task& task = engine::current();
    if (state != nullptr && checks_are_on) {
        state_of(task).sleep_state = state;
        state_of(task).sleep_state_origin = engine::origin_of(call);
    } else if (task.checks != nullptr) {
        state_of(task).sleep_state = nullptr;
    }
}

void might_sleep(Call call) {
    if (auto* state = static_cast<TaskState*>(engine::current().checks);
        state != nullptr && state->sleep_state != nullptr) [[unlikely]] {
        expect_running(*state, call);
    } else if (!engine::current().atomic() && (state == nullptr || state->contract_scope == nullptr)) {
        return;
    }
    might_schedule(call);
}

void might_schedule(Call call) {
    if (!checks_are_on) {
        return;
    }
    const engine::Task& task = engine::current();
    if (!task.atomic()) {
        ContractScope::check_sleep(call);
        return;
    }
    const RcuMaps* rcu = arena::part_if_started<RcuMaps>();
    if (rcu != nullptr && (holds(rcu->normal) || holds(rcu->bh) || holds(rcu->sched))) {
        suspicious_rcu(fmt::format("{} calls {}(), which may sleep, inside an RCU read-side critical section.",
                                   task.name.data(), call.function),
                       call);
    }
    report_with_held_locks(
        Kind::sleep_in_atomic,
        fmt::format("{} calls {}(), which may sleep, {}.", task.name.data(), call.function, why_atomic(task)), call);
    ContractScope::check_sleep(call);
}

void suspicious_rcu(const std::string& message, Call call) {
    if (checks_are_on) {
        report_with_held_locks(Kind::rcu_usage, message, call);
    }
}

void expect_no_locks(const char* occasion, Call call, int allowed) {
    engine::Task& task = engine::current();
    if (task.locks_held <= static_cast<unsigned>(allowed)) {
        return;
    }
    TaskState& state = state_of(task);
    const auto leaked = state.held.all().subspan(static_cast<std::size_t>(allowed));
    Finding finding{.kind = Kind::lock_held_at_exit, .origin = leaked.front().origin};
    std::string names;
    for (const HeldLock& lock : leaked) {
        finding.locks.push_back(name_of(*lock.lock_class));
        finding.evidence.push_back({"It took " + describe(lock), lock.origin});
        names += (names.empty() ? "" : ", ") + finding.locks.back();
    }
    finding.summary = fmt::format("{} {} while it still holds {}.", task.name.data(), occasion, names);
    if (machine().image_of(call.site) >= 0) {
        finding.evidence.push_back({fmt::format("It calls {}()", call.function), engine::origin_of(call)});
    }
    report(std::move(finding));

    auto& abandoned = arena::part<AbandonedLocks>();
    const Guard guard(abandoned.guard);
    for (const HeldLock& lock : leaked) {
        abandoned.entries.push_back({lock, task.name});
    }
    state.held.erase(state.held.begin() + allowed, state.held.end());
    task.locks_held = static_cast<unsigned>(allowed);
}

void expect_no_locks_within(const void* start, std::size_t bytes, Call call) {
    engine::Task& task = engine::current();
    if (task.locks_held == 0) {
        return;
    }
    for (HeldLock& lock : state_of(task).held) {
        if (reinterpret_cast<std::uintptr_t>(lock.map) - reinterpret_cast<std::uintptr_t>(start) >= bytes) {
            continue;
        }
        const std::string name = name_of(*lock.lock_class);
        const Origin origin = engine::origin_of(call);
        lock.finding = report({
            .kind = Kind::held_lock_freed,
            .summary = fmt::format("{} calls {}() on memory that contains {}, which it still holds.", task.name.data(),
                                   call.function, name),
            .locks = {name},
            .origin = origin,
            .evidence = {{fmt::format("It calls {}()", call.function), origin},
                         {"It holds " + describe(lock), lock.origin}},
            .object = start,
            .object_bytes = bytes,
        });
    }
}

}  // namespace verbsim::check
