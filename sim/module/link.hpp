// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "sim/module/compile.hpp"
#include "sim/module/elf_file.hpp"

namespace verbsim::sim {

/// The code of vmlinux's helpers and glue.
inline constexpr std::string_view glue_section = ".verbsim.glue";

/// A shared object that `link` made. Its imports are hidden, so the host's dynamic linker binds none of them.
struct BuiltModule {
    std::string name;
    /// Of the user's sources and headers alone; for a part of a tree's core, of all that it read of the tree.
    std::string source_digest;
    std::filesystem::path path;
    ElfFile file;
};

/// Links the objects, unless the cache has the result, and gives its entry. Throws InputError with the linker's
/// message.
std::string link(Build& build, const Recipe& recipe, std::span<const Object> objects);

/// Throws InputError unless `link` made the file.
BuiltModule read_built_module(const std::filesystem::path& path);

/// The same, and unless it was built with the headers that `build` has.
BuiltModule open_built_module(const std::filesystem::path& path, Build& build);

}  // namespace verbsim::sim
