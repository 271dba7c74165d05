// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::kernel {

/// Whether the run that has just ended on fibers had a way to learn that a lock was held, other than by waiting for
/// it: a trylock, a question such as `spin_is_locked`, or a wait that a signal can end.
bool locks_were_looked_at();

}  // namespace verbsim::kernel
