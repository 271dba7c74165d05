// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string>
#include <vector>

/// What a C source defines and where, as far as its text tells.
namespace verbsim::sim {

/// A function in the kernel's style: from the blank line before it to the first brace that starts a line. This only
/// steers a search, so another style does no harm.
struct FunctionText {
    std::string name;
    int first_line = 0;
    int last_line = 0;
    std::string_view body;

    [[nodiscard]] bool holds(int line) const { return line >= first_line && line <= last_line; }
};

std::vector<FunctionText> functions_in(std::string_view source);

/// For each of the lines, which have no comments: the macro, table, member or constant that it is part of, or nothing.
/// Those of functions have no meaning.
std::vector<std::string> names_defined_by(std::span<const std::string> lines);

/// Whether the text has the name as a whole word.
bool mentions(std::string_view text, std::string_view name);

}  // namespace verbsim::sim
