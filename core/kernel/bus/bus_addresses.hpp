// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

/// A card's registers by their physical addresses, as a process's page tables reach them.
namespace verbsim::kernel::pci {

/// Whether the range lies in the pages of one BAR.
bool is_in_bar(std::uint64_t address, std::uint64_t bytes);

/// Each is one step for each aligned piece of up to 8 bytes. A process may do as it likes, so an access that no card
/// answers is no finding: it reads all ones, or is lost.
void read_bar(std::uint64_t address, std::span<std::byte> into);
void write_bar(std::uint64_t address, std::span<const std::byte> from);

}  // namespace verbsim::kernel::pci
