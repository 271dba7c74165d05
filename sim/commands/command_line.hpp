// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>

#include "sim/commands/request.hpp"

namespace verbsim::sim {

/// Nothing if the command line asked for help or the version, which has then been printed. Throws InputError.
std::optional<Request> parse_command_line(int argc, const char* const* argv);

}  // namespace verbsim::sim
