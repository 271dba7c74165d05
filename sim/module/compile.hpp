// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/module/cache.hpp"
#include "sim/module/recipe.hpp"

namespace verbsim::sim {

/// A file that the compiler read.
struct Input {
    std::filesystem::path path;
    std::string digest;
};

/// A compiled source file, in the cache under the digest of its contents.
struct Object {
    std::filesystem::path path;
    /// The source, then its headers in the order of their first inclusion.
    std::vector<Input> inputs;
};

/// The start of the unit's command: all that decides what its text means.
std::vector<std::string> language_command(const Recipe& recipe, const Recipe::Unit& unit);

/// The same for a text with a byte-order mark or CRLF as without. Empty if the file cannot be read.
std::string digest_of_text_file(const std::filesystem::path& path);

/// An object for each of the recipe's units. Compiles, in parallel, only those that the cache lacks; prints the
/// compiler's warnings on stderr either way. Throws InputError with the compiler's message.
std::vector<Object> compile(const Recipe& recipe, const Cache& cache);

}  // namespace verbsim::sim
