// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <vector>

#include "sim/output/places.hpp"
#include "sim/session/run.hpp"

namespace verbsim::sim {

/// The steps that matter to a finding, for the CPU columns. A hang or a lock warning brings its own. For any other they
/// are taken from the history: the steps that the evidence names, and those on either side of a change of task.
/// Empty if only one task has a part in it.
std::vector<Moment> moments_of(const Finding& finding, const Recording& recording);

/// "down_read(&sem)".
std::string action_of(const Moment& moment, const Places& places);
/// "waits behind [2]"; may be empty.
std::string remark_of(const Moment& moment);

/// The step by which all that the finding speaks of has happened.
std::uint64_t last_step_of(const Finding& finding, const Recording& recording);

}  // namespace verbsim::sim
