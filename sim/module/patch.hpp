// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "sim/module/mapping.hpp"

namespace verbsim::sim {

/// While it lasts, each of the RDMA core's exported functions that the module also defines leads to the module's.
/// Make and end it while no task runs.
class Patch {
public:
    /// Throws InputError if the module defines some other export of the kernel's, or one that is replaced already.
    explicit Patch(const Mapping& module);

    /// As the module names them.
    [[nodiscard]] const std::vector<std::string>& replaced() const { return replaced_; }

private:
    class Jump {
    public:
        using Code = std::array<unsigned char, 13>;

        Jump(void* from, const void* to);
        Jump(const Jump&) = delete;
        Jump& operator=(const Jump&) = delete;
        ~Jump();

    private:
        void* from_;
        Code original_;
    };

    std::vector<std::string> replaced_;
    std::deque<Jump> jumps_;
};

/// Throws the InputError for a patch that changes nothing.
[[noreturn]] void refuse_idle_patch(const Mapping& module);

}  // namespace verbsim::sim
