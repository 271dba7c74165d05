// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string>

#include "sim/module/compile.hpp"

namespace verbsim::sim {

struct CompileFailure {
    const Recipe* recipe;
    const Recipe::Unit* unit;
    /// The compiler's.
    std::string messages;
};

/// Throws InputError with the compiler's messages, and with every header and function that those files need and that
/// is not there. gcc alone stops at the first missing header, and takes a missing function for a slip of the pen.
[[noreturn]] void throw_diagnosis(const Build& build, std::span<const CompileFailure> failures);

}  // namespace verbsim::sim
