// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/abi/module.h"
#include "sim/module/module.hpp"

namespace verbsim::sim {

/// A module_param of a mapped module.
struct DeclaredParameter {
    std::string module;
    const verbsim_parameter* declaration;
    /// It is the core's, so only MODULE.NAME sets it.
    bool needs_module = false;
};

std::vector<DeclaredParameter> declared_parameters(std::span<const Module> core, std::span<const Module> modules);

/// Stores each value, parsed as insmod would, in every parameter that its name matches. Throws InputError.
void set_parameters(const std::vector<DeclaredParameter>& declared, const std::vector<Parameter>& settings);

}  // namespace verbsim::sim
