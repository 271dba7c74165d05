// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/finding.hpp"
#include "core/check/hang/wait_graph.hpp"

namespace verbsim::check {

using Tasks = std::vector<const engine::Task*>;

/// A running task, or a lock that it holds, belongs to a hang only if it has been there for this long.
inline constexpr std::uint64_t settled_steps = 1000;

/// The finding for tasks that will never finish: who holds what and waits for whom, and the steps that led there.
Finding tell_hang(Kind kind, std::string summary, const WaitGraph& graph, Tasks tasks);

/// The class that the task waits or polls for; empty if its wait has no lock or pseudo-lock.
std::string awaited_lock(const engine::Task& task);

/// "a, b and c".
std::string list_names(const Tasks& tasks);

}  // namespace verbsim::check
