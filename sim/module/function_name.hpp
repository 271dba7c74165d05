// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <string_view>

namespace verbsim::sim {

/// The bare name in a C or C++ symbol: no scope, template arguments, parameters or compiler's suffix such as ".cold".
/// A lambda goes by the name of the function around it.
std::string bare_name(std::string_view symbol);

}  // namespace verbsim::sim
