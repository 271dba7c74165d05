// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/random.hpp"
#include "core/check/task_state.hpp"

/// The validator's short cut, for the locks' own code to inline.
///
/// What the rules say of an acquisition depends only on the chain of held classes, the task's interrupt state and the
/// way of taking. Once they have passed one, its class keeps a stamp of all that, and the next like it is only pushed.
namespace verbsim::check {

inline bool every_step_is_recorded() {
    return !threads_are_real && machine().history != nullptr;
}

inline std::uint64_t extend_chain(std::uint64_t under, const LockClass& lock_class, Mode mode) {
    return fold(under + reinterpret_cast<std::uintptr_t>(&lock_class) + static_cast<unsigned>(mode));
}

inline std::uint64_t stamp_of(std::uint64_t chain, const engine::Task& task, Acquisition how) {
    return chain + (static_cast<unsigned>(task.context) + (task.irqs_off ? 3U : 0U) + (task.bh_depth != 0 ? 6U : 0U) +
                    (how.trylock ? 13U : 0U) + (how.validate ? 0U : 26U));
}

inline std::atomic_ref<std::uint64_t> slot_for(LockClass& lock_class, std::uint64_t stamp) {
    return std::atomic_ref(lock_class.routines[stamp % lock_class.routines.size()]);
}

/// False, with nothing done, if the acquisition needs the rules or a stack.
[[gnu::always_inline]] inline bool take_routinely(engine::Task& task, const lockdep_map& map, LockClass& lock_class,
                                                  Acquisition how, Call call) {
    auto* state = static_cast<TaskState*>(task.checks);
    if (state == nullptr || !state->held.has_room() || state->validation_suspended != 0 || every_step_is_recorded())
        [[unlikely]] {
        return false;
    }
    const std::uint64_t chain = extend_chain(state->held.empty() ? 0 : state->held.back().chain, lock_class, how.mode);
    const std::uint64_t stamp = stamp_of(chain, task, how);
    if (slot_for(lock_class, stamp).load(std::memory_order_relaxed) != stamp) [[unlikely]] {
        return false;
    }
    const Origin origin{call, 0, task.id, engine::get().steps()};
    state->held.push() = {{&lock_class, how.mode, origin}, &map, nullptr, chain, how.trylock, how.validate};
    ++task.locks_held;
    return true;
}

/// False, with nothing done, unless it is the task's latest lock.
[[gnu::always_inline]] inline bool release_routinely(engine::Task& task, const lockdep_map& map) {
    auto* state = static_cast<TaskState*>(task.checks);
    if (task.locks_held == 0 || state->held.back().map != &map || every_step_is_recorded()) [[unlikely]] {
        return false;
    }
    state->held.pop();
    --task.locks_held;
    return true;
}

/// The lock's usual class; null if it has not been taken yet, or holds garbage.
[[gnu::always_inline]] inline LockClass* cached_class(const lockdep_map& map) {
    void* cached = __atomic_load_n(&map.class_cache, __ATOMIC_ACQUIRE);
    const Area& arena = machine().arena;
    return arena.offset_of(cached) < arena.capacity() ? static_cast<LockClass*>(cached) : nullptr;
}

/// Whether `might_sleep` would have nothing to look into.
[[gnu::always_inline]] inline bool may_plainly_sleep(const engine::Task& task) {
    const auto* state = static_cast<const TaskState*>(task.checks);
    return !task.atomic() && (state == nullptr || state->obligation == nullptr);
}

}  // namespace verbsim::check
