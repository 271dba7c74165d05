// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::sim {

/// Makes the built-in core the one that `kernel::core()` gives.
void register_builtin_core();
/// For `exec`, before the snapshot.
void adapt_builtin_core_to_programs();

}  // namespace verbsim::sim
