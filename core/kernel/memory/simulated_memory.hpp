// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/arena_containers.hpp"
#include "core/kernel/memory/user_memory.hpp"

namespace verbsim::kernel {

/// The buffers of a simulated process. Its addresses are unmapped in verbsim itself, so a module that follows one
/// directly crashes, as with SMAP. Pages that are neighbours to the user are not so in the kernel.
class SimulatedMemory final : public UserMemory {
public:
    /// Zeroed memory, or 0.
    std::uintptr_t map(std::size_t bytes, bool writable);
    void unmap(std::uintptr_t address, Call call);
    void unmap_all(Call call);
    /// Addresses that no buffer will have.
    std::uintptr_t reserve(std::size_t bytes);

    std::size_t read(std::uintptr_t address, std::span<std::byte> into) override;
    std::size_t write(std::uintptr_t address, std::span<const std::byte> from) override;
    page* hold(std::uintptr_t address, bool for_writing) override;

private:
    struct Region {
        bool writable;
        arena::Vector<page*> pages = {};
    };

    [[nodiscard]] page* page_at(std::uintptr_t address, bool for_writing) const;
    template <class Copy>
    std::size_t each_piece(std::uintptr_t address, std::size_t total, bool for_writing, Copy copy);

    unsigned guard_ = 0;
    std::uintptr_t next_address_ = 0x2000'0000'0000;
    arena::Map<std::uintptr_t, Region> regions_;
};

}  // namespace verbsim::kernel
