// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/client.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "uapi/bridge/channel.hpp"
#include "uapi/bridge/server.hpp"

namespace verbsim::uapi::bridge {

using check::Access;

namespace {

std::vector<int> threads_of(int process) {
    std::vector<int> threads;
    if (DIR* folder = opendir(fmt::format("/proc/{}/task", process).c_str())) {
        while (const dirent* entry = readdir(folder)) {
            if (const auto thread = static_cast<int>(std::strtol(entry->d_name, nullptr, 10)); thread > 0) {
                threads.push_back(thread);
            }
        }
        closedir(folder);
    }
    return threads;
}

}  // namespace

Client::Client(Server& server, int process_id, std::uintptr_t anchor, std::string_view name)
    : anchor(anchor), server_(server), live_thread_(process_id) {
    pid = process_id;
    name.copy(comm.data(), comm.size() - 1);
}

void Client::destroy() {
    delete this;
}

std::size_t Client::transfer(std::span<iovec> local, std::span<iovec> remote, Access access) {
    std::byte token{};
    local[0] = {&token, 1};
    remote[0] = {reinterpret_cast<void*>(anchor), 1};
    const auto call = access == Access::write ? process_vm_writev : process_vm_readv;
    const auto through = [&](int thread) {
        return call(thread, local.data(), local.size(), remote.data(), remote.size(), 0);
    };
    ssize_t done = through(live_thread_);
    if (done < 0 && errno == ESRCH) {
        for (const int thread : threads_of(pid)) {
            if (done = through(thread); done > 0) {
                live_thread_ = thread;
                break;
            }
        }
        return done > 0 ? static_cast<std::size_t>(done) - 1 : 0;
    }
    if (done < 0 && (errno == EPERM || errno == ENOSYS || errno == EACCES)) {
        server_.complain_once(
            fmt::format("the host forbids access to the memory of {} (pid {}), so it cannot use RDMA: "
                        "process_vm_readv: {}; check kernel.yama.ptrace_scope, the container's seccomp profile, and "
                        "whether the program is dumpable",
                        comm.data(), pid, std::strerror(errno)));
    }
    return done > 0 ? static_cast<std::size_t>(done) - 1 : 0;
}

std::size_t Client::transfer(std::uintptr_t address, std::span<const std::byte> bytes, Access access) {
    std::array<iovec, 2> local{{{}, {const_cast<std::byte*>(bytes.data()), bytes.size()}}};
    std::array<iovec, 2> remote{{{}, {reinterpret_cast<void*>(address), bytes.size()}}};
    return bytes.empty() ? 0 : transfer(local, remote, access);
}

bool Client::is_reachable() {
    std::byte byte{};
    return fetch(anchor, {&byte, 1});
}

bool Client::fetch(std::uintptr_t address, std::span<std::byte> into) {
    return transfer(address, into, Access::read) == into.size();
}

bool Client::store(std::uintptr_t address, std::span<const std::byte> from) {
    return transfer(address, from, Access::write) == from.size();
}

bool Client::store_parts(std::uintptr_t address, const std::byte* page_bytes, std::span<const Extent> extents) {
    constexpr std::size_t batch = 255;
    std::array<iovec, batch + 1> local;
    std::array<iovec, batch + 1> remote;
    while (!extents.empty()) {
        const std::size_t count = std::min(extents.size(), batch);
        std::size_t total = 0;
        for (std::size_t index = 0; index < count; ++index) {
            const auto [offset, bytes] = extents[index];
            local[index + 1] = {const_cast<std::byte*>(page_bytes) + offset, bytes};
            remote[index + 1] = {reinterpret_cast<void*>(address + offset), bytes};
            total += bytes;
        }
        if (transfer({local.data(), count + 1}, {remote.data(), count + 1}, Access::write) != total) {
            return false;
        }
        extents = extents.subspan(count);
    }
    return true;
}

std::size_t Client::read(std::uintptr_t address, std::span<std::byte> into) {
    Channel* channel = Channel::current();
    return channel != nullptr && channel->read_inline(address, into) ? into.size()
                                                                     : transfer(address, into, Access::read);
}

std::size_t Client::write(std::uintptr_t address, std::span<const std::byte> from) {
    Channel* channel = Channel::current();
    return channel != nullptr && channel->write_inline(address, from) ? from.size()
                                                                      : transfer(address, from, Access::write);
}

std::size_t Client::fault_in(std::uintptr_t address, std::size_t count, bool for_writing) {
    Channel* channel = Channel::current();
    const long present =
        channel != nullptr
            ? channel->errand(BRIDGE_FAULT_IN, {static_cast<long>(address), static_cast<long>(count), for_writing})
            : 0;
    return std::min(count, static_cast<std::size_t>(std::max(present, 0L)));
}

page* Client::hold(std::uintptr_t address, bool /*for_writing*/) {
    return kernel::hold_foreign_page(*this, address);
}

int Client::install(File& file) {
    // An anonymous inode has no type.
    constexpr bridge_node anonymous{.mode = S_IRUSR | S_IWUSR};
    Channel* channel = Channel::current();
    return channel != nullptr ? channel->install(file, O_CLOEXEC, anonymous, "") : -EMFILE;
}

void Client::uninstall(int descriptor) {
    Channel& channel = *Channel::current();
    if (auto open = channel.shown(descriptor)) {
        channel.close(descriptor, std::move(open));
    }
}

File* Client::find(int descriptor) {
    Channel* channel = Channel::current();
    const auto open = channel != nullptr ? channel->shown(descriptor) : nullptr;
    if (open == nullptr) {
        return nullptr;
    }
    open->file.get();
    return &open->file;
}

bool Client::has(std::uint32_t inode) {
    const std::lock_guard lock(mutex_);
    return inodes_.contains(inode);
}

void Client::set_has(std::uint32_t inode, bool held) {
    const std::lock_guard lock(mutex_);
    if (held) {
        inodes_.insert(inode);
    } else {
        inodes_.erase(inode);
    }
}

void Client::add_area(std::uintptr_t start, std::size_t bytes, std::shared_ptr<MappedArea> area) {
    remove_areas(start, bytes);
    const std::lock_guard lock(mutex_);
    fragments_.emplace(start, Fragment{start + bytes, std::move(area)});
}

void Client::remove_areas(std::uintptr_t start, std::size_t bytes) {
    const std::uintptr_t end = start + std::min(bytes, UINTPTR_MAX - start);
    // They are closed after the mutex has been dropped.
    std::vector<std::shared_ptr<MappedArea>> cut;
    const std::lock_guard lock(mutex_);
    auto entry = fragments_.lower_bound(start);
    if (entry != fragments_.begin() && std::prev(entry)->second.end > start) {
        --entry;
    }
    while (entry != fragments_.end() && entry->first < end) {
        const auto [first, fragment] = *entry;
        entry = fragments_.erase(entry);
        if (first < start) {
            fragments_.emplace(first, Fragment{start, fragment.area});
        }
        if (fragment.end > end) {
            fragments_.emplace(end, fragment);
        }
        cut.push_back(fragment.area);
    }
}

}  // namespace verbsim::uapi::bridge
