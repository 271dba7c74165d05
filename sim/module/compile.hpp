// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/module/cache.hpp"
#include "sim/module/includes.hpp"
#include "sim/module/recipe.hpp"
#include "sim/module/tool.hpp"

namespace verbsim::sim {

/// What the steps of one build share.
struct Build {
    Build(const Cache& cache, const Headers& headers)
        : cache(cache), headers(headers), files(headers.roots), includes(files, headers) {}

    /// A tree's files are large, and many are compiled at once.
    [[nodiscard]] ToolOptions tool_options() const {
        return {headers.roots, {}, headers.are_of_a_tree() ? 1200U : 120U};
    }

    const Cache& cache;
    const Headers& headers;
    SeenFiles files;
    Includes includes;
};

/// A compiled source file.
struct Object {
    /// In the cache.
    std::string entry;
    /// The source, then its headers in the order of their first inclusion.
    std::vector<const Inclusion*> inputs;
    std::string warnings;
    /// False if nothing could show later that it is still current.
    bool is_reusable = true;
};

/// The files in the make rule that gcc's -M wrote, for a target of one word.
std::vector<std::string> prerequisites(std::string_view rule);

/// The programs that a command runs: the compiler, and its plugins.
std::vector<const SeenFile*> programs_of(std::span<const std::string> command, SeenFiles& files);

/// For each recipe, an object for each of its units. Compiles, on every processor, those that the cache lacks.
/// Throws InputError with the compiler's messages.
std::vector<std::vector<Object>> compile(Build& build, std::span<const Recipe* const> recipes);

}  // namespace verbsim::sim
