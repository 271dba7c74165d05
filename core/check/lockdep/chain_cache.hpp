// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/random.hpp"
#include "core/check/task_state.hpp"

/// The validator's fast path, for the locks' own code to inline. A run on fibers that keeps a history may not take it.
///
/// What the rules say of an acquisition depends only on the chain of held classes, the task's interrupt state and the
/// way of taking. Once they have passed one, its class keeps a hash of all that, and the next like it is only pushed.
namespace verbsim::check {

inline std::uint64_t extend_chain(std::uint64_t under, const LockClass& lock_class, Mode mode) {
    return fold(under + reinterpret_cast<std::uintptr_t>(&lock_class) + static_cast<unsigned>(mode));
}

/// The task's interrupt state, from 0 to 11. It is 0 for one that is not atomic.
inline unsigned irq_state_of(const engine::Task& task) {
    return static_cast<unsigned>(task.context) + 3 * static_cast<unsigned>(task.irqs_off) +
           (task.bh_depth != 0 ? 6U : 0U);
}

inline std::uint64_t cache_key_of(std::uint64_t chain, unsigned irq_state, Acquisition how) {
    return chain + irq_state + (how.trylock ? 13U : 0U) + (how.validate ? 0U : 26U);
}

inline std::atomic_ref<std::uint64_t> slot_for(LockClass& lock_class, std::uint64_t cache_key) {
    return std::atomic_ref(lock_class.cached_keys[cache_key % lock_class.cached_keys.size()]);
}

/// The chain that the acquisition makes; 0 if it needs the rules. A forgotten class has no cached keys.
[[gnu::always_inline]] inline std::uint64_t cached_chain(const TaskState& state, LockClass& lock_class, Acquisition how,
                                                         unsigned irq_state) {
    if (!state.held.has_room() || state.validation_suspended != 0) [[unlikely]] {
        return 0;
    }
    const std::uint64_t chain = extend_chain(state.held.empty() ? 0 : state.held.back().chain, lock_class, how.mode);
    const std::uint64_t cache_key = cache_key_of(chain, irq_state, how);
    return slot_for(lock_class, cache_key).load(std::memory_order_relaxed) == cache_key ? chain : 0;
}

[[gnu::always_inline]] inline void push_cached(engine::Task& task, TaskState& state, const lockdep_map& map,
                                               LockClass& lock_class, std::uint64_t chain, Acquisition how, Call call) {
    const Origin origin{call, 0, task.id, engine::detail::step_count.load(std::memory_order_relaxed)};
    state.held.push() = {{&lock_class, how.mode, origin}, &map, nullptr, chain, how.trylock, how.validate};
    ++task.locks_held;
}

[[gnu::always_inline]] inline bool is_latest_lock(const engine::Task& task, const lockdep_map& map) {
    if (task.locks_held == 0) {
        return false;
    }
    const HeldLock& latest = static_cast<const TaskState*>(task.checks)->held.back();
    return latest.map == &map && latest.pins == 0;
}

[[gnu::always_inline]] inline void pop_latest_lock(engine::Task& task) {
    static_cast<TaskState*>(task.checks)->held.pop();
    --task.locks_held;
}

}  // namespace verbsim::check
