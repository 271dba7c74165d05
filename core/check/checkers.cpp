// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/checkers.hpp"

#include <fmt/core.h>

#include "core/base/finding.hpp"
#include "core/base/guard.hpp"
#include "core/base/text.hpp"
#include "core/check/gaps.hpp"
#include "core/check/hang/hang.hpp"
#include "core/check/lockdep/classes.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/memory/patched_code.hpp"
#include "core/check/memory/races.hpp"
#include "core/check/memory/stack.hpp"
#include "core/check/memory/weak_memory.hpp"
#include "core/check/report.hpp"
#include "core/check/stubs.hpp"
#include "core/check/task_state.hpp"
#include "core/engine/lockup.hpp"
#include "core/engine/traps.hpp"

namespace verbsim::check {
namespace {

using Cause = engine::Fault::Cause;

std::string describe_address(std::uintptr_t address, bool canonical) {
    constexpr std::uintptr_t null_page_bytes = 4096;
    if (!canonical) {
        return "follows a pointer that is no address at all, such as a poisoned or uninitialised one";
    }
    if (const char* name = stub_at(address)) {
        return fmt::format("uses {}, which verbsim neither compiles from the Linux tree nor supplies", name);
    }
    if (address < null_page_bytes) {
        return fmt::format("follows a NULL pointer, to address {:#x}", address);
    }
    if (-address < null_page_bytes) {
        return fmt::format("follows an error pointer, to address {}", static_cast<std::intptr_t>(address));
    }
    return "touches memory that is not mapped, or writes to memory that is read-only";
}

std::string describe_fault(const engine::Fault& fault) {
    switch (fault.cause) {
        case Cause::bad_address:
        case Cause::bad_pointer:
            return describe_address(fault.address, fault.cause == Cause::bad_address);
        case Cause::stack_overflow:
            return "overflows its stack";
        case Cause::arithmetic:
            return "divides by zero, or the result does not fit";
        case Cause::bad_instruction:
            return "runs an invalid instruction";
        case Cause::watchdog:
            return !engine::is_deterministic() ? "is locked up: it spins in a loop that never sleeps or offers its CPU"
                                               : "spins in a loop that touches no memory and reaches no switch point";
        case Cause::long_silence:
            return fmt::format(
                "has run for {} seconds without touching memory or reaching a switch point, which is "
                "verbsim's limit; a loop that is meant to run longer needs cond_resched()",
                engine::watchdog_seconds);
        default:
            return "starts a task when verbsim is at its limit, which is " + counted(engine::most_tasks, "live task") +
                   " or what the host has room for";
    }
}

std::string advice_on(const engine::Fault& fault) {
    if (fault.cause != Cause::watchdog || engine::is_deterministic()) {
        return "";
    }
    return fmt::format(
        "The limit is {} seconds of CPU time, or {} for a loop that touches no memory. A loop that is meant to run "
        "longer needs cond_resched().",
        engine::soft_lockup_seconds, engine::watchdog_seconds);
}

}  // namespace

Checkers::Checkers() {
    active_ = this;
    arena::part<Validator>();
}

Checkers::~Checkers() {
    active_ = nullptr;
}

bool Checkers::begin_run(bool detects_races, bool reorders) {
    trace_order = detects_races_ = detects_races || report_races;
    restart_races(detects_races_);
    racing_sites_seen.clear();
    unseen_sites_met.clear();
    premises.clear();
    access_watcher = nullptr;
    if (reorders && !kept_weak_memory_) {
        kept_weak_memory_ = std::make_unique<WeakMemory>();
    }
    weak_memory = reorders ? kept_weak_memory_.get() : nullptr;
    if (reorders) {
        weak_memory->begin();
    }
    if (!engine::is_deterministic()) {
        sites.exempt_all();
    }
    update_exemption();
    return trace_order || reorders;
}

void Checkers::update_exemption() {
    const bool sees_all =
        trace_order || access_watcher != nullptr || (weak_memory != nullptr && weak_memory->has_log());
    exemption = sees_all                 ? AccessSites::never
                : weak_memory != nullptr ? AccessSites::unless_stores_are_logged
                                         : AccessSites::unless_observed;
}

void Checkers::on_unseen_site(Site site) {
    if (engine::is_deterministic()) {
        // `quiet` and `unseen` schedule alike, so this does not change the run.
        sites.raise(site, AccessSites::State::quiet, is_reordered(site));
        unseen_sites_met.push_back(site);
        note_news();
    }
}

void Checkers::on_exit(engine::Task& task) {
    if (weak_memory != nullptr) {
        weak_memory->on_exit(task);
    }
    expect_no_locks("ends", task.step.call);
    retire_stack(task);
    forget_task(task);
    if (task.checks != nullptr) {
        arena::destroy(static_cast<TaskState*>(std::exchange(task.checks, nullptr)));
    }
}

void Checkers::on_booted() {
    set_boot_blocks_aside();
}

bool Checkers::find_deadlock(std::span<engine::Task* const> tasks) {
    return report_wait_cycle(tasks);
}

void Checkers::on_stall(engine::Stall stall, std::span<engine::Task* const> tasks) {
    report_stall(stall, tasks);
}

void Checkers::on_fault(const engine::Fault& fault, const engine::Task& task) {
    if (fault.cause == Cause::long_silence || fault.cause == Cause::too_many_tasks ||
        (fault.cause == Cause::bad_address && stub_at(fault.address) != nullptr)) {
        note_limit(fmt::format("{} {}.", task.name.data(), describe_fault(fault)));
        return;
    }
    report({.kind = fault.cause == Cause::watchdog ? Kind::livelock : Kind::crash,
            .summary = fmt::format("{} {}.", task.name.data(), describe_fault(fault)),
            .origin = fault.origin,
            .callers = fault.callers,
            .evidence = {{"It happens here", fault.origin}},
            .advice = advice_on(fault)});
}

void Checkers::on_step(engine::Task& task) {
    if (weak_memory != nullptr) {
        weak_memory->on_step(task);
    }
    if (detects_races_) {
        order_step(task);
    }
}

void Checkers::on_handover(const engine::Task* from, engine::Task& to) {
    if (weak_memory != nullptr) {
        weak_memory->on_handover(from, to);
    }
    if (detects_races_) {
        order_handover(from, to);
    }
}

}  // namespace verbsim::check
