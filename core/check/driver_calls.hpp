// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>

#include "core/base/call.hpp"

namespace verbsim::check {

/// For a run that keeps a history: the driver's function `entry`, which is its `role`, has just returned to the current
/// task. It was called at `first_step`.
void note_driver_call(const char* role, Call entry, std::uint64_t first_step, std::optional<int> result);

}  // namespace verbsim::check
