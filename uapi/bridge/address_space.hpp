// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/descriptor.hpp"
#include "core/check/memory.hpp"

namespace verbsim::uapi::bridge {

/// A line of /proc/PID/maps.
struct HostMapping {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    bool readable = false;
    bool writable = false;
    bool shared = false;
    std::uint64_t offset = 0;
    dev_t device = 0;
    ino_t inode = 0;
    std::string path;
};

/// Null if none holds the address.
const HostMapping* mapping_at(std::span<const HostMapping> mappings, std::uintptr_t address);

/// The whole of a file in /proc/THREAD; empty if it cannot be read.
std::string read_proc(int thread, std::string_view name);
/// The rest of the line of /proc/THREAD/status that starts with `key` and a colon.
std::string status_field(const std::string& status, std::string_view key);

/// 0 if the thread has gone.
int process_of(int thread);
/// A copy of a process's descriptor; none, with errno set, on failure.
Descriptor borrow_descriptor(int process, int descriptor);

/// The memory of a real process, until it ends or runs another program. Nothing here reaches a later process with the
/// same pid, or the same process after an exec. Every member may be called from any thread, and under a Guard.
class AddressSpace {
public:
    AddressSpace(int process_id, int thread);

    /// False also if the host keeps us out.
    [[nodiscard]] bool is_alive() const;
    [[nodiscard]] bool is_forbidden() const { return forbidden_; }
    /// The host reaches memory by way of a thread, and the main one may end before the others.
    [[nodiscard]] int thread() const { return thread_; }
    void note_thread(int thread) { thread_ = thread; }
    /// The preloaded library maps an anchor, a page at a random address that children do not inherit. A transfer that
    /// starts with a byte of it can use the host's faster calls, which go by pid.
    void set_anchor(std::uintptr_t address) { anchor_ = address; }

    /// As the process itself would, for a call that it has under way. Gives the number of bytes done.
    std::size_t copy(std::uintptr_t address, std::span<const std::byte> bytes, check::Access access);
    /// As a device would, whatever the pages' protection. The first entry of each list is left for the anchor.
    bool force(std::span<iovec> local, std::span<iovec> remote, check::Access access);
    bool force(std::uintptr_t address, std::span<const std::byte> bytes, check::Access access);

    [[nodiscard]] std::vector<HostMapping> mappings();

    const int pid;

private:
    std::size_t transfer(std::span<iovec> local, std::span<iovec> remote, check::Access access);
    /// False if there is no other.
    bool change_thread();

    /// /proc/PID/mem, which stays with the address space that it was opened on.
    const Descriptor file_;
    const bool forbidden_ = file_.get() < 0 && (errno == EACCES || errno == EPERM);
    std::atomic<int> thread_;
    std::atomic<std::uintptr_t> anchor_ = 0;
};

}  // namespace verbsim::uapi::bridge
