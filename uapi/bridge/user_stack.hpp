// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>

#include "uapi/bridge/address_space.hpp"

namespace verbsim::uapi::bridge {

/// Where a thread of a real process was. It is a copy of the top of its stack, which is unwound only if it is shown.
struct UserStack {
    struct Registers {
        std::uintptr_t pc = 0;
        std::uintptr_t stack = 0;
        std::optional<std::uintptr_t> frame;
    };

    UserStack(AddressSpace& space, Registers where);

    /// The innermost few frames that are neither libc's, rdma-core's nor ours, each on an indented line. The process
    /// must still be there.
    [[nodiscard]] std::string describe(int thread) const;

    Registers registers;
    std::vector<std::byte> bytes;
};

}  // namespace verbsim::uapi::bridge
