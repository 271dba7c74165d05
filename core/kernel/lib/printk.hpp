// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::kernel {

/// Logs the line that still waits for a `pr_cont` or a newline, if there is one. For the end of a run.
void flush_log();

}  // namespace verbsim::kernel
