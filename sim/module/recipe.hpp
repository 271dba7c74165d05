// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/module/build_options.hpp"
#include "sim/module/headers.hpp"

namespace verbsim::sim {

/// What one image is made of. Files and folders go by their names in `Roots`.
struct Recipe {
    struct Unit {
        enum class Role {
            plain,
            /// Linux's own, but so simple that a finding belongs to its caller.
            helper,
            /// Ours, for a Linux tree. It has no hooks, and its symbols win over the tree's.
            glue,
        };

        std::string source;
        /// All that kbuild would pass, but for the names of the module and the file.
        std::vector<std::string> flags;
        /// These follow the simulator's.
        std::vector<std::string> last_flags = {};
        Role role = Role::plain;
    };

    std::string name;
    /// Where the compiler runs.
    std::string folder;
    /// What __FILE__ is relative to.
    std::string home;
    std::vector<Unit> units = {};
    std::vector<std::string> link_flags = {};
    std::vector<std::string> link_scripts = {};
    BuildOptions options = {};
    /// A part of a Linux tree's core, rather than code under test.
    bool is_core = false;

    [[nodiscard]] bool is_vmlinux() const { return is_core && name == "vmlinux"; }
};

/// As kbuild makes a module's name of a file's: "my-driver" gives "my_driver".
std::string module_name_from(std::string_view stem);

/// The text of a source file or makefile. Throws InputError if it is missing, empty, binary or huge.
std::string read_source(const std::filesystem::path& path);

/// As the shell under kbuild would split a command line, but with no expansions.
std::vector<std::string> shell_words(std::string_view line);

/// A module with no source of its own yet, whose files are in the folder `home`.
Recipe empty_module(std::string name, const std::string& home, const Headers& headers);

/// The module that is one file, with no Kbuild.
Recipe recipe_of_file(const std::string& source, const Headers& headers);

}  // namespace verbsim::sim
