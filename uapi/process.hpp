// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/kernel/memory/user_memory.hpp"
#include "uapi/file.hpp"

namespace verbsim::uapi {

/// A client: a real process behind the bridge, or a simulated one in a scenario. A task acts for one from
/// `kernel::use_user_memory(&process)` on.
class Process : public kernel::UserMemory {
public:
    /// Gives the process a descriptor for `file`, with close-on-exec set and a reference of its own; or -EMFILE.
    virtual int install(File& file) = 0;
    /// Takes back a descriptor that the current call installed.
    virtual void uninstall(int descriptor) = 0;
    /// With a reference for the caller; null if the descriptor is not open, or is none of ours.
    virtual File* find(int descriptor) = 0;

    int pid = 0;
    std::array<char, 16> comm{};
    /// CAP_NET_ADMIN, CAP_NET_RAW and CAP_NET_BIND_SERVICE, on the simulated machine.
    bool privileged = true;

protected:
    ~Process() = default;
};

/// The process for which the current task acts. There must be one.
Process& current_process();

}  // namespace verbsim::uapi
