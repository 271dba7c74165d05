// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Wait queues: a spinlock and a list of entries, each with a function that decides what a wake-up means to it.
#include "core/kernel/sched/wait_queue.hpp"

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/lock_guards.hpp"
#include "core/kernel/sched/thread.hpp"

namespace verbsim::kernel {
namespace {

// `next` is atomic because `finish` and `has_waiters` test for emptiness without the lock.

bool is_alone(list_head& link) {
    return std::atomic_ref(link.next).load(std::memory_order_acquire) == &link;
}

void set_next(list_head& link, list_head* next) {
    std::atomic_ref(link.next).store(next, std::memory_order_release);
}

wait_queue_entry& entry_of(list_head* link) {
    return *reinterpret_cast<wait_queue_entry*>(reinterpret_cast<char*>(link) - offsetof(wait_queue_entry, entry));
}

void insert_after(list_head& previous, wait_queue_entry& entry) {
    entry.entry.prev = &previous;
    set_next(entry.entry, previous.next);
    previous.next->prev = &entry.entry;
    set_next(previous, &entry.entry);
}

void unlink(wait_queue_entry& entry) {
    list_head& link = entry.entry;
    link.next->prev = link.prev;
    set_next(*link.prev, link.next);
    link.prev = &link;
    set_next(link, &link);
}

void insert_first(wait_queue_head& queue, wait_queue_entry& entry) {
    list_head* previous = &queue.head;
    while (previous->next != &queue.head && (entry_of(previous->next).flags & WQ_FLAG_PRIORITY) != 0) {
        previous = previous->next;
    }
    insert_after(*previous, entry);
}

/// Exclusive waiters go last, so that a wake-up that stops at one has passed all the others.
void enqueue(wait_queue_head& queue, wait_queue_entry& entry) {
    if ((entry.flags & (WQ_FLAG_EXCLUSIVE | WQ_FLAG_PRIORITY)) == WQ_FLAG_EXCLUSIVE) {
        insert_after(*queue.head.prev, entry);
    } else {
        insert_first(queue, entry);
    }
}

void add(wait_queue_head& queue, wait_queue_entry& entry, unsigned flags, Call call) {
    entry.flags = (entry.flags & ~WQ_FLAG_EXCLUSIVE) | flags;
    const CallerGuard lock(queue.lock, call, Mask::interrupts);
    check::use(&entry, call);
    enqueue(queue, entry);
    if (Thread* self = current_thread_if_any(); self != nullptr && entry.private_data == self) {
        self->queue = &queue;
    }
}

long prepare_unless_signalled(wait_queue_head& queue, wait_queue_entry& entry, unsigned state, Call call) {
    Thread& self = current_thread();
    const CallerGuard lock(queue.lock, call, Mask::interrupts);
    engine::switch_point(engine::Action::pause, &self, call);
    const Guard guard(self.watchers.guard);
    if (self.signal_ends(state)) {
        unlink(entry);
        return -ERESTARTSYS;
    }
    if (is_alone(entry.entry)) {
        enqueue(queue, entry);
    }
    self.__state = state;
    check::note_sleep_state(&self.__state, call);
    self.queue = &queue;
    return 0;
}

int wake_task(wait_queue_entry& entry, unsigned states, Call call) {
    return try_to_wake_up(*static_cast<Thread*>(entry.private_data), states, call) ? 1 : 0;
}

int wake_task_and_remove(wait_queue_entry& entry, unsigned states, Call call) {
    const int woken = wake_task(entry, states, call);
    if (woken != 0) {
        unlink(entry);
    }
    return woken;
}

int wake_task_and_mark(wait_queue_entry& entry, unsigned states, Call call) {
    Thread& thread = *static_cast<Thread*>(entry.private_data);
    visit(thread, engine::Action::write, call);
    const Guard guard(thread.watchers.guard);
    std::atomic_ref(entry.flags).fetch_or(WQ_FLAG_WOKEN);
    return wake_locked(thread, states) ? 1 : 0;
}

/// The kernel's own wake functions run as part of `call`, so that reports show the module's line for them.
int run_wake_function(wait_queue_entry& entry, unsigned states, void* key, Call call) {
    if (entry.func == autoremove_wake_function) {
        return wake_task_and_remove(entry, states, call);
    }
    if (entry.func == default_wake_function) {
        return wake_task(entry, states, call);
    }
    if (entry.func == woken_wake_function) {
        return wake_task_and_mark(entry, states, call);
    }
    return entry.func(&entry, states, 0, key);
}

int wake_entries(wait_queue_head& queue, unsigned states, int exclusive, void* key, Call call) {
    if (queue.head.next == nullptr) {
        check::report_fatal(Kind::crash, "The wait queue has not been initialised.", call);
    }
    int woken = 0;
    for (list_head* link = queue.head.next; link != &queue.head;) {
        wait_queue_entry& entry = entry_of(link);
        check::use(&entry, call);
        link = link->next;
        const bool counts = (std::atomic_ref(entry.flags).load() & WQ_FLAG_EXCLUSIVE) != 0;
        const int result = run_wake_function(entry, states, key, call);
        if (result < 0 || (result > 0 && counts && ++woken == exclusive)) {
            break;
        }
    }
    return woken;
}

void wake_with_lock_held(wait_queue_head& queue, unsigned states, int exclusive, void* key, Call call) {
    if (!check::holds(queue.lock.dep_map)) {
        check::report(Kind::assert_held, "wake_up_locked() is called without the wait queue's lock.", call);
    }
    wake_entries(queue, states, exclusive, key, call);
}

}  // namespace

void init_queue(wait_queue_head& queue, const char* name, const lock_class_key* key, Call call) {
    init_lock(&queue.lock, name, key, LD_WAIT_CONFIG, call);
    queue.head = {&queue.head, &queue.head};
}

void init_entry(wait_queue_entry& entry, unsigned flags, wait_queue_func_t function) {
    entry = {flags, &current_thread(), function, {&entry.entry, &entry.entry}};
}

bool has_waiters(wait_queue_head& queue, Call call) {
    engine::switch_point(engine::Action::read, &queue, call);
    check::use(&queue, sizeof(queue), check::Access::read, call);
    return !is_alone(queue.head);
}

bool prepare(wait_queue_head& queue, wait_queue_entry& entry, unsigned state, Call call) {
    current_thread().queue = &queue;
    const CallerGuard lock(queue.lock, call, Mask::interrupts);
    const bool first = is_alone(queue.head);
    if (is_alone(entry.entry)) {
        enqueue(queue, entry);
    }
    set_state(state, call);
    return first;
}

void finish(wait_queue_head& queue, wait_queue_entry& entry, Call call) {
    set_state(TASK_RUNNING, call);
    current_thread().queue = nullptr;
    if (!is_alone(entry.entry)) {
        const CallerGuard lock(queue.lock, call, Mask::interrupts);
        unlink(entry);
    }
}

int wake_queue(wait_queue_head& queue, unsigned states, int exclusive, void* key, Call call) {
    const CallerGuard lock(queue.lock, call, Mask::interrupts);
    return wake_entries(queue, states, exclusive, key, call);
}

extern "C" void __init_waitqueue_head(wait_queue_head* queue, const char* name, const lock_class_key* key) {
    init_queue(*queue, name, key, caller("init_waitqueue_head"));
}
VERBSIM_EXPORT(__init_waitqueue_head);

extern "C" void init_wait_entry(wait_queue_entry* entry, int flags) {
    init_entry(*entry, static_cast<unsigned>(flags), autoremove_wake_function);
}
VERBSIM_EXPORT(init_wait_entry);

extern "C" int waitqueue_active(wait_queue_head* queue) {
    return has_waiters(*queue, caller()) ? 1 : 0;
}
VERBSIM_EXPORT(waitqueue_active);

extern "C" void add_wait_queue(wait_queue_head* queue, wait_queue_entry* entry) {
    add(*queue, *entry, 0, caller());
}
VERBSIM_EXPORT(add_wait_queue);

extern "C" void add_wait_queue_exclusive(wait_queue_head* queue, wait_queue_entry* entry) {
    add(*queue, *entry, WQ_FLAG_EXCLUSIVE, caller());
}
VERBSIM_EXPORT(add_wait_queue_exclusive);

extern "C" void add_wait_queue_priority(wait_queue_head* queue, wait_queue_entry* entry) {
    add(*queue, *entry, WQ_FLAG_EXCLUSIVE | WQ_FLAG_PRIORITY, caller());
}
VERBSIM_EXPORT(add_wait_queue_priority);

extern "C" void __add_wait_queue(wait_queue_head* queue, wait_queue_entry* entry) {
    check::module_access(&queue->head.prev, sizeof(void*), check::Access::write, caller());
    insert_first(*queue, *entry);
}
VERBSIM_EXPORT(__add_wait_queue);

extern "C" void remove_wait_queue(wait_queue_head* queue, wait_queue_entry* entry) {
    const Call call = caller();
    const CallerGuard lock(queue->lock, call, Mask::interrupts);
    check::use(entry, call);
    unlink(*entry);
    if (Thread* self = current_thread_if_any(); self != nullptr && self->queue == queue) {
        self->queue = nullptr;
    }
}
VERBSIM_EXPORT(remove_wait_queue);

extern "C" void prepare_to_wait(wait_queue_head* queue, wait_queue_entry* entry, int state) {
    std::atomic_ref(entry->flags).fetch_and(~unsigned{WQ_FLAG_EXCLUSIVE});
    prepare(*queue, *entry, static_cast<unsigned>(state), caller());
}
VERBSIM_EXPORT(prepare_to_wait);

extern "C" bool prepare_to_wait_exclusive(wait_queue_head* queue, wait_queue_entry* entry, int state) {
    std::atomic_ref(entry->flags).fetch_or(WQ_FLAG_EXCLUSIVE);
    return prepare(*queue, *entry, static_cast<unsigned>(state), caller());
}
VERBSIM_EXPORT(prepare_to_wait_exclusive);

extern "C" long prepare_to_wait_event(wait_queue_head* queue, wait_queue_entry* entry, int state) {
    return prepare_unless_signalled(*queue, *entry, static_cast<unsigned>(state), caller());
}
VERBSIM_EXPORT(prepare_to_wait_event);

extern "C" void finish_wait(wait_queue_head* queue, wait_queue_entry* entry) {
    finish(*queue, *entry, caller());
}
VERBSIM_EXPORT(finish_wait);

extern "C" long wait_woken(wait_queue_entry* entry, unsigned mode, long timeout) {
    const Call call = caller();
    Thread& self = current_thread();
    const std::atomic_ref flags(entry->flags);
    check::might_schedule(call);
    set_state(mode, call);
    bool ready = false;
    {
        const Guard guard(self.watchers.guard);
        ready = (flags.load() & WQ_FLAG_WOKEN) != 0 || self.should_stop || self.should_park;
    }
    if (!ready) {
        timeout = schedule_for(timeout, self.queue, call);
    }
    set_state(TASK_RUNNING, call);
    flags.fetch_and(~unsigned{WQ_FLAG_WOKEN});
    return timeout;
}
VERBSIM_EXPORT(wait_woken);

extern "C" int default_wake_function(wait_queue_entry* entry, unsigned mode, int /*flags*/, void* /*key*/) {
    return wake_task(*entry, mode, caller());
}
VERBSIM_EXPORT(default_wake_function);

extern "C" int autoremove_wake_function(wait_queue_entry* entry, unsigned mode, int /*flags*/, void* /*key*/) {
    return wake_task_and_remove(*entry, mode, caller());
}
VERBSIM_EXPORT(autoremove_wake_function);

extern "C" int woken_wake_function(wait_queue_entry* entry, unsigned mode, int /*flags*/, void* /*key*/) {
    return wake_task_and_mark(*entry, mode, caller());
}
VERBSIM_EXPORT(woken_wake_function);

extern "C" int __wake_up(wait_queue_head* queue, unsigned mode, int exclusive, void* key) {
    return wake_queue(*queue, mode, exclusive, key, caller());
}
VERBSIM_EXPORT(__wake_up);

extern "C" int wake_up(wait_queue_head* queue) {
    return wake_queue(*queue, TASK_NORMAL, 1, nullptr, caller());
}
VERBSIM_EXPORT(wake_up);

extern "C" int wake_up_all(wait_queue_head* queue) {
    return wake_queue(*queue, TASK_NORMAL, 0, nullptr, caller());
}
VERBSIM_EXPORT(wake_up_all);

extern "C" int wake_up_interruptible(wait_queue_head* queue) {
    return wake_queue(*queue, TASK_INTERRUPTIBLE, 1, nullptr, caller());
}
VERBSIM_EXPORT(wake_up_interruptible);

extern "C" int wake_up_interruptible_all(wait_queue_head* queue) {
    return wake_queue(*queue, TASK_INTERRUPTIBLE, 0, nullptr, caller());
}
VERBSIM_EXPORT(wake_up_interruptible_all);

extern "C" void __wake_up_locked(wait_queue_head* queue, unsigned mode, int exclusive) {
    wake_with_lock_held(*queue, mode, exclusive, nullptr, caller());
}
VERBSIM_EXPORT(__wake_up_locked);

extern "C" void __wake_up_locked_key(wait_queue_head* queue, unsigned mode, void* key) {
    wake_with_lock_held(*queue, mode, 1, key, caller());
}
VERBSIM_EXPORT(__wake_up_locked_key);

extern "C" void verbsim_wait_might_sleep(const char* macro) {
    check::might_sleep(caller(macro));
}
VERBSIM_EXPORT(verbsim_wait_might_sleep);

extern "C" void verbsim_wait_might_schedule(const char* macro) {
    check::might_schedule(caller(macro));
}
VERBSIM_EXPORT(verbsim_wait_might_schedule);

extern "C" long verbsim_wait_prepare(const char* macro, wait_queue_head* queue, wait_queue_entry* entry, int state) {
    return prepare_unless_signalled(*queue, *entry, static_cast<unsigned>(state), caller(macro));
}
VERBSIM_EXPORT(verbsim_wait_prepare);

extern "C" long verbsim_wait_sleep(const char* macro, const void* object, long timeout) {
    return schedule_for(timeout, object, caller(macro));
}
VERBSIM_EXPORT(verbsim_wait_sleep);

extern "C" void verbsim_wait_finish(const char* macro, wait_queue_head* queue, wait_queue_entry* entry) {
    finish(*queue, *entry, caller(macro));
}
VERBSIM_EXPORT(verbsim_wait_finish);

}  // namespace verbsim::kernel
