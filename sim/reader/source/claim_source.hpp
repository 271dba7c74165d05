// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/claim.hpp"
#include "sim/reader/source/program.hpp"

namespace verbsim::sim::reader {

/// Fills in what a lockdep report leaves out and the source has: whether each lock is read or written, who holds it,
/// and which other locks are held around it. Gives sentences on where the source does not fit the report.
std::vector<std::string> add_source(Claim& claim, Program& program);

}  // namespace verbsim::sim::reader
