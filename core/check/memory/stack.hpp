// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>

#include "core/check/memory.hpp"
#include "core/engine/task.hpp"

/// The modules' variables on stacks. The compiler plugin gathers a function's addressable variables in one block, with
/// red zones between them, and announces it on entry and on return. A task's blocks form a list that is threaded
/// through the stack itself, so there is no shadow to reset.
namespace verbsim::check {

inline constexpr std::size_t kernel_stack_bytes = std::size_t{16} << 10U;

inline bool on_stack_of(const engine::Task& task, const void* address) {
    return static_cast<std::size_t>(static_cast<const std::byte*>(address) - task.stack.data()) < task.stack.size();
}

// These two are for an address that is neither on the heap nor in an image.

bool check_own_stack_access(const void* address, std::size_t bytes, Access access, Call call);

/// For memory that a module names. It also ends the run if that lies in a frame that has returned, for which it takes
/// verbsim's own frames below a task's innermost module frame. On real threads it sees only the caller's own stack.
bool check_any_stack_access(const void* address, std::size_t bytes, Access access, Call call);

/// The task ends, perhaps in the middle of its functions.
void retire_stack(engine::Task& task);

}  // namespace verbsim::check
