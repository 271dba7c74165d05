// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/link.hpp"

#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/base/text.hpp"
#include "core/check/memory.hpp"
#include "sim/module/records.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;
using Role = Recipe::Unit::Role;

/// A section of lines: the format, the module's name, its source digest, the name of its headers, and "DIGEST NAME" for
/// each of those that it read.
constexpr std::string_view label_section = ".verbsim";
/// Changes whenever the steps of linking do.
constexpr std::string_view label_format = "verbsim module 2";
constexpr std::size_t first_header_line = 4;

/// No constructor may run on the host, before the imports are bound.
constexpr std::string_view own_script =
    "SECTIONS {{ {} : {{ INPUT_SECTION_FLAGS (SHF_EXECINSTR) glue/*(*) }}\n"
    "/DISCARD/ : {{ *(.init_array* .fini_array* .ctors* .dtors*) }} }} INSERT AFTER .text;\n";

std::string digest_of_tree_files(const Build& build, std::span<const Object> objects) {
    SeenSet files;
    for (const Object& object : objects) {
        for (const Inclusion* input : object.inputs) {
            files.insert(input->file);
        }
    }
    std::set<std::string> lines;
    for (const SeenFile* file : files) {
        if (is_within(file->name, Roots::tree_name)) {
            lines.insert(file->name.substr(Roots::tree_name.size()) + build.files.digest_of(*file));
        }
    }
    return digest_of(join({lines.begin(), lines.end()}, "\n"));
}

/// Adds the lines for the kernel's headers to `headers`.
std::string digest_of_own_files(const Build& build, const Recipe& recipe, std::span<const Object> objects,
                                std::set<std::string>& headers) {
    Digest digest;
    for (std::size_t index = 0; index < objects.size(); ++index) {
        std::set<fs::path> counted;
        for (const Inclusion* input : objects[index].inputs) {
            const std::string name = fs::path(input->file->name).lexically_normal();
            const std::string& contents = build.files.digest_of(*input->file);
            std::error_code error;
            if (recipe.units[index].role == Role::glue || (!counted.empty() && build.headers.holds(name))) {
                headers.insert(contents + " " + name);
            } else if (counted.insert(fs::weakly_canonical(build.headers.roots.path_of(input->file->name), error))
                           .second) {
                digest.add(contents);
            }
        }
    }
    return digest.hex();
}

std::string label_for(const Build& build, const Recipe& recipe, std::span<const Object> objects) {
    std::set<std::string> headers;
    std::vector<std::string> lines{
        std::string(label_format), recipe.name,
        recipe.is_core ? digest_of_tree_files(build, objects) : digest_of_own_files(build, recipe, objects, headers),
        build.headers.name};
    lines.insert(lines.end(), headers.begin(), headers.end());
    return join(lines, "\n");
}

/// The dynamic linker takes this as a hint, so a module's pointers repeat between processes.
std::uint64_t preferred_address(const std::string& name) {
    constexpr std::uint64_t first = 0x3000'0000'0000;
    return first + Digest().add(name).low_word() % Images::slots * Images::slot_bytes;
}

std::vector<std::string> link_command(const Recipe& recipe) {
    std::vector<std::string> command{
        "gcc",
        "-shared",
        "-nostdlib",
        "-fno-use-linker-plugin",
        "-fuse-ld=bfd",
        "-Town.lds",
        fmt::format("-Wl,-Bsymbolic,-z,now,-z,relro,-z,noexecstack,--eh-frame-hdr,--build-id=none,-Ttext-segment={:#x}",
                    preferred_address(recipe.name))};
    // The static relocations say which line uses an import, and where the counters of coverage are.
    if (!recipe.is_core || recipe.options.coverage) {
        command.emplace_back("-Wl,--emit-relocs");
    }
    for (const std::string& script : recipe.link_scripts) {
        command.push_back("-T" + script);
    }
    for (const std::string& flag : recipe.link_flags) {
        command.insert(command.end(), {"-Xlinker", flag});
    }
    command.insert(command.end(), {"-o", "module.so", "label.s"});
    return command;
}

