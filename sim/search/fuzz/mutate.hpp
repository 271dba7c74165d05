// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/random.hpp"
#include "sim/search/fuzz/partners.hpp"

namespace verbsim::sim {

/// `workload` after a few random changes, some of which take steps from `donor`.
Workload mutated(Workload workload, const Workload& donor, const Operations& operations, Random& random);

/// `workload` with another argument in the step at `position`, or with a new step just before it, which may spoil it.
Workload altered_at(Workload workload, std::size_t position, const Operations& operations, Random& random);

/// A workload with two short tasks: one takes an aimed step, or any if there is none, and the other a partner, new
/// steps or some of `donor`'s. What led up to them is its set-up. `pairing.order` may not be empty.
Workload paired(const Workload& workload, const Pairing& pairing, const Workload& donor, const Operations& operations,
                Random& random);

}  // namespace verbsim::sim
