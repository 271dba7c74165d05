// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>

namespace verbsim::sim {

/// The negative errno for "EAGAIN", "-EAGAIN", "11" or "-11". Throws InputError, in which `where` names the source.
int error_named(std::string_view name, std::string_view where);

}  // namespace verbsim::sim
