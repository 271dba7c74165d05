// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/module/roots.hpp"

namespace verbsim::sim {

using Variables = std::map<std::string, std::string, std::less<>>;

/// What modules are compiled against: the simulated kernel's headers and a core's. Files go by their names in `roots`.
struct Headers {
    /// A module that was built against one does not load with another.
    std::string name;
    Roots roots = {};
    /// What lies in these is no part of a module's source, and a frame in it is a call of the kernel's.
    std::vector<std::string> folders = {};
    /// What kbuild's top Makefile hands down: LINUXINCLUDE, KBUILD_CFLAGS and the like.
    Variables variables = {};
    /// The CONFIG_ options that are set.
    Variables options = {};
    /// The generated header that defines them, if there is one.
    std::string options_header = {};
    /// What is compiled into every module, and added to the script that links it.
    std::vector<std::string> module_glue = {};
    std::vector<std::string> module_scripts = {};
    /// What some files of a tree need to be a module on their own, by their names.
    struct Needs {
        std::vector<std::string> flags;
        std::vector<std::string> sources;
    };
    std::map<std::string, Needs> needs = {};

    /// Empty if it is not set.
    [[nodiscard]] std::string_view variable(std::string_view wanted) const;
    /// `file` has no ".." in it.
    [[nodiscard]] bool holds(std::string_view file) const;
    [[nodiscard]] bool are_of_a_tree() const { return !roots.tree.empty(); }
};

/// The hand-written ones: the simulated kernel's, and with `rdma` those of the built-in core.
Headers own_headers(bool rdma);

}  // namespace verbsim::sim
