// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/inspect.hpp"

#include "core/engine/deterministic/context.hpp"
#include "core/engine/deterministic/state.hpp"

namespace verbsim::engine {

std::span<Task* const> live_tasks() {
    return arena::part<RunState>().live;
}

const void* innermost_frame(const Task& task) {
    if (in_task() && &task == &current()) {
        return static_cast<const FrameRecord*>(__builtin_frame_address(0))->caller;
    }
    const auto* saved = static_cast<const SavedContext*>(as_fiber(task).saved_context);
    return saved != nullptr ? saved->frame_pointer : nullptr;
}

}  // namespace verbsim::engine
