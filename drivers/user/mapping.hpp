// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/abi/rdma/verbs.h"
#include "drivers/transport/work.hpp"

namespace verbsim::drivers::user {

/// Zeroed memory that one context can map. What the process has mapped stays there, of no effect, after this has gone.
class Mapping {
public:
    /// Empty if there is no room. It may sleep, as may the destructor.
    Mapping(ib_udata& udata, std::uint64_t bytes);
    Mapping(Mapping&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)), memory_(other.memory_) {}
    Mapping& operator=(Mapping&&) = delete;
    ~Mapping();

    explicit operator bool() const { return entry_ != nullptr; }
    /// What to give mmap.
    [[nodiscard]] std::uint64_t offset() const;
    [[nodiscard]] std::uint32_t bytes() const;

    [[nodiscard]] std::byte* at(std::size_t offset) const { return memory_ + offset; }
    /// A word through which the two sides hand entries over.
    template <class Word>
    [[nodiscard]] std::atomic_ref<Word> word(std::size_t offset) const {
        return std::atomic_ref(*reinterpret_cast<Word*>(at(offset)));
    }

private:
    rdma_user_mmap_entry* entry_ = nullptr;
    std::byte* memory_ = nullptr;
};

/// A private copy of what the process may be changing: the compiler may not go back to the original for any of it.
template <class T>
T snapshot_of(const std::byte* shared) {
    T copy;
    std::memcpy(&copy, shared, sizeof(copy));
    asm volatile("" : : "r"(&copy) : "memory");
    return copy;
}

/// Copies `count` elements of a scatter list.
inline void read_list(arena::Vector<ib_sge>& list, const std::byte* shared, std::uint32_t count) {
    transport::copy_list(list, {reinterpret_cast<const ib_sge*>(shared), count});
}

/// Stands for the list of a malformed receive request. No key is 0, so the message that takes it fails.
inline constexpr ib_sge unusable_buffer{.addr = 0, .length = UINT32_MAX, .lkey = 0};

/// 0 or -EFAULT.
int put_bytes(void* user_address, const void* bytes, std::size_t size);

/// The answer to a command; -EINVAL if the process has left too little room for it.
template <class Answer>
int reply(ib_udata& udata, const Answer& answer) {
    return udata.outlen < sizeof(answer) ? -EINVAL : put_bytes(udata.outbuf, &answer, sizeof(answer));
}

/// The driver's part of a command: 0, -EINVAL if it is too short, or -EFAULT.
int read_command(const ib_udata& udata, void* command, std::size_t size);

}  // namespace verbsim::drivers::user
