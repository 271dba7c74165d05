// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <list>

#include "core/abi/rcu.h"
#include "core/base/arena_containers.hpp"
#include "core/base/call.hpp"
#include "core/base/guard.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::kernel {

/// `call_rcu` and `rcu_barrier` for a primitive that acts on behalf of its caller.
void call_after_grace_period(rcu_head* head, rcu_callback_t function, Call call);
void wait_for_rcu_callbacks(Call call);

/// Whether the validator has the current task inside `rcu_read_lock` or one of its flavours.
bool in_rcu_reader();

/// The callbacks of RCU or of one SRCU domain, oldest first. Use it under its owner's Guard.
class RcuCallbacks {
public:
    struct Callback {
        rcu_head* head = nullptr;
        rcu_callback_t function = nullptr;
        /// Freed in place of a call of `function`.
        void* memory = nullptr;
        Call call;
        /// The id of the task that queued it.
        std::uint32_t task = engine::current().id;
    };

    /// False if its head is in the list already, which has then been reported.
    bool add(const Callback& callback);
    /// Drops `guard` while it invokes the oldest callback. The caller then counts it with `finish`.
    void invoke_next(Guard& guard);
    void finish() { ++finished_; }

    /// For a task that is about to add one. Linux hurries grace periods and callbacks along as they pile up; here that
    /// task gives way to `helper()`, the task that would shorten the list, for as long as that can run. It drops
    /// `guard`.
    template <class Helper>
    void give_way(Guard& guard, Call call, Helper helper) const {
        constexpr std::uint64_t long_list = 128;
        constexpr int most_pauses = 1000;
        for (int pauses = 0; added_ - finished_ > long_list && pauses < most_pauses; ++pauses) {
            const engine::Task* task = helper();
            if (task == nullptr || task == &engine::current() || !engine::is_deterministic() || task->wait != nullptr ||
                engine::current().atomic()) {
                return;
            }
            guard.unlock();
            engine::get().relax(0, call);
            guard.lock();
        }
    }

    /// Where the oldest callback's steps are shown.
    [[nodiscard]] Call next_call() const;
    [[nodiscard]] const Callback& next() const { return list_.front(); }
    /// Needs two.
    [[nodiscard]] const Callback& next_but_one() const { return *std::next(list_.begin()); }
    [[nodiscard]] bool empty() const { return list_.empty(); }
    /// Counts since the start.
    [[nodiscard]] std::uint64_t added() const { return added_; }
    [[nodiscard]] std::uint64_t finished() const { return finished_; }

private:
    std::list<Callback, arena::Allocator<Callback>> list_;
    arena::HashMap<const rcu_head*, bool> heads_;
    std::uint64_t added_ = 0;
    std::uint64_t finished_ = 0;
};

}  // namespace verbsim::kernel
