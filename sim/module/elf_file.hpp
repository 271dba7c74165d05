// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

struct Elf;

namespace verbsim::sim {

/// An x86-64 ELF file, open for reading. Addresses are the file's own, and names last as long as the object.
class ElfFile {
public:
    struct Symbol {
        std::string_view name;
        std::uint64_t address;
        std::uint64_t bytes;
        bool defined;
        bool weak;
        bool local;
        /// A function or a variable, rather than a section, a file or a label.
        bool names_memory;
    };

    struct Relocation {
        std::uint64_t address;
        std::uint32_t type;
        std::string_view symbol;
        std::int64_t addend;
        /// For the dynamic linker to apply; otherwise a record of what the static linker did.
        bool dynamic;
        /// The file does not define the symbol.
        bool is_import;
        bool weak;
    };

    struct Segment {
        std::uint32_t type;
        bool writable;
        std::uint64_t start;
        std::uint64_t end;
    };

    /// Throws InputError if it is no such file, or is cut short.
    explicit ElfFile(const std::filesystem::path& path);

    [[nodiscard]] bool is_shared_object() const;
    /// A section's bytes; empty if there is none by that name.
    [[nodiscard]] std::string_view section(std::string_view name) const;
    /// The addresses that a section takes; empty if there is none by that name.
    [[nodiscard]] Segment extent_of(std::string_view section) const;
    [[nodiscard]] std::vector<Symbol> symbols() const;
    /// Only those that are not static: the imports, and what others could import.
    [[nodiscard]] std::vector<Symbol> dynamic_symbols() const;
    /// Where in the file each import's byte of visibility is.
    [[nodiscard]] std::vector<std::uint64_t> import_visibility_offsets() const;
    /// Those of code and data, without the debug information's.
    [[nodiscard]] std::vector<Relocation> relocations() const;
    [[nodiscard]] std::vector<Segment> segments() const;
    [[nodiscard]] Elf* handle() const { return elf_.get(); }

private:
    std::shared_ptr<Elf> elf_;
};

}  // namespace verbsim::sim
