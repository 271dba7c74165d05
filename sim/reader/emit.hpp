// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/model.hpp"

namespace verbsim::sim::reader {

/// The model as a kernel module, which builds with verbsim and with kbuild. `summary` goes in its opening comment.
std::string emit(const Model& model, const std::string& summary);

}  // namespace verbsim::sim::reader
