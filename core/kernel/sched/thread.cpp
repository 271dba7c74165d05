// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The life of a task_struct.
#include "core/kernel/sched/thread.hpp"

#include <cstring>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/memory/mmap_lock.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

struct Pids {
    /// Above those of a freshly booted machine's own tasks.
    std::atomic<int> next = 100;
};

void end_thread(engine::Task& task) {
    Thread& self = *static_cast<Thread*>(task.kernel);
    retire(self);
    put_thread(self, caller("do_exit"));
}

/// Not inlined, so that the allocation is verbsim's own and not its caller's leak.
[[gnu::noinline]] Thread& adopt(engine::Task& task) {
    Thread& thread = create_thread(__GFP_HIGH, caller("fork"));
    std::memcpy(thread.comm, task.name.data(), TASK_COMM_LEN - 1);
    thread.task = &task;
    task.kernel = &thread;
    task.on_exit = end_thread;
    return thread;
}

}  // namespace

Thread& create_thread(gfp_t flags, Call call) {
    Thread& thread = *new (allocate(sizeof(Thread), flags | __GFP_NOFAIL, call)) Thread{};
    thread.pid = arena::part<Pids>().next.fetch_add(1, std::memory_order_relaxed);
    thread.tgid = thread.pid;
    return thread;
}

task_struct& current_task_struct() {
    Thread* thread = current_thread_if_any();
    return thread != nullptr ? *thread : adopt(engine::current());
}

unsigned current_task_flags() {
    const Thread* thread = current_thread_if_any();
    return thread != nullptr ? thread->flags : 0;
}

bool visit(Thread& thread, engine::Action action, Call call) {
    engine::switch_point(action, &thread, call);
    return check::use(&thread, call);
}

void retire(Thread& self) {
    engine::current().kernel = nullptr;
    engine::current().on_exit = nullptr;
    const Guard guard(self.watchers.guard);
    self.flags |= PF_EXITING;
    self.__state = TASK_DEAD;
    self.task = nullptr;
    WaiterQueue(self.watchers).wake_all();
}

void put_thread(Thread& thread, Call call) {
    bool last = false;
    {
        const Guard guard(thread.watchers.guard);
        last = --thread.references == 0;
    }
    if (last && thread.end_extension != nullptr) {
        thread.end_extension(thread.extension);
    }
    if (last) {
        release(thread.extension, call);
        release(&thread, call);
    }
}

extern "C" task_struct* get_current() {
    Thread& self = current_thread();
    if (!self.published) {
        self.mm = (self.flags & PF_KTHREAD) == 0 ? &process_mm() : nullptr;
        self.published = true;
    }
    return &self;
}
VERBSIM_EXPORT(get_current);

/// `extension` is memory from kmalloc that lasts as long as the task's record, and is given to `end` before it is
/// freed.
extern "C" void verbsim_extend_task(task_struct* task, void* extension, void (*end)(void*)) {
    thread_of(task).extension = extension;
    thread_of(task).end_extension = end;
}
VERBSIM_EXPORT(verbsim_extend_task);

extern "C" task_struct* get_task_struct(task_struct* task) {
    Thread& thread = thread_of(task);
    if (visit(thread, engine::Action::write, caller())) {
        const Guard guard(thread.watchers.guard);
        ++thread.references;
    }
    return task;
}
VERBSIM_EXPORT(get_task_struct);

extern "C" void put_task_struct(task_struct* task) {
    const Call call = caller();
    if (visit(thread_of(task), engine::Action::write, call)) {
        put_thread(thread_of(task), call);
    }
}
VERBSIM_EXPORT(put_task_struct);

}  // namespace verbsim::kernel
