// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/preempt.hpp"

#include <fmt/core.h>

#include "core/abi/preempt.h"
#include "core/base/export.hpp"
#include "core/check/report.hpp"
#include "core/kernel/masks.hpp"

namespace verbsim::kernel {
namespace {

using engine::Task;
using inlined::about_to_mask;
using inlined::after_unmasking;
using inlined::warn_of_masks;

/// Code that unmasks by hand has had no switch point while masked, at which a grace period or a handler could meet it.
void last_masked_step(Call call) {
    engine::switch_point(engine::Action::pause, nullptr, call);
}

/// Another task may take the CPU that this one would otherwise get, so the user's question is a switch point.
int ask_for_cpu(Call call) {
    if (machine().owner_of(call.site) == Owner::user && engine::get().fixed_cpu() < 0) {
        engine::switch_point(engine::Action::pause, nullptr, call);
    }
    return engine::get().cpu();
}

void expect_no_migration(Call call) {
    if (const Task& task = engine::current(); !task.atomic() && task.affinity == engine::any_cpu) {
        warn_of_masks("in preemptible code, where it can move to another CPU at any moment", call);
    }
}

}  // namespace

void inlined::warn_of_masks(const char* problem, Call call) {
    check::report(Kind::warning,
                  fmt::format("{} calls {}() {}.", engine::current().name.data(), call.function, problem), call);
}

bool is_cpu(long number) {
    return number >= 0 && number < machine().cpu_count;
}

int checked_cpu(long number, Call call) {
    if (is_cpu(number)) {
        return static_cast<int>(number);
    }
    check::report(Kind::warning,
                  fmt::format("{}() is given the CPU {}, and there is no such CPU.", call.function, number), call);
    return engine::any_cpu;
}

void disable_preemption() {
    ++about_to_mask().preempt_depth;
}

void enable_preemption(Call call) {
    inlined::enable_preemption(call);
}

void disable_bottom_halves(Call call) {
    if (engine::current().context == engine::Context::hardirq) {
        warn_of_masks("inside an interrupt handler, where bottom halves must not be touched", call);
    }
    ++about_to_mask().bh_depth;
}

void enable_bottom_halves(Call call) {
    Task& task = engine::current();
    if (task.bh_depth == 0) {
        warn_of_masks("although bottom halves are not off", call);
        return;
    }
    if (task.irqs_off && task.context != engine::Context::hardirq) {
        warn_of_masks("with interrupts off, where softirqs must not be let in", call);
    }
    if (--task.bh_depth == 0) {
        check::interrupts_enabled(call);
        after_unmasking(task);
    }
}

unsigned long disable_interrupts() {
    return std::exchange(about_to_mask().irqs_off, true) ? 0 : irqs_enabled_flag;
}

void restore_interrupts(unsigned long flags, Call call) {
    inlined::restore_interrupts(flags, call);
}

extern "C" {

void preempt_disable() {
    // A bound task now shuts out the others on its CPU, and one of them may come first.
    if (const Task& task = engine::current(); task.affinity >= 0 && !task.atomic()) {
        engine::switch_point(engine::Action::pause, nullptr, caller());
    }
    disable_preemption();
}

void preempt_enable() {
    const Call call = caller();
    last_masked_step(call);
    enable_preemption(call);
}

void local_bh_disable() {
    const Call call = caller();
    engine::switch_point(engine::Action::pause, nullptr, call);
    disable_bottom_halves(call);
}

void local_bh_enable() {
    const Call call = caller();
    last_masked_step(call);
    enable_bottom_halves(call);
}

void local_irq_disable() {
    engine::switch_point(engine::Action::pause, nullptr, caller());
    disable_interrupts();
}

void local_irq_enable() {
    const Call call = caller();
    last_masked_step(call);
    restore_interrupts(irqs_enabled_flag, call);
}

unsigned long _local_irq_save() {
    engine::switch_point(engine::Action::pause, nullptr, caller("local_irq_save"));
    return disable_interrupts();
}

void local_irq_restore(unsigned long flags) {
    const Call call = caller();
    last_masked_step(call);
    restore_interrupts(flags, call);
}

unsigned long _local_save_flags() {
    return engine::current().irqs_off ? 0 : irqs_enabled_flag;
}

int preempt_count() {
    constexpr int serving_softirq = 1 << 8;
    constexpr int softirqs_disabled = 2 << 8;
    constexpr int in_hardirq = 1 << 16;
    const Task& task = engine::current();
    return task.preempt_depth + task.bh_depth * softirqs_disabled +
           (task.context == engine::Context::softirq ? serving_softirq : 0) +
           (task.context == engine::Context::hardirq ? in_hardirq : 0);
}

int smp_processor_id() {
    const Call call = caller();
    expect_no_migration(call);
    return ask_for_cpu(call);
}

int raw_smp_processor_id() {
    return ask_for_cpu(caller());
}

void __this_cpu_preempt_check(const char* function) {
    expect_no_migration(caller(function));
}

void migrate_disable() {
    Task& task = engine::current();
    if (task.migration_depth++ == 0 && task.affinity == engine::any_cpu) {
        engine::get().bind(task, ask_for_cpu(caller()));
        task.bound_for_now = true;
    }
}

void migrate_enable() {
    Task& task = engine::current();
    if (task.migration_depth == 0) {
        warn_of_masks("although migration is not off", caller());
    } else if (--task.migration_depth == 0 && std::exchange(task.bound_for_now, false)) {
        engine::get().bind(task, engine::any_cpu);
    }
}

}  // extern "C"

VERBSIM_EXPORT(preempt_disable);
VERBSIM_EXPORT(preempt_enable);
VERBSIM_EXPORT(local_bh_disable);
VERBSIM_EXPORT(local_bh_enable);
VERBSIM_EXPORT(local_irq_disable);
VERBSIM_EXPORT(local_irq_enable);
VERBSIM_EXPORT(_local_irq_save);
VERBSIM_EXPORT(local_irq_restore);
VERBSIM_EXPORT(_local_save_flags);
VERBSIM_EXPORT(preempt_count);
VERBSIM_EXPORT(smp_processor_id);
VERBSIM_EXPORT(raw_smp_processor_id);
VERBSIM_EXPORT(__this_cpu_preempt_check);
VERBSIM_EXPORT(migrate_disable);
VERBSIM_EXPORT(migrate_enable);

}  // namespace verbsim::kernel
