// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "sim/module/compile.hpp"

namespace verbsim::sim {

/// A makefile to be read as kbuild would read it. Having make do it means that conditionals, functions and includes
/// all work. None of its rules is run.
struct MakeQuery {
    std::string folder;
    /// A name, or relative to the folder.
    std::string makefile;
    /// What the makefile above it exported.
    Variables inherited;
    /// Lines of make, to come before the makefile and after it. The latter define `verbsim-describe`, whose expansion
    /// prints lines that start with "verbsim-".
    std::string prelude;
    std::string epilogue;
    /// A makefile of Linux's or ours, which runs no command that could give another answer next time.
    bool is_repeatable = false;
};

struct MakeAnswer {
    /// The words of each such line.
    std::vector<std::vector<std::string>> lines;
    Variables exported;
};

/// The makefile sees the options that are set in the build's headers. Throws InputError.
MakeAnswer ask_make(Build& build, const MakeQuery& query);

}  // namespace verbsim::sim