void hide_imports(const fs::path& path) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    for (const std::uint64_t offset : ElfFile(path).import_visibility_offsets()) {
        const char hidden = STV_HIDDEN;
        if (pwrite(file.get(), &hidden, 1, static_cast<off_t>(offset)) != 1) {
            throw InputError("cannot write {}: {}", path.string(), std::strerror(errno));
        }
    }
}

void link_in(const fs::path& folder, const Build& build, const Recipe& recipe, std::span<const Object> objects) {
    write_file_atomically(folder / "label.s", fmt::format(".section {},\"\"\n.incbin \"label\"\n", label_section));
    write_file_atomically(folder / "own.lds", fmt::format(own_script, glue_section));
    std::vector<std::string> command = link_command(recipe);
    for (std::size_t index = 0; index < objects.size(); ++index) {
        // The script and the linker's messages go by these names.
        const Recipe::Unit& unit = recipe.units[index];
        const fs::path name =
            fmt::format("{}/{}-{}.o", recipe.is_vmlinux() && unit.role != Role::plain ? "glue" : "unit", index,
                        module_name_from(fs::path(unit.source).stem().string()));
        fs::create_directories(folder / name.parent_path());
        fs::create_symlink(build.cache.path_of(objects[index].entry), folder / name);
        command.push_back(name);
    }
    command.emplace_back("-lgcc");
    Tool(command, folder, build.tool_options()).output_or_throw("the module " + recipe.name + " does not link");
    hide_imports(folder / "module.so");
}

}  // namespace

std::string link(Build& build, const Recipe& recipe, std::span<const Object> objects) {
    const std::string label = label_for(build, recipe, objects);
    Digest key = Digest().add(label).add(own_script).add(join(link_command(recipe), "\n"));
    for (std::size_t index = 0; index < objects.size(); ++index) {
        key.add(objects[index].entry).add_word(static_cast<std::uint64_t>(recipe.units[index].role));
    }
    for (const std::string& script : recipe.link_scripts) {
        key.add(build.files.digest_of(build.files.at(script)));
    }
    const std::string note = "modules/" + key.hex();
    if (const std::optional<std::string> entry = build.cache.read(note); entry && build.cache.holds(*entry)) {
        return *entry;
    }
    const ScratchFolder scratch = build.cache.scratch();
    write_file_atomically(scratch.path() / "label", label);
    link_in(scratch.path(), build, recipe, objects);
    std::string entry = build.cache.keep(scratch.path() / "module.so", "modules/" + recipe.name + "-", ".so");
    build.cache.write(note, entry);
    return entry;
}

BuiltModule read_built_module(const fs::path& path) {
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

BuiltModule open_built_module(const fs::path& path, Build& build) {
    BuiltModule built = read_built_module(path);
    const std::vector<std::string_view> lines = split(built.file.section(label_section), '\n');
    if (lines[first_header_line - 1] != build.headers.name) {
        throw InputError("{} was built for {}, not for {}; name its source instead", path.string(),
                         lines[first_header_line - 1], build.headers.name);
    }
    for (auto line = lines.begin() + first_header_line; line != lines.end(); ++line) {
        const std::size_t space = line->find(' ');
        const std::string header(line->substr(space + 1));
        if (build.files.digest_of(build.files.at(header)) != line->substr(0, space)) {
            throw InputError("{} was built with another version of {}; name its source instead", path.string(),
                             build.headers.roots.shown(header));
        }
    }
    const std::vector<ElfFile::Symbol> symbols = built.file.symbols();
    const auto comes_with_hooks = [](const ElfFile::Symbol& symbol) { return symbol.name == "__tsan_init"; };
    if (check::needs_hooks() && std::none_of(symbols.begin(), symbols.end(), comes_with_hooks)) {
        throw InputError("{} was built for --no-checks, so it cannot be checked; name its source instead",
                         path.string());
    }
    return built;
}

}  // namespace verbsim::sim
