// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/module/build_options.hpp"
#include "sim/module/cache.hpp"

namespace verbsim::sim {

/// What one module is made of. Paths are absolute.
struct Recipe {
    struct Unit {
        std::filesystem::path source;
        /// The user's own, which may name paths relative to the recipe's folder.
        std::vector<std::string> flags;
    };

    std::string name;
    std::filesystem::path folder;
    std::vector<Unit> units;
    BuildOptions options = {};
};

/// As kbuild makes a module's name of a file's: "my-driver" gives "my_driver".
std::string module_name_from(std::string_view stem);

/// The text of a source file or makefile. Throws InputError if it is missing, empty, binary or huge.
std::string read_source(const std::filesystem::path& path);

Recipe recipe_of_file(const std::filesystem::path& source);

/// The modules that the folder's Kbuild or Makefile lists, in its order. Throws InputError if there is none.
std::vector<Recipe> recipes_of_folder(const std::filesystem::path& folder, const Cache& cache);

}  // namespace verbsim::sim
