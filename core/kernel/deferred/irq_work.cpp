// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/abi/interrupt.h"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/deferred/handlers.hpp"
#include "core/kernel/preempt.hpp"

namespace verbsim::kernel {
namespace {

using engine::Action;

void run_irq_work(void* object) {
    auto* work = static_cast<irq_work*>(object);
    const Call call = call_into("irq_work_single", work->func);
    const CallbackFrame frame;
    work->func(work);
    frame.check_return("returns from an irq_work function", call);
}

constexpr HandlerKind irq_work_kind{.task_name = "irq_work",
                                    .dispatcher = "irq_work_single",
                                    .description = "a pending irq_work",
                                    .context = engine::Context::hardirq,
                                    .run = run_irq_work,
                                    .reentrant = true,
                                    .touched_afterwards = true};

bool step(Action action, const irq_work* work, Call call) {
    engine::switch_point(action, work, call);
    return check::use(work, call);
}

bool raise(irq_work* work, int cpu, Call call) {
    const Guard guard(handlers().guard);
    return handlers().raise(irq_work_kind, work, reinterpret_cast<const void*>(work->func), cpu, call);
}

}  // namespace

extern "C" {

void init_irq_work(irq_work* work, void (*func)(irq_work*)) {
    const Call call = caller();
    check::use(work, call);
    handlers().expect_idle(work, call);
    work->func = func;
}

bool irq_work_queue(irq_work* work) {
    const Call call = caller();
    return step(Action::write, work, call) && raise(work, engine::this_cpu, call);
}

bool irq_work_queue_on(irq_work* work, int cpu) {
    const Call call = caller();
    return step(Action::write, work, call) && raise(work, checked_cpu(cpu, call), call);
}

bool irq_work_is_pending(irq_work* work) {
    step(Action::read, work, caller());
    const Guard guard(handlers().guard);
    return handlers().pending(work);
}

bool irq_work_is_busy(irq_work* work) {
    step(Action::read, work, caller());
    const Guard guard(handlers().guard);
    return handlers().pending(work) || handlers().running(work);
}

void irq_work_sync(irq_work* work) {
    const Call call = caller();
    check::might_sleep(call);
    step(Action::write, work, call);
    Guard guard(handlers().guard);
    handlers().wait_while_busy(guard, work,
                               {.call = call, .object = work, .what = "an irq_work to run and return", .spins = true});
}

}  // extern "C"

VERBSIM_EXPORT(init_irq_work);
VERBSIM_EXPORT(irq_work_queue);
VERBSIM_EXPORT(irq_work_queue_on);
VERBSIM_EXPORT(irq_work_is_pending);
VERBSIM_EXPORT(irq_work_is_busy);
VERBSIM_EXPORT(irq_work_sync);

}  // namespace verbsim::kernel
