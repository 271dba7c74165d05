// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/engine/engine.hpp"
#include "core/engine/threaded/rcu.hpp"

/// The Engine's functions of these names. On real threads they are RCU's read side, where a virtual call would show.
namespace verbsim::engine {

[[gnu::always_inline]] inline void enter_atomic(Task& task) {
    threads_are_real ? rcu::enter_atomic(task) : get().enter_atomic(task);
}

[[gnu::always_inline]] inline void leave_atomic(Task& task) {
    threads_are_real ? rcu::leave_atomic(task) : get().leave_atomic(task);
}

}  // namespace verbsim::engine
