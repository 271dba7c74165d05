// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/link.hpp"

#include <algorithm>
#include <set>

#include "core/base/machine.hpp"
#include "core/base/text.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/tool.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// A section of lines: the format, the module's name, its source digest, and "DIGEST PATH" for each kernel header.
constexpr std::string_view label_section = ".verbsim";
/// Changes whenever the steps of linking do.
constexpr std::string_view label_format = "verbsim module 1";
constexpr std::size_t first_header_line = 3;

std::string label_for(const std::string& name, const std::vector<Object>& objects) {
    const std::string root = fs::weakly_canonical(data_root()) / "";
    Digest sources;
    std::set<std::string> headers;
    for (const Object& object : objects) {
        for (const Input& input : object.inputs) {
            const std::string& path = input.path.native();
            if (path.starts_with(root + "core/include/") || path.starts_with(root + "core/abi/")) {
                headers.insert(input.digest + " " + path.substr(root.size()));
            } else {
                sources.add(input.digest);
            }
        }
    }
    std::vector<std::string> lines{std::string(label_format), name, sources.hex()};
    lines.insert(lines.end(), headers.begin(), headers.end());
    return join(lines, "\n");
}

/// The dynamic linker takes this as a hint, so a module's pointers repeat between processes.
std::uint64_t preferred_address(const std::string& name) {
    constexpr std::uint64_t first = 0x3000'0000'0000;
    constexpr std::uint64_t slots = 1U << 14U;
    constexpr std::uint64_t slot_bytes = 1U << 26U;
    return first + Digest().add(name).low_word() % slots * slot_bytes;
}

/// Writes objcopy's lists of the imports' new names.
void list_imports(const fs::path& folder) {
    std::string renamings = "# old new\n";
    std::string names = "# new\n";
    const ElfFile merged(folder / "merged.o");
    for (const ElfFile::Symbol& symbol : merged.symbols()) {
        // The linker defines these, the bounds of the per-CPU section among them.
        if (symbol.defined || symbol.name == "_GLOBAL_OFFSET_TABLE_" || symbol.name.ends_with("_verbsim_percpu")) {
            continue;
        }
        // Only the constructor that is dropped calls __tsan_init.
        const bool optional = symbol.weak || symbol.name == "__tsan_init";
        const std::string_view prefix = optional ? optional_import_prefix : required_import_prefix;
        renamings += fmt::format("{0} {1}{0}\n", symbol.name, prefix);
        names += fmt::format("{}{}\n", prefix, symbol.name);
    }
    write_file_atomically(folder / "renamings", renamings);
    write_file_atomically(folder / "imports", names);
}

void link_in(const fs::path& folder, const std::string& name, const std::vector<Object>& objects) {
    const std::string failure = "the module " + name + " does not link";
    std::vector<std::string> merge{"gcc", "-r", "-nostdlib", "-fno-use-linker-plugin", "-o", "merged.o"};
    for (const Object& object : objects) {
        merge.push_back(object.path);
    }
    merge.emplace_back("-lgcc");
    Tool(merge, folder).output_or_throw(failure);

    list_imports(folder);
    Tool({"objcopy", "--redefine-syms=renamings", "--weaken-symbols=imports", "--remove-section=.init_array*",
          "--remove-section=.fini_array*", fmt::format("--add-section={}=label", label_section), "merged.o"},
         folder)
        .output_or_throw(failure);

    // The static relocations stay in the file to say which line uses an import.
    Tool({"ld", "-shared", "-Bsymbolic", "-z", "now", "-z", "relro", "-z", "noexecstack", "--eh-frame-hdr",
          "--emit-relocs", fmt::format("-Ttext-segment={:#x}", preferred_address(name)), "-o", "module.so", "merged.o"},
         folder)
        .output_or_throw(failure);
}

BuiltModule read_label(const fs::path& path) {
    ElfFile file(path);
    if (!file.is_shared_object() && !file.section(".modinfo").empty()) {
        throw InputError(
            "{} was built for a real kernel, and verbsim runs modules from source; name its .c file or "
            "the folder with its Kbuild",
            path.string());
    }
    const std::vector<std::string_view> lines = split(file.section(label_section), '\n');
    if (!file.is_shared_object() || lines.size() < first_header_line || lines[0] != label_format) {
        throw InputError("{} is not a module that this verbsim built; name a .c file or a folder with a Kbuild",
                         path.string());
    }
    return {std::string(lines[1]), std::string(lines[2]), path, std::move(file)};
}

}  // namespace

BuiltModule link(const std::string& name, const std::vector<Object>& objects, const Cache& cache) {
    const std::string label = label_for(name, objects);
    Digest key = Digest().add(label);
    for (const Object& object : objects) {
        key.add(object.path.filename().string());
    }
    const std::string entry = fmt::format("modules/{}-{}.so", name, key.hex());
    try {
        return read_label(cache.entry(entry));
    } catch (const InputError&) {
        // An entry that is absent or cut short is made afresh.
    }
    const ScratchFolder scratch = cache.scratch();
    write_file_atomically(scratch.path() / "label", label);
    link_in(scratch.path(), name, objects);
    cache.publish(scratch.path() / "module.so", entry);
    return read_label(cache.entry(entry));
}

BuiltModule open_built_module(const fs::path& path) {
    BuiltModule built = read_label(path);
    const std::vector<std::string_view> lines = split(built.file.section(label_section), '\n');
    for (auto line = lines.begin() + first_header_line; line != lines.end(); ++line) {
        const std::size_t space = line->find(' ');
        const std::string_view header = line->substr(space + 1);
        if (digest_of_text_file(data_root() / header) != line->substr(0, space)) {
            throw InputError("{} was built with another version of {}; name its source instead", path.string(), header);
        }
    }
    const std::vector<ElfFile::Symbol> symbols = built.file.symbols();
    const auto comes_with_hooks = [](const ElfFile::Symbol& symbol) { return symbol.name.ends_with("__tsan_init"); };
    if (checks_are_on && std::none_of(symbols.begin(), symbols.end(), comes_with_hooks)) {
        throw InputError("{} was built for --no-checks, so it cannot be checked; name its source instead",
                         path.string());
    }
    return built;
}

}  // namespace verbsim::sim
