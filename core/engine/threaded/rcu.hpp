// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::engine {
struct Task;
}

/// liburcu, whose headers clash with the kernel's names and so are seen by one file only.
namespace verbsim::engine::rcu {

void register_thread();
void unregister_thread();
void synchronize();
/// The threaded engine's `enter_atomic` and `leave_atomic`, for callers to whom a virtual call would show.
void enter_atomic(Task& task);
void leave_atomic(Task& task);

}  // namespace verbsim::engine::rcu
