// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/descriptor.hpp"
#include "core/kernel/memory/user_mapping.hpp"
#include "uapi/bridge/register_ring.h"

namespace verbsim::uapi::bridge {

/// Carries a real process's loads and stores to the registers that it has mapped. Making and destroying it may sleep.
class MappedRegisters {
public:
    /// `start` is the address in the process at which they begin.
    MappedRegisters(kernel::UserMapping& mapping, std::uintptr_t start);
    MappedRegisters(const MappedRegisters&) = delete;
    MappedRegisters& operator=(const MappedRegisters&) = delete;
    ~MappedRegisters();

    /// The memfd with the ring, once; -1 if the host had none to give.
    Descriptor take_file() { return std::move(file_); }

    /// Delivers all that any process has posted. A system call starts with this, so that it overtakes no doorbell.
    /// False if there was nothing.
    static bool deliver_all();

private:
    static void poll(void* unused);
    void carry_out(bridge_access& access);
    void free_finished();

    kernel::UserMapping& mapping_;
    std::uintptr_t start_;
    Descriptor file_;
    bridge_register_ring* ring_ = nullptr;
    /// The process may have spoilt the ring's.
    std::uint64_t freed_ = 0;
};

}  // namespace verbsim::uapi::bridge
