// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>
#include <vector>

#include "core/base/call.hpp"

namespace verbsim::kernel {

/// Reports what modules took and never gave back as one leak for each place, oldest first. `noun` names one such
/// thing, `state` completes "is still ...", and `undo` is the call that was missed.
void report_outstanding(std::vector<Origin> origins, std::string_view noun, std::string_view state,
                        std::string_view undo);

}  // namespace verbsim::kernel
