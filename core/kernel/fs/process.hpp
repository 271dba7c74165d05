// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/abi/services.h"
#include "core/kernel/fs/file.hpp"
#include "core/kernel/memory/user_memory.hpp"

namespace verbsim::kernel {

/// A client: a real process behind the bridge, or a simulated one in a scenario. A task acts for one from
/// `use_user_memory(&process)` on. After a fork or an exec, a real process is another one.
class Process : public UserMemory, public verbsim_process {
public:
    Process();

    /// Gives the process a descriptor for `file`, with close-on-exec set and a reference of its own; or -EMFILE.
    virtual int install(File& file) = 0;
    /// Takes back a descriptor that the current call installed.
    virtual void uninstall(int descriptor) = 0;
    /// With a reference for the caller; null if the descriptor is not open, or is none of ours.
    virtual File* find(int descriptor) = 0;

    Process* as_process() final { return this; }
    /// Tells the core that the process has gone. It may sleep.
    void release_core_data();

    std::array<char, 16> comm{};
    /// No two processes have the same, so it tells whether a file is used by the one that opened it.
    const std::uint64_t credentials;

protected:
    ~Process() = default;
};

/// The process for which the current task acts. There must be one.
Process& current_process();
/// The current process's, or 0 for a task that acts for none.
std::uint64_t current_credentials();
/// True for a task that acts for no process, too.
bool is_privileged();

}  // namespace verbsim::kernel
