// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "core/base/guard.hpp"
#include "core/base/history.hpp"
#include "core/engine/lockup.hpp"
#include "core/engine/own_stack.hpp"
#include "core/engine/threaded/engine.hpp"
#include "core/engine/threaded/rcu.hpp"
#include "core/engine/threaded/state.hpp"

namespace verbsim::engine {
namespace {

using Lock = ThreadedState::Lock;
using Phase = ThreadedState::Phase;

/// The sanitizers keep large per-thread data on a thread's stack.
constexpr std::size_t thread_stack_bytes = std::size_t{2} << 20;

/// No thread leaves its stack until all have stopped, because waiters on one are linked from another.
/// The caller of `run` counts as one more, so that it can first read the stack of a task that has trapped.
void wait_for_all_to_stop(ThreadedState& state, Lock& lock) {
    if (++state.stopped_threads >= state.threads.size()) {
        state.thread_stopped.notify_all();
    }
    state.thread_stopped.wait(lock, [&] { return state.stopped_threads > state.threads.size(); });
}

void note_trap(ThreadedState& state, const Trap& trap) {
    const Lock lock(state.mutex);
    if (state.trapped_task == nullptr) {
        state.trap = trap;
        state.trapped_task = &current();
    }
}

}  // namespace

void ThreadedEngine::run(const Spawn& first, std::uint64_t seed) {
    state_->seed = seed;
    run_until_paused(first, false);
}

void ThreadedEngine::boot(const Spawn& first) {
    run_until_paused(first, true);
    state_->has_residents = state_->phase == Phase::paused;
    observer_.on_booted();
}

void ThreadedEngine::run_until_paused(const Spawn& first, bool boots) {
    ThreadedState& state = *state_;
    if (state.phase != Phase::paused) {
        if (state.has_residents) {
            throw std::logic_error("the tasks that the boot left alive have ended with an earlier run");
        }
        threads_are_real = true;
    }
    {
        const Lock lock(state.mutex);
        state.halted = false;
        state.phase = boots ? Phase::booting : Phase::running;
        Spawn first_of_party = first;
        first_of_party.party = boots ? Party::resident : Party::user;
        state.first_task = &spawn_locked(first_of_party);
        for (Task* task : state.live) {
            as_thread(*task).woken.notify_one();
        }
    }
    keep_time();
    if (state.phase != Phase::paused) {
        end_threads();
    }
}

Task& ThreadedEngine::spawn(const Spawn& spawn) {
    ThreadedState& state = *state_;
    Lock lock(state.mutex);
    if (state.live.size() == most_tasks && in_task()) {
        lock.unlock();
        on_trap({Fault::Cause::too_many_tasks, 0, 0, __builtin_frame_address(0), nullptr});
    }
    return spawn_locked(spawn);
}

Task& ThreadedEngine::spawn_locked(const Spawn& spawn) {
    ThreadedState& state = *state_;
    auto& task = *new ThreadTask;
    prepare(task, spawn, ++state.last_task_id, ++state.steps);
    task.tracked = true;
    task.affinity = spawn.cpu != this_cpu ? spawn.cpu : in_task() ? fixed_cpu() : any_cpu;
    task.live_index = state.live.size();
    state.live.push_back(&task);
    ++state.running;
    if (state.spare_threads > state.queue.size()) {
        state.queue.push_back(&task);
        state.task_queued.notify_one();
    } else if (!state.halted) {
        start_thread(task);
    }
    return task;
}

void ThreadedEngine::start_thread(Task& first_task) {
    const auto thread_main = [](void* task) -> void* {
        static_cast<ThreadedEngine&>(get()).serve(static_cast<Task*>(task));
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, thread_stack_bytes);
    // The process's CPUs, and not those of a task that has tied itself to one.
    if (cpu_set_t cpus; sched_getaffinity(getpid(), sizeof(cpus), &cpus) == 0) {
        pthread_attr_setaffinity_np(&attributes, sizeof(cpus), &cpus);
    }
    // These are for the thread that drives the run, even if it blocks them only after a boot has left tasks behind.
    sigset_t outside{};
    pthread_sigmask(SIG_BLOCK, nullptr, &outside);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
        sigaddset(&outside, signal);
    }
    pthread_attr_setsigmask_np(&attributes, &outside);
    pthread_t thread{};
    if (pthread_create(&thread, &attributes, thread_main, &first_task) == 0) {
        state_->threads.push_back(thread);
    } else {
        observer_.on_fault({Fault::Cause::too_many_tasks}, first_task);
        state_->halted = true;
        state_->clock_changed.notify_one();
    }
    pthread_attr_destroy(&attributes);
}

