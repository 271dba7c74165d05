// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The calls that act on one work item.
#include <cstddef>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/deferred/rcu.hpp"
#include "core/kernel/deferred/timer.hpp"
#include "core/kernel/deferred/work_pool.hpp"
#include "core/kernel/deferred/workqueue.hpp"

namespace verbsim::kernel {
namespace {

using engine::Action;
using work::Item;
using work::pool;

bool step(Action action, const work_struct* work, Call call) {
    work::step(action, call);
    return check::use(work, call);
}

/// The work at the start of a `delayed_work` or `rcu_work`, from a member at `offset`.
const work_struct* work_before(const void* member, std::size_t offset) {
    return reinterpret_cast<const work_struct*>(static_cast<const std::byte*>(member) - offset);
}

bool is_initialised(const work_struct* work) {
    return work->func != nullptr && check::is_initialised(work->lockdep_map);
}

/// Null if the work is pending already, or disabled.
Item* claim(int cpu, workqueue_struct* queue, work_struct* work, Call call) {
    if (!is_initialised(work)) {
        check::report_fatal(Kind::crash, "This queues a work item that has not been initialised.", call);
    }
    if (pool().pending(work) != nullptr || work->disable_depth != 0) {
        return nullptr;
    }
    if (queue == nullptr) {
        check::report_fatal(Kind::crash, "Work is queued on a null workqueue.", call);
    }
    return &pool().claim(work, queue, cpu, call);
}

bool queue_now(int cpu, workqueue_struct* queue, work_struct* work, Call call) {
    if (!step(Action::write, work, call)) {
        return false;
    }
    const Guard guard(handlers().guard);
    Item* item = claim(cpu, queue, work, call);
    if (item != nullptr) {
        pool().enqueue(*item, call);
    }
    return item != nullptr;
}

bool start_delay(int cpu, workqueue_struct* queue, delayed_work* delayed, unsigned long delay, Call call) {
    Item* item = claim(cpu, queue, &delayed->work, call);
    if (item == nullptr) {
        return false;
    }
    if (delayed->timer.function != delayed_work_timer_fn) {
        check::report(Kind::warning, "This delayed work was not set up by INIT_DELAYED_WORK().", call);
    }
    if (delay == 0) {
        pool().enqueue(*item, call);
        return true;
    }
    item->state = Item::State::awaits_timer;
    delayed->wq = queue;
    delayed->cpu = cpu;
    arm_work_timer(delayed->timer, reinterpret_cast<const void*>(item->function), delay, call);
    return true;
}

bool queue_later(int cpu, workqueue_struct* queue, delayed_work* delayed, unsigned long delay, Call call) {
    if (!step(Action::write, &delayed->work, call)) {
        return false;
    }
    const Guard guard(handlers().guard);
    return start_delay(cpu, queue, delayed, delay, call);
}

bool cancel_pending(const work_struct* work) {
    Item* item = pool().pending(work);
    if (item != nullptr) {
        pool().cancel(*item);
    }
    return item != nullptr;
}

bool requeue_later(int cpu, workqueue_struct* queue, delayed_work* delayed, unsigned long delay, Call call) {
    if (!step(Action::write, &delayed->work, call)) {
        return false;
    }
    const Guard guard(handlers().guard);
    const bool was_pending = cancel_pending(&delayed->work);
    start_delay(cpu, queue, delayed, delay, call);
    return was_pending;
}

void after_grace_period(rcu_head* head) {
    work::step(Action::write, caller("rcu_work_rcufn"));
    const Guard guard(handlers().guard);
    Item* item = pool().pending(work_before(head, offsetof(rcu_work, rcu)));
    if (item != nullptr && item->state == Item::State::awaits_rcu) {
        pool().enqueue(*item, item->queued_at.call);
    }
}

/// Work that waits for its timer or for a grace period is on no queue yet, and is not waited for.
bool flush(work_struct* work, Guard& guard, bool from_cancel, Call call) {
    if (!is_initialised(work)) {
        check::report(Kind::warning, "This waits for a work item that has not been initialised.", call);
        return false;
    }
    const Item* item = pool().pending(work);
    if (item == nullptr || item->lane == nullptr) {
        item = pool().running(work);
    }
    if (item == nullptr) {
        return false;
    }
    workqueue_struct& queue = *item->queue;
    if (!from_cancel) {
        work::check_flush_dependency(queue, call);
    }
    work::touch(work->lockdep_map, queue, call);
    // On a queue that may be down to one worker, waiting for one item is waiting for all that are ahead of it.
    if (!from_cancel && (queue.max_active == 1 || (queue.flags & WQ_MEM_RECLAIM) != 0)) {
        work::touch(queue.map, queue, call);
    }
    pool().wait_for_item(guard, *item, call);
    return true;
}

bool flush(work_struct* work, bool cut_delay_short, Call call) {
    check::might_sleep(call);
    step(Action::write, work, call);
    Guard guard(handlers().guard);
    Item* item = pool().pending(work);
    if (cut_delay_short && item != nullptr && item->state == Item::State::awaits_timer) {
        handlers().cancel(&reinterpret_cast<delayed_work*>(work)->timer);
        pool().enqueue(*item, call);
    }
    return flush(work, guard, false, call);
}

enum class Afterwards : std::uint8_t { enabled, disabled };

bool cancel(work_struct* work, Afterwards afterwards, Call call) {
    step(Action::write, work, call);
    const Guard guard(handlers().guard);
    if (afterwards == Afterwards::disabled) {
        ++work->disable_depth;
    }
    return cancel_pending(work);
}

bool cancel_and_wait(work_struct* work, Afterwards afterwards, Call call) {
    step(Action::write, work, call);
    Guard guard(handlers().guard);
    if (!work->in_bottom_half) {
        check::might_sleep(call);
    } else if (engine::current().context == engine::Context::hardirq) {
        check::report(Kind::warning, "A hard interrupt handler waits for work on a WQ_BH queue.", call);
    }
    const bool was_pending = cancel_pending(work);
    // Disabled meanwhile, it cannot queue itself again.
    ++work->disable_depth;
    const bool waited = flush(work, guard, true, call);
    if (afterwards == Afterwards::enabled && (!waited || check::use(work, call)) && work->disable_depth != 0) {
        --work->disable_depth;
    }
    return was_pending;
}

bool enable(work_struct* work, Call call) {
    step(Action::write, work, call);
    const Guard guard(handlers().guard);
    if (work->disable_depth == 0) {
        check::report(Kind::warning, "This enables a work item that is not disabled.", call);
        cancel_pending(work);
        return true;
    }
    return --work->disable_depth == 0;
}

unsigned business(const work_struct* work, Call call) {
    step(Action::read, work, call);
    const Guard guard(handlers().guard);
    return (pool().pending(work) != nullptr ? WORK_BUSY_PENDING : 0) |
           (pool().running(work) != nullptr ? WORK_BUSY_RUNNING : 0);
}

}  // namespace

extern "C" {

void __init_work_key(work_struct* work, work_func_t func, const char* name, lock_class_key* key) {
    const Call call = caller("INIT_WORK");
    check::use(work, call);
    const Guard guard(handlers().guard);
    if (cancel_pending(work)) {
        check::report(Kind::warning, "This initialises a pending work item, which corrupts its queue.", call);
    }
    *work = {.first_ticket = pool().next_ticket(), .func = func};
    check::init_lock(work->lockdep_map, name, key);
}

void delayed_work_timer_fn(timer_list* timer) {
    const Guard guard(handlers().guard);
    Item* item = pool().pending(work_before(timer, offsetof(delayed_work, timer)));
    if (item != nullptr && item->state == Item::State::awaits_timer && !handlers().pending(timer)) {
        pool().enqueue(*item, item->queued_at.call);
    }
}

bool queue_work(workqueue_struct* queue, work_struct* work) {
    return queue_now(WORK_CPU_UNBOUND, queue, work, caller());
}

bool queue_work_on(int cpu, workqueue_struct* queue, work_struct* work) {
    return queue_now(cpu, queue, work, caller());
}

bool schedule_work(work_struct* work) {
    return queue_now(WORK_CPU_UNBOUND, system_queue(SystemQueue::normal), work, caller());
}

bool schedule_work_on(int cpu, work_struct* work) {
    return queue_now(cpu, system_queue(SystemQueue::normal), work, caller());
}

bool queue_delayed_work(workqueue_struct* queue, delayed_work* delayed, unsigned long delay) {
    return queue_later(WORK_CPU_UNBOUND, queue, delayed, delay, caller());
}

bool queue_delayed_work_on(int cpu, workqueue_struct* queue, delayed_work* delayed, unsigned long delay) {
    return queue_later(cpu, queue, delayed, delay, caller());
}

bool schedule_delayed_work(delayed_work* delayed, unsigned long delay) {
    return queue_later(WORK_CPU_UNBOUND, system_queue(SystemQueue::normal), delayed, delay, caller());
}

bool schedule_delayed_work_on(int cpu, delayed_work* delayed, unsigned long delay) {
    return queue_later(cpu, system_queue(SystemQueue::normal), delayed, delay, caller());
}

bool mod_delayed_work(workqueue_struct* queue, delayed_work* delayed, unsigned long delay) {
    return requeue_later(WORK_CPU_UNBOUND, queue, delayed, delay, caller());
}

bool mod_delayed_work_on(int cpu, workqueue_struct* queue, delayed_work* delayed, unsigned long delay) {
    return requeue_later(cpu, queue, delayed, delay, caller());
}

bool queue_rcu_work(workqueue_struct* queue, rcu_work* deferred) {
    const Call call = caller();
    if (!step(Action::write, &deferred->work, call)) {
        return false;
    }
    {
        const Guard guard(handlers().guard);
        Item* item = claim(WORK_CPU_UNBOUND, queue, &deferred->work, call);
        if (item == nullptr) {
            return false;
        }
        item->state = Item::State::awaits_rcu;
        deferred->wq = queue;
    }
    call_after_grace_period(&deferred->rcu, after_grace_period, call);
    return true;
}

bool flush_work(work_struct* work) {
    return flush(work, false, caller());
}

bool flush_delayed_work(delayed_work* delayed) {
    return flush(&delayed->work, true, caller());
}

bool flush_rcu_work(rcu_work* deferred) {
    const Call call = caller();
    const bool pending = (business(&deferred->work, call) & WORK_BUSY_PENDING) != 0;
    if (pending) {
        wait_for_rcu_callbacks(call);
    }
    return flush(&deferred->work, false, call) || pending;
}

bool cancel_work(work_struct* work) {
    return cancel(work, Afterwards::enabled, caller());
}

bool cancel_work_sync(work_struct* work) {
    return cancel_and_wait(work, Afterwards::enabled, caller());
}

bool cancel_delayed_work(delayed_work* delayed) {
    const Call call = caller();
    const bool was_pending = cancel(&delayed->work, Afterwards::enabled, call);
    if (!is_initialised(&delayed->work) && !check::is_gone(delayed)) {
        check::report(Kind::warning, "This cancels a delayed work item that has not been initialised.", call);
    }
    return was_pending;
}

bool cancel_delayed_work_sync(delayed_work* delayed) {
    return cancel_and_wait(&delayed->work, Afterwards::enabled, caller());
}

bool disable_work(work_struct* work) {
    return cancel(work, Afterwards::disabled, caller());
}

bool disable_work_sync(work_struct* work) {
    return cancel_and_wait(work, Afterwards::disabled, caller());
}

bool disable_delayed_work(delayed_work* delayed) {
    return cancel(&delayed->work, Afterwards::disabled, caller());
}

bool disable_delayed_work_sync(delayed_work* delayed) {
    return cancel_and_wait(&delayed->work, Afterwards::disabled, caller());
}

bool enable_work(work_struct* work) {
    return enable(work, caller());
}

bool enable_delayed_work(delayed_work* delayed) {
    return enable(&delayed->work, caller());
}

bool work_pending(const work_struct* work) {
    return (business(work, caller()) & WORK_BUSY_PENDING) != 0;
}

unsigned work_busy(const work_struct* work) {
    return business(work, caller());
}

work_struct* current_work() {
    const Guard guard(handlers().guard);
    const Item* item = engine::current().context == engine::Context::process ? pool().current() : nullptr;
    return item != nullptr ? item->work : nullptr;
}

}  // extern "C"

VERBSIM_EXPORT(__init_work_key);
VERBSIM_EXPORT(delayed_work_timer_fn);
VERBSIM_EXPORT(queue_work);
VERBSIM_EXPORT(queue_work_on);
VERBSIM_EXPORT(schedule_work);
VERBSIM_EXPORT(schedule_work_on);
VERBSIM_EXPORT(queue_delayed_work);
VERBSIM_EXPORT(queue_delayed_work_on);
VERBSIM_EXPORT(schedule_delayed_work);
VERBSIM_EXPORT(schedule_delayed_work_on);
VERBSIM_EXPORT(mod_delayed_work);
VERBSIM_EXPORT(mod_delayed_work_on);
VERBSIM_EXPORT(queue_rcu_work);
VERBSIM_EXPORT(flush_work);
VERBSIM_EXPORT(flush_delayed_work);
VERBSIM_EXPORT(flush_rcu_work);
VERBSIM_EXPORT(cancel_work);
VERBSIM_EXPORT(cancel_work_sync);
VERBSIM_EXPORT(cancel_delayed_work);
VERBSIM_EXPORT(cancel_delayed_work_sync);
VERBSIM_EXPORT(disable_work);
VERBSIM_EXPORT(disable_work_sync);
VERBSIM_EXPORT(disable_delayed_work);
VERBSIM_EXPORT(disable_delayed_work_sync);
VERBSIM_EXPORT(enable_work);
VERBSIM_EXPORT(enable_delayed_work);
VERBSIM_EXPORT(work_pending);
VERBSIM_EXPORT(work_busy);
VERBSIM_EXPORT(current_work);

}  // namespace verbsim::kernel
