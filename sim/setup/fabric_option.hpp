// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>

#include "core/kernel/net/fabric_faults.hpp"

namespace verbsim::sim {

/// The faults that a value of --fabric names. Throws InputError.
kernel::fabric::Faults read_fabric_option(std::string_view text);

}  // namespace verbsim::sim
