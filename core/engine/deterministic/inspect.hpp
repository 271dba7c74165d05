// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "core/engine/frames.hpp"
#include "core/engine/task.hpp"

/// For a debugger or a checker, while the deterministic engine stands still.
namespace verbsim::engine {

std::span<Task* const> live_tasks();

/// Where to start `walk_frames`; null for a task that has not started.
const void* innermost_frame(const Task& task);

}  // namespace verbsim::engine
