// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/abi/interrupt.h"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/deferred/handlers.hpp"

namespace verbsim::kernel {
namespace {

void run(void* object) {
    auto* tasklet = static_cast<tasklet_struct*>(object);
    const Call call = call_into("tasklet_action", tasklet->callback);
    const CallbackFrame frame;
    if (tasklet->use_callback) {
        tasklet->callback(tasklet);
    } else {
        tasklet->func(tasklet->data);
    }
    frame.check_return("returns from a tasklet", call);
}

bool is_disabled(const void* object) {
    return static_cast<const tasklet_struct*>(object)->count.counter != 0;
}

constexpr HandlerKind tasklet_kind{.task_name = "tasklet",
                                   .dispatcher = "tasklet_action",
                                   .description = "a scheduled tasklet",
                                   .context = engine::Context::softirq,
                                   .run = run,
                                   .disabled = is_disabled,
                                   .touched_afterwards = true};

bool step(const tasklet_struct* tasklet, Call call) {
    engine::switch_point(engine::Action::write, tasklet, call);
    return check::use(tasklet, call);
}

void reset(tasklet_struct* tasklet, Call call) {
    check::use(tasklet, call);
    handlers().expect_idle(tasklet, call);
    *tasklet = {};
}

void schedule(tasklet_struct* tasklet, Call call) {
    if (step(tasklet, call)) {
        const Guard guard(handlers().guard);
        handlers().raise(tasklet_kind, tasklet, reinterpret_cast<const void*>(tasklet->callback), engine::this_cpu,
                         call);
    }
}

void add_disables(tasklet_struct* tasklet, int change, Call call) {
    step(tasklet, call);
    const Guard guard(handlers().guard);
    tasklet->count.counter += change;
    if (!is_disabled(tasklet)) {
        handlers().resume(tasklet);
    }
}

void wait_while_running(const tasklet_struct* tasklet, bool spins, Call call) {
    if (!spins) {
        check::might_sleep(call);
    }
    Guard guard(handlers().guard);
    handlers().wait_while_running(guard, tasklet,
                                  {.call = call, .object = tasklet, .what = "a tasklet to return", .spins = spins});
}

}  // namespace

extern "C" {

void tasklet_setup(tasklet_struct* tasklet, void (*callback)(tasklet_struct*)) {
    reset(tasklet, caller());
    tasklet->use_callback = true;
    tasklet->callback = callback;
}

void tasklet_init(tasklet_struct* tasklet, void (*func)(unsigned long), unsigned long data) {
    reset(tasklet, caller());
    tasklet->func = func;
    tasklet->data = data;
}

void tasklet_schedule(tasklet_struct* tasklet) {
    schedule(tasklet, caller());
}

void tasklet_hi_schedule(tasklet_struct* tasklet) {
    schedule(tasklet, caller());
}

void tasklet_disable(tasklet_struct* tasklet) {
    const Call call = caller();
    add_disables(tasklet, 1, call);
    wait_while_running(tasklet, false, call);
}

void tasklet_disable_nosync(tasklet_struct* tasklet) {
    add_disables(tasklet, 1, caller());
}

void tasklet_disable_in_atomic(tasklet_struct* tasklet) {
    const Call call = caller();
    add_disables(tasklet, 1, call);
    wait_while_running(tasklet, true, call);
}

void tasklet_enable(tasklet_struct* tasklet) {
    add_disables(tasklet, -1, caller());
}

void tasklet_unlock_wait(tasklet_struct* tasklet) {
    const Call call = caller();
    step(tasklet, call);
    wait_while_running(tasklet, false, call);
}

void tasklet_kill(tasklet_struct* tasklet) {
    const Call call = caller();
    check::might_sleep(call);
    step(tasklet, call);
    handlers().kill(tasklet, {.call = call, .object = tasklet, .what = "a tasklet to run and return"});
}

}  // extern "C"

VERBSIM_EXPORT(tasklet_setup);
VERBSIM_EXPORT(tasklet_init);
VERBSIM_EXPORT(tasklet_schedule);
VERBSIM_EXPORT(tasklet_hi_schedule);
VERBSIM_EXPORT(tasklet_disable);
VERBSIM_EXPORT(tasklet_disable_nosync);
VERBSIM_EXPORT(tasklet_disable_in_atomic);
VERBSIM_EXPORT(tasklet_enable);
VERBSIM_EXPORT(tasklet_unlock_wait);
VERBSIM_EXPORT(tasklet_kill);

}  // namespace verbsim::kernel
