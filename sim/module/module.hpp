// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/base/machine.hpp"
#include "sim/module/build_options.hpp"

struct verbsim_parameter;

namespace verbsim::sim {

class Core;

struct Parameter {
    /// As typed: NAME, or MODULE.NAME.
    std::string name;
    std::string value;
};

/// A module that is mapped and bound, but whose init function has not run.
struct Module {
    std::string name;
    /// The `.c` file, folder or built module that it came from, as an absolute path.
    std::filesystem::path source;
    /// The shared object that is mapped.
    std::filesystem::path binary;
    /// Of the user's sources and headers alone, whatever their paths, so it survives a move or a new compiler.
    std::string source_digest;
    /// Of the machine code.
    std::string code_digest;
    Image image;
    /// Either may be null.
    int (*init)() = nullptr;
    void (*exit)() = nullptr;
    std::vector<const verbsim_parameter*> parameters = {};
    /// Unmaps it when the last copy goes.
    std::shared_ptr<void> mapping;
    /// For a patch: the core's functions that it replaces for as long as it is mapped.
    std::vector<std::string> replaced = {};
    /// Its position among the machine's images.
    int image_index = -1;
    /// For a part of a tree's core: the positions, among those, of the ones that it imports from.
    std::vector<std::size_t> needs = {};
    /// False if `init` is null, or is only what a tree's module loader does for any module.
    bool has_own_init = true;
};

/// A `.c` file, a folder or a built module, and how to use it.
struct ModuleSource {
    std::filesystem::path path;
    BuildOptions build = {};
    bool is_patch = false;
};

/// Builds each source against the core's headers, or takes it from the cache, maps it, binds its imports to the
/// kernel's and the core's exports and to those of the modules before it, and sets the parameters. Needs a Machine, to
/// which it adds the images in order. Throws InputError for a compile error, an unknown symbol, or a parameter that is
/// unknown or has a bad value.
std::vector<Module> load_modules(Core& core, const std::vector<ModuleSource>& sources,
                                 const std::vector<Parameter>& parameters);

}  // namespace verbsim::sim
