// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/installation.hpp"

namespace verbsim::sim {

std::string_view version() {
    return VERBSIM_VERSION;
}

std::filesystem::path data_root() {
    return VERBSIM_SOURCE_DIR;
}

}  // namespace verbsim::sim
