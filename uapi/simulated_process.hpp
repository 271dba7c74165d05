// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

#include "core/kernel/memory/simulated_memory.hpp"
#include "uapi/services.hpp"

namespace verbsim::kernel {
class UserMapping;
}

namespace verbsim::uapi {

/// A process that a scenario or a test plays, in either engine. Its threads are the tasks that have called `enter`.
///
/// The system calls return what Linux's do, with errors as negative errno values. A call holds its file, so a thread
/// may close a descriptor that another is using.
class SimulatedProcess final : public Process {
public:
    SimulatedProcess(int pid, const char* name);
    SimulatedProcess(const SimulatedProcess&) = delete;
    SimulatedProcess& operator=(const SimulatedProcess&) = delete;
    /// It must have exited.
    ~SimulatedProcess() = default;

    /// The current task acts for this process from now on.
    void enter();
    /// Drops the mappings, the descriptors and the memory, in Linux's order. The other threads must have ended.
    void exit();

    /// Zeroed, writable pages.
    UserAddress allocate(std::size_t bytes) { return memory_.map(bytes, true); }
    /// The process's own stores and loads, in such pages or in a mapping. Neither is a switch point.
    template <class T>
    void poke(UserAddress address, const T& value) {
        write(address, {reinterpret_cast<const std::byte*>(&value), sizeof(value)});
    }
    template <class T>
    T peek(UserAddress address) {
        T value{};
        read(address, {reinterpret_cast<std::byte*>(&value), sizeof(value)});
        return value;
    }

    /// The rest of `open`: takes over the caller's reference, or passes on an ERR_PTR's error.
    int adopt(File* opened);
    int dup(int descriptor);
    int close(int descriptor);
    long read(int descriptor, UserAddress buffer, std::size_t bytes, bool nonblocking = false);
    long write(int descriptor, UserAddress buffer, std::size_t bytes, bool nonblocking = false);
    long ioctl(int descriptor, unsigned command, UserAddress argument);
    /// A shared, writable mapping: its address, or an error.
    long mmap(int descriptor, std::size_t bytes, std::uint64_t offset);
    int munmap(UserAddress address);
    /// `poll` with no timeout, for one thread at a time.
    Readiness poll(int descriptor);

    int install(File& file) override;
    void uninstall(int descriptor) override { close(descriptor); }
    File* find(int descriptor) override;
    std::size_t read(std::uintptr_t address, std::span<std::byte> into) override;
    std::size_t write(std::uintptr_t address, std::span<const std::byte> from) override;
    page* hold(std::uintptr_t address, bool for_writing) override { return memory_.hold(address, for_writing); }

    /// RLIMIT_NOFILE.
    std::size_t most_descriptors = 1024;

private:
    struct Mapping {
        kernel::UserMapping* area;
        File* file;
    };

    template <class Use>
    long with_file(int descriptor, Use use);
    /// Call it under the guard.
    kernel::UserMapping* mapping_at(UserAddress address);

    kernel::SimulatedMemory memory_;
    /// Guards the two below.
    unsigned guard_ = 0;
    /// By descriptor.
    arena::Vector<File*> files_;
    arena::Vector<Mapping> mappings_;
};

}  // namespace verbsim::uapi