void ThreadedEngine::serve(Task* task) {
    ThreadedState& state = *state_;
    const SignalStack signal_stack;
    LockupDetector lockup_detector;
    const std::span<std::byte> stack = own_stack();
    rcu::register_thread();
    sigjmp_buf way_out;
    detail::current_task = task;
    // A task that ends comes back here with no current task; one that is dropped, with itself.
    if (sigsetjmp(way_out, 0) != 0) {
        if (std::exchange(detail::current_task, nullptr) == nullptr) {
            Lock lock(state.mutex);
            ++state.spare_threads;
            state.task_queued.wait(lock, [&] { return state.halted || !state.queue.empty(); });
            --state.spare_threads;
            if (state.halted) {
                wait_for_all_to_stop(state, lock);
            } else {
                detail::current_task = state.queue.front();
                state.queue.pop_front();
            }
        }
    }
    if (in_task()) {
        ThreadTask& self = as_thread(current());
        self.stack = stack;
        self.way_out = &way_out;
        if (self.atomic()) {
            enter_atomic(self);
        }
        touch_watchdog();
        self.body(self.argument);
        exit_task();
    }
    rcu::unregister_thread();
}

void ThreadedEngine::exit_task() {
    ThreadedState& state = *state_;
    ThreadTask& self = as_thread(current());
    if (LockupDetector::take_verdict()) {
        note_trap(state, {Fault::Cause::watchdog, 0, 0, __builtin_frame_address(0), nullptr});
        halt();
    }
    if (self.on_exit != nullptr) {
        self.on_exit(self);
    }
    observer_.on_exit(self);
    leave_atomic(self);
    sigjmp_buf* way_out = self.way_out;
    {
        const Lock lock(state.mutex);
        as_thread(*state.live.back()).live_index = self.live_index;
        state.live[self.live_index] = state.live.back();
        state.live.pop_back();
        --state.running;
        if (&self == state.first_task) {
            state.first_task = nullptr;
            if (state.phase == Phase::booting && !state.live.empty()) {
                state.phase = Phase::parking;
            } else {
                state.halted = true;
            }
            state.clock_changed.notify_one();
        }
    }
    detail::current_task = nullptr;
    delete &self;
    siglongjmp(*way_out, 1);
}

void ThreadedEngine::halt() {
    ThreadedState& state = *state_;
    ThreadTask& self = as_thread(current());
    if (LockupDetector::take_verdict()) {
        note_trap(state, {Fault::Cause::watchdog, 0, 0, __builtin_frame_address(0), nullptr});
    }
    leave_atomic(self);
    {
        Lock lock(state.mutex);
        state.halted = true;
        state.clock_changed.notify_one();
        wait_for_all_to_stop(state, lock);
    }
    siglongjmp(*self.way_out, 1);
}

void ThreadedEngine::on_trap(const Trap& trap) {
    // The detector also stops a task that is merely slow to notice that the run is over.
    if (trap.cause != Fault::Cause::watchdog || LockupDetector::take_verdict()) {
        note_trap(*state_, trap);
    }
    halt();
}

void ThreadedEngine::end_threads() {
    ThreadedState& state = *state_;
    {
        Lock lock(state.mutex);
        state.halted = true;
        const auto reports_trap = [&] {
            if (const Task* task = state.trapped_task) {
                observer_.on_fault(diagnose(state.trap, *task), *task);
            }
            return state.trapped_task != nullptr;
        };
        const bool reported = reports_trap();
        for (Task* task : state.live) {
            as_thread(*task).woken.notify_one();
        }
        state.task_queued.notify_all();
        if (!reported) {
            // A task that is locked up may halt the run before it gets to where it can stop.
            state.thread_stopped.wait(lock, [&] { return state.stopped_threads == state.threads.size(); });
            reports_trap();
        }
        wait_for_all_to_stop(state, lock);
    }
    // No thread is started once the run has halted.
    for (const pthread_t thread : state.threads) {
        pthread_join(thread, nullptr);
    }
    for (Task* task : std::exchange(state.live, {})) {
        delete &as_thread(*task);
    }
    state.threads.clear();
    state.queue.clear();
    state.first_task = nullptr;
    state.trapped_task = nullptr;
    state.running = 0;
    state.stopped_threads = 0;
    threads_are_real = false;
}

}  // namespace verbsim::engine
