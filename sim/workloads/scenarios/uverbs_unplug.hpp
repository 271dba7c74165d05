// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::sim {

/// The scenario uverbs-unplug.
int run_uverbs_unplug();

}  // namespace verbsim::sim
