// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/deferred/callback.hpp"

#include "core/check/lockdep.hpp"
#include "core/check/report.hpp"
#include "core/engine/lockup.hpp"
#include "core/kernel/preempt.hpp"

namespace verbsim::kernel {

CallbackFrame::CallbackFrame()
    : locks_(check::held_count()),
      preempt_depth_(engine::current().preempt_depth),
      bh_depth_(engine::current().bh_depth),
      irqs_off_(engine::current().irqs_off) {}

void CallbackFrame::check_return(const char* occasion, Call call) const {
    engine::touch_watchdog();
    const bool kept_locks = check::held_count() > locks_;
    check::expect_no_locks(occasion, call, locks_);

    const engine::Task& task = engine::current();
    const bool kept_irqs_off = task.irqs_off && !irqs_off_;
    if (!kept_locks && (task.preempt_depth > preempt_depth_ || task.bh_depth > bh_depth_ || kept_irqs_off)) {
        const char* masked = kept_irqs_off ? "interrupts" : task.bh_depth > bh_depth_ ? "bottom halves" : "preemption";
        check::report(Kind::warning, std::string("The task ") + occasion + " with " + masked + " still disabled.",
                      call);
    }
    if (kept_irqs_off) {
        restore_interrupts(irqs_enabled_flag, call);
    }
    while (task.bh_depth > bh_depth_) {
        enable_bottom_halves(call);
    }
    while (task.preempt_depth > preempt_depth_) {
        enable_preemption(call);
    }
}

}  // namespace verbsim::kernel
