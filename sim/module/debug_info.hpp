// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "sim/module/elf_file.hpp"
#include "sim/module/symbols.hpp"

struct Dwarf;

namespace verbsim::sim {

/// The symbols and debug information in one ELF file; it never looks in another. Addresses are the file's own,
/// and so are the names of source files.
class DebugInfo {
public:
    explicit DebugInfo(ElfFile file);

    /// The calls in progress at an instruction, innermost first; empty if nothing is known of it.
    [[nodiscard]] std::vector<Frame> frames(std::uint64_t address) const;
    /// Where the code of each statement starts. The frames name no function.
    [[nodiscard]] std::vector<std::pair<std::uint64_t, Frame>> statements() const;
    /// The starts and ends of the code of the source files that `wanted` likes the names of.
    [[nodiscard]] std::vector<std::pair<std::uint64_t, std::uint64_t>> code_of(
        const std::function<bool(std::string_view)>& wanted) const;
    /// Null if no function or variable holds the address.
    [[nodiscard]] const ElfFile::Symbol* symbol_at(std::uint64_t address) const;

private:
    struct Index;

    ElfFile file_;
    std::vector<ElfFile::Symbol> symbols_;
    std::shared_ptr<Dwarf> dwarf_;
    std::shared_ptr<Index> index_;
};

}  // namespace verbsim::sim
