// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/uio.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "core/kernel/memory/foreign.hpp"
#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {

class Server;
class MappedArea;

/// A real process, from its first call until it ends or runs another program.
///
/// Its library maps an anchor, a page at a random address that children do not inherit. Every transfer starts with a
/// byte of that page, so none reaches a later process with the same pid, nor the same process after an exec.
class Client final : public Process, public kernel::ForeignMemory {
public:
    Client(Server& server, int process_id, std::uintptr_t anchor, std::string_view name);

    std::size_t read(std::uintptr_t address, std::span<std::byte> into) override;
    std::size_t write(std::uintptr_t address, std::span<const std::byte> from) override;
    std::size_t fault_in(std::uintptr_t address, std::size_t count, bool for_writing) override;
    page* hold(std::uintptr_t address, bool for_writing) override;

    int install(File& file) override;
    void uninstall(int descriptor) override;
    File* find(int descriptor) override;

    bool fetch(std::uintptr_t address, std::span<std::byte> into) override;
    bool store(std::uintptr_t address, std::span<const std::byte> from) override;
    bool store_parts(std::uintptr_t address, const std::byte* page_bytes, std::span<const Extent> extents) override;

    /// False, after a complaint, if the host keeps us out of its memory.
    bool is_reachable();

    /// The files that it has been given, or has shown that it has.
    bool has(std::uint32_t inode);
    void set_has(std::uint32_t inode, bool held);

    /// An area lasts until all of it has been unmapped. Both may sleep.
    void add_area(std::uintptr_t start, std::size_t bytes, std::shared_ptr<MappedArea> area);
    void remove_areas(std::uintptr_t start, std::size_t bytes);

    const std::uintptr_t anchor;
    /// Under the server's mutex.
    int channels = 0;

private:
    struct Fragment {
        std::uintptr_t end;
        std::shared_ptr<MappedArea> area;
    };

    void destroy() override;
    /// The first entry of each list is left for the anchor. Gives the number of bytes done.
    std::size_t transfer(std::span<iovec> local, std::span<iovec> remote, check::Access access);
    std::size_t transfer(std::uintptr_t address, std::span<const std::byte> bytes, check::Access access);

    Server& server_;
    /// The host reaches memory by way of a thread, and the main one may end before the others.
    std::atomic<int> live_thread_;
    /// Guards the two below.
    std::mutex mutex_;
    std::set<std::uint32_t> inodes_;
    std::map<std::uintptr_t, Fragment> fragments_;
};

}  // namespace verbsim::uapi::bridge
