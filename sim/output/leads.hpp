// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <vector>

#include "sim/session/run.hpp"

namespace verbsim::sim {

/// A finding's evidence, and then its leads.
///
/// A consumer that warns or hangs because of what a driver left undone has no line of that driver in its stack. The
/// leads are the driver's latest calls, with first those that differ from what such a call does as a rule. They are no
/// part of the finding, which must be the same with and without a history.
std::vector<Evidence> evidence_with_leads(const Finding& finding, const History& history);

}  // namespace verbsim::sim
