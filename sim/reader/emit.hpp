// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/model.hpp"

namespace verbsim::sim::reader {

struct ModuleParts {
    /// For its opening comment.
    std::string summary;
    /// "mutex" stands for <linux/mutex.h>.
    std::set<std::string_view> headers;
    std::string definitions;
    /// The statements of those two functions.
    std::string init;
    std::string exit;
};

std::string module_text(ModuleParts parts);

/// The model as a kernel module, which builds with verbsim and with kbuild. `summary` goes in its opening comment.
std::string emit(const Model& model, const std::string& summary);

}  // namespace verbsim::sim::reader
