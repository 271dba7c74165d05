// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/commands/request.hpp"

namespace verbsim::sim {

/// Throws InputError, before anything runs, if an output that the request names would replace an input, another
/// output, or any file that is not an earlier output of its kind.
void refuse_overwriting(const Request& request);

}  // namespace verbsim::sim
