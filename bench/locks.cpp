// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Locks and RCU on real threads, beside the host's own.
#include <absl/synchronization/mutex.h>
#include <pthread.h>
#include <urcu/static/urcu-memb.h>
#include <urcu/urcu-memb.h>

#include <thread>

#include "bench/suite.hpp"

namespace verbsim::bench {
namespace {

/// glibc leaves the atomic instructions out of a mutex until a process has had a second thread.
void become_threaded() {
    std::thread([] {}).join();
}

void pthread_pair(benchmark::State& state) {
    become_threaded();
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for ([[maybe_unused]] auto round : state) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

void pthread_nested(benchmark::State& state) {
    become_threaded();
    pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_t inner = PTHREAD_MUTEX_INITIALIZER;
    for ([[maybe_unused]] auto round : state) {
        pthread_mutex_lock(&outer);
        pthread_mutex_lock(&inner);
        pthread_mutex_unlock(&inner);
        pthread_mutex_unlock(&outer);
    }
}

void absl_nested(benchmark::State& state) {
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kAbort);
    absl::Mutex outer;
    absl::Mutex inner;
    for ([[maybe_unused]] auto round : state) {
        const absl::MutexLock first(&outer);
        const absl::MutexLock second(&inner);
    }
}

template <void (*read_lock)(), void (*read_unlock)()>
void liburcu_reader(benchmark::State& state) {
    static int value = 0;
    static int* shared = &value;
    urcu_memb_register_thread();
    for ([[maybe_unused]] auto round : state) {
        read_lock();
        benchmark::DoNotOptimize(*__atomic_load_n(&shared, __ATOMIC_CONSUME));
        read_unlock();
    }
    urcu_memb_unregister_thread();
}

void add_kernel_loop(const std::string& name, const std::string& loop, Words options = {}) {
    options.insert(options.end(), {"--param", "loop=" + loop});
    // Enough rounds, whatever the first trial took, that starting a thread does not show.
    add_timed(name, [options](benchmark::State& state) {
        time_module(state, "locks.c", options);
    })->Iterations(quick() ? 1'000'000 : 5'000'000);
}

[[maybe_unused]] const bool locks_registered = [] {
    add_loop("host/mutex_pair", pthread_pair);
    add_loop("host/mutex_nested", pthread_nested);
    add_loop("host/absl_nested", absl_nested);
    add_loop("host/liburcu_inlined", liburcu_reader<_urcu_memb_read_lock, _urcu_memb_read_unlock>);
    add_kernel_loop("locks/mutex_nested", "mutex");
    add_kernel_loop("locks/spinlock_nested", "spinlock");
    add_kernel_loop("locks/mutex_nested_unchecked", "mutex", {"--no-checks"});
    for (const std::string threads : {"1", "2"}) {
        add_kernel_loop("readers/rcu_" + threads, "rcu", {"--no-checks", "--param", "threads=" + threads});
        add_kernel_loop("readers/rwsem_" + threads, "rwsem", {"--no-checks", "--param", "threads=" + threads});
    }
    return true;
}();

}  // namespace
}  // namespace verbsim::bench
