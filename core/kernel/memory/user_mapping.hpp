// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <span>

#include "core/abi/mm.h"
#include "core/base/arena.hpp"
#include "core/kernel/memory/page.hpp"

namespace verbsim::kernel {

/// Kernel pages that processes may map. If the kernel frees them first, the processes keep their contents.
struct SharedRun;

/// The whole of a `vm_area_struct`: every one that a file's `mmap` is given must be one of these. It stays where it
/// was made. No member is a switch point, apart from what `close` calls and an access to registers.
class UserMapping : public vm_area_struct {
public:
    /// A stretch of the area that has memory behind it.
    struct Piece {
        /// From `vm_start`.
        std::size_t offset;
        std::size_t bytes;
        SharedRun* run;
        std::size_t run_offset;

        /// If so it has no memfd, and only `read` and `write` reach it.
        [[nodiscard]] bool is_registers() const;
        /// After `share_with_host`: the memfd that holds the run, for as long as the piece exists.
        [[nodiscard]] int descriptor() const;
        [[nodiscard]] std::uint64_t file_offset() const;
    };

    /// `protection` and `flags` are mmap's; `start` and `bytes` are whole pages.
    UserMapping(std::uintptr_t start, std::size_t bytes, int protection, int flags, std::uint64_t offset_bytes);
    UserMapping(const UserMapping&) = delete;
    UserMapping& operator=(const UserMapping&) = delete;
    ~UserMapping();

    /// What munmap does after an `mmap` that succeeded: calls `vm_ops->close`.
    void close();

    /// A simulated process's loads and stores. Both return the number of bytes done, which stops short at the end of
    /// the area. A page with nothing behind it reads as zeroes, and ignores writes.
    std::size_t read(std::uintptr_t address, std::span<std::byte> into);
    std::size_t write(std::uintptr_t address, std::span<const std::byte> from);

    /// Puts `bytes` of kernel memory, or of a BAR, at `address`. Gives 0 or a negative errno.
    int insert(std::uintptr_t address, std::byte* memory, std::size_t bytes);
    /// Takes the memory away from a range.
    void zap(std::uintptr_t address, std::size_t bytes);

    /// After `share_with_host`: moves the area's memory into another memfd, from `offset` on. False if it has only a
    /// part of some run, or if a run or its new place is in use by another area.
    bool move_into(int descriptor, std::uint64_t offset);

    /// Calls `visit(piece)` under a Guard.
    void visit_pieces(const std::function<void(const Piece&)>& visit) const;

private:
    /// The physical address, if the range lies in a card's registers; or else 0.
    [[nodiscard]] std::uint64_t registers_at(std::uintptr_t address, std::size_t bytes) const;
    template <class Copy>
    std::size_t each_piece(std::uintptr_t address, std::size_t total, Copy copy);

    arena::Vector<Piece> pieces_;
};

/// From now on, each `vmalloc_user` allocation and each other run of pages that gets mapped moves into a memfd of its
/// own, which a real process can map. No snapshot can hold such a machine.
void share_with_host();

/// For the allocator. The first says false if the host has no descriptor or mapping left.
bool offer_to_users(void* memory, std::size_t bytes);
void withdraw_from_users(const void* memory, std::size_t bytes);

}  // namespace verbsim::kernel
