// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Completions. Each call is one step, so a waiter may free the completion as soon as it returns.
#include "core/kernel/sched/completion.hpp"

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/sched/initialised.hpp"
#include "core/kernel/sched/thread.hpp"

namespace verbsim::kernel {
namespace {

/// The count after `complete_all`, which waiters do not use up.
constexpr unsigned done_for_all = ~0U;

void enter(completion& completion, engine::Action action, Call call) {
    engine::switch_point(action, &completion, call);
    check::use(&completion, call);
}

/// For the calls that take the completion's lock in Linux.
void enter_initialised(completion& completion, engine::Action action, Call call) {
    enter(completion, action, call);
    expect_initialised(completion, "a completion", call);
}

void count_and_wake(completion& completion) {
    const Guard guard(completion.wait.guard);
    if (completion.done != done_for_all) {
        ++completion.done;
    }
    WaiterQueue(completion.wait).wake_first();
}

void consume(completion& completion) {
    if (completion.done != done_for_all) {
        --completion.done;
    }
}

/// The ticks that are left, and at least 1; 0 if time ran out; or -ERESTARTSYS.
long await_entered(completion& completion, unsigned state, long ticks, Call call, const char* what) {
    Guard guard(completion.wait.guard);
    if (completion.done == 0) {
        const engine::Wait wait{.call = call, .object = &completion, .what = what, .idle = is_idle(state)};
        const engine::Nanoseconds deadline = deadline_after(ticks);
        const auto done = [&] { return completion.done != 0; };
        const Woken woken = wait_until(completion.wait, guard, wait, done, sleep_of(state), deadline);
        check::use(&completion, call);
        if (woken != Woken::normally) {
            return woken == Woken::by_signal ? -ERESTARTSYS : 0;
        }
        ticks = deadline == engine::never ? ticks : ticks_until(deadline);
    }
    consume(completion);
    engine::get().note_progress();
    return ticks > 0 ? ticks : 1;
}

long await(completion& completion, unsigned state, long ticks, Call call) {
    check::might_sleep(call);
    enter_initialised(completion, engine::Action::lock, call);
    return await_entered(completion, state, ticks, call, "a completion");
}

int await_status(completion& completion, unsigned state, Call call) {
    return await(completion, state, no_timeout, call) < 0 ? -ERESTARTSYS : 0;
}

}  // namespace

void complete_one(completion& completion, Call call) {
    enter(completion, engine::Action::write, call);
    count_and_wake(completion);
}

void wait_for_one(completion& completion, const char* what, Call call) {
    check::might_sleep(call);
    enter(completion, engine::Action::lock, call);
    await_entered(completion, TASK_UNINTERRUPTIBLE, no_timeout, call, what);
}

extern "C" void init_completion(completion* completion) {
    enter(*completion, engine::Action::write, caller());
    *completion = {.self = completion};
}
VERBSIM_EXPORT(init_completion);

extern "C" void reinit_completion(completion* completion) {
    enter(*completion, engine::Action::write, caller());
    const Guard guard(completion->wait.guard);
    completion->done = 0;
}
VERBSIM_EXPORT(reinit_completion);

extern "C" void complete(completion* completion) {
    enter_initialised(*completion, engine::Action::write, caller());
    count_and_wake(*completion);
}
VERBSIM_EXPORT(complete);

extern "C" void complete_all(completion* completion) {
    enter_initialised(*completion, engine::Action::write, caller());
    const Guard guard(completion->wait.guard);
    completion->done = done_for_all;
    WaiterQueue(completion->wait).wake_all();
}
VERBSIM_EXPORT(complete_all);

extern "C" bool completion_done(completion* completion) {
    enter(*completion, engine::Action::read, caller());
    const Guard guard(completion->wait.guard);
    return completion->done != 0;
}
VERBSIM_EXPORT(completion_done);

extern "C" bool try_wait_for_completion(completion* completion) {
    enter(*completion, engine::Action::lock, caller());
    const Guard guard(completion->wait.guard);
    if (completion->done == 0) {
        return false;
    }
    consume(*completion);
    engine::get().note_progress();
    return true;
}
VERBSIM_EXPORT(try_wait_for_completion);

extern "C" void wait_for_completion(completion* completion) {
    await(*completion, TASK_UNINTERRUPTIBLE, no_timeout, caller());
}
VERBSIM_EXPORT(wait_for_completion);

extern "C" int wait_for_completion_interruptible(completion* completion) {
    return await_status(*completion, TASK_INTERRUPTIBLE, caller());
}
VERBSIM_EXPORT(wait_for_completion_interruptible);

extern "C" int wait_for_completion_killable(completion* completion) {
    return await_status(*completion, TASK_KILLABLE, caller());
}
VERBSIM_EXPORT(wait_for_completion_killable);

extern "C" int wait_for_completion_state(completion* completion, unsigned state) {
    return await_status(*completion, state, caller());
}
VERBSIM_EXPORT(wait_for_completion_state);

extern "C" unsigned long wait_for_completion_timeout(completion* completion, unsigned long timeout) {
    return static_cast<unsigned long>(await(*completion, TASK_UNINTERRUPTIBLE, static_cast<long>(timeout), caller()));
}
VERBSIM_EXPORT(wait_for_completion_timeout);

extern "C" long wait_for_completion_interruptible_timeout(completion* completion, unsigned long timeout) {
    return await(*completion, TASK_INTERRUPTIBLE, static_cast<long>(timeout), caller());
}
VERBSIM_EXPORT(wait_for_completion_interruptible_timeout);

extern "C" long wait_for_completion_killable_timeout(completion* completion, unsigned long timeout) {
    return await(*completion, TASK_KILLABLE, static_cast<long>(timeout), caller());
}
VERBSIM_EXPORT(wait_for_completion_killable_timeout);

}  // namespace verbsim::kernel
