// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/check/lockdep.hpp"
#include "core/engine/atomic.hpp"
#include "core/kernel/preempt.hpp"

/// The bodies of preempt.hpp's commonest functions, for locks and RCU readers to inline.
namespace verbsim::kernel::inlined {

[[gnu::cold]] void warn_of_masks(const char* problem, Call call);

[[gnu::always_inline]] inline engine::Task& about_to_mask() {
    engine::Task& task = engine::current();
    if (task.tracked && !task.atomic()) {
        engine::enter_atomic(task);
    }
    return task;
}

[[gnu::always_inline]] inline void after_unmasking(engine::Task& task) {
    if (task.tracked && !task.atomic()) {
        engine::leave_atomic(task);
    }
}

[[gnu::always_inline]] inline void enable_preemption(Call call) {
    engine::Task& task = engine::current();
    if (task.preempt_depth == 0) {
        warn_of_masks("although preemption is not off", call);
        return;
    }
    --task.preempt_depth;
    after_unmasking(task);
}

[[gnu::always_inline]] inline void restore_interrupts(unsigned long flags, Call call) {
    engine::Task& task = engine::current();
    if ((flags & irqs_enabled_flag) == 0 || !task.irqs_off) {
        return;
    }
    if (task.context == engine::Context::hardirq) {
        warn_of_masks("inside an interrupt handler, which turns interrupts on there", call);
        return;
    }
    task.irqs_off = false;
    if (task.locks_held != 0) {
        check::interrupts_enabled(call);
    }
    after_unmasking(task);
}

}  // namespace verbsim::kernel::inlined
