// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <memory>

#include "uapi/bridge/address_space.hpp"

namespace verbsim::uapi::bridge {

/// Pages of a real process, in the simulator's own address space.
using PageStore = std::shared_ptr<std::byte>;

/// The pages themselves, of a shared mapping. Null if nothing leads to the file that is mapped.
PageStore share_pages(AddressSpace& space, const HostMapping& mapping, std::uintptr_t address, std::size_t bytes);
/// A copy of what they hold now. Null if memory is short.
PageStore copy_pages(AddressSpace& space, std::uintptr_t address, std::size_t bytes);

/// Moves bytes to or from a store. False if its file has been cut short.
bool access_store(std::byte* stored, std::span<const std::byte> bytes, check::Access access);

}  // namespace verbsim::uapi::bridge
