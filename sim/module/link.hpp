// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/module/cache.hpp"
#include "sim/module/compile.hpp"
#include "sim/module/elf_file.hpp"

namespace verbsim::sim {

/// A built module's imports are weak and carry one of these prefixes, so the host's dynamic linker leaves them null.
inline constexpr std::string_view required_import_prefix = "verbsim.needs.";
inline constexpr std::string_view optional_import_prefix = "verbsim.wants.";

/// A shared object that `link` made.
struct BuiltModule {
    std::string name;
    std::string source_digest;
    std::filesystem::path path;
    ElfFile file;
};

/// Links the objects, unless the cache has the result. Throws InputError with the linker's message.
BuiltModule link(const std::string& name, const std::vector<Object>& objects, const Cache& cache);

/// Throws InputError unless `link` made the file, with the kernel headers that this verbsim has.
BuiltModule open_built_module(const std::filesystem::path& path);

}  // namespace verbsim::sim
