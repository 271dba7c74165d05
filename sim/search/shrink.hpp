// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/session/session.hpp"

namespace verbsim::sim {

/// A schedule that shows the same finding with as few preemptions, and then turns and steps, as a bounded number of
/// local changes can reach. Gives `schedule` back if it is too long to be worth trying, or does not show the finding.
Schedule shrink(Session& session, Schedule schedule, FindingKey key);

}  // namespace verbsim::sim
