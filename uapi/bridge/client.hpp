// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "uapi/bridge/pinned_pages.hpp"
#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {

class MappedArea;

/// A real process, from its first call until it ends or runs another program.
class Client final : public Process {
public:
    Client(int process_id, int thread, std::function<void(const std::string&)> tell);
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    ~Client() { pins.put(); }

    std::size_t read(std::uintptr_t address, std::span<std::byte> into) override;
    std::size_t write(std::uintptr_t address, std::span<const std::byte> from) override;
    std::size_t fault_in(std::uintptr_t address, std::size_t count, bool for_writing) override;
    page* hold(std::uintptr_t address, bool for_writing) override;

    int install(File& file) override;
    void uninstall(int descriptor) override;
    File* find(int descriptor) override;

    [[nodiscard]] bool has_thread(int thread) const;

    /// Where it was last seen to have the file with that inode; -1 stands for nowhere.
    int descriptor_of(std::uint32_t inode);
    void set_descriptor(std::uint32_t inode, int descriptor);

    /// Keeps two calls from giving it the same descriptor. False if that number is reserved.
    bool reserve_number(int descriptor);
    void release_number(int descriptor);

    /// An area lasts until all of it has been unmapped. These three may sleep.
    void add_area(std::uintptr_t start, std::size_t bytes, std::shared_ptr<MappedArea> area);
    void remove_areas(std::uintptr_t start, std::uintptr_t end);
    void exit();
    /// For an area whose address the host is yet to choose: it is the mapping of that memfd from that offset.
    void expect_area(std::uint32_t inode, std::uint64_t offset, std::shared_ptr<MappedArea> area);
    [[nodiscard]] bool has_areas() { return has_areas_in(0, UINTPTR_MAX); }
    /// Whether `remove_areas` may have anything to do.
    bool has_areas_in(std::uintptr_t start, std::uintptr_t end);

    PinnedPages& pins;
    AddressSpace& space = pins.space;

    // Under the server's mutex.

    /// Its channels, and the calls of the filter's that are under way.
    int users = 0;
    /// It is to be ended even if its memory lives on, as that of a vfork()'s child does.
    bool dismissed = false;

private:
    struct Fragment {
        std::uintptr_t end;
        std::shared_ptr<MappedArea> area;
    };

    void locate_expected_areas();

    /// Guards the four below.
    std::mutex mutex_;
    std::map<std::uint32_t, int> descriptors_;
    std::set<int> reserved_;
    std::map<std::uintptr_t, Fragment> fragments_;
    std::multimap<std::pair<std::uint32_t, std::uint64_t>, std::shared_ptr<MappedArea>> expected_;
};

}  // namespace verbsim::uapi::bridge
