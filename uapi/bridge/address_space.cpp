// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/address_space.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <sstream>

namespace verbsim::uapi::bridge {

using check::Access;

const HostMapping* mapping_at(std::span<const HostMapping> mappings, std::uintptr_t address) {
    const auto found = std::ranges::upper_bound(mappings, address, {}, &HostMapping::end);
    return found != mappings.end() && found->start <= address ? &*found : nullptr;
}

std::string read_proc(int thread, std::string_view name) {
    const Descriptor file(open(fmt::format("/proc/{}/{}", thread, name).c_str(), O_RDONLY | O_CLOEXEC));
    std::string text;
    std::array<char, 4096> part{};
    for (ssize_t bytes = 0; (bytes = read(file.get(), part.data(), part.size())) > 0;) {
        text.append(part.data(), static_cast<std::size_t>(bytes));
    }
    return text;
}

std::string status_field(const std::string& status, std::string_view key) {
    const std::size_t line = status.find(fmt::format("\n{}:\t", key));
    const std::size_t start = line + key.size() + 3;
    return line != std::string::npos ? status.substr(start, status.find('\n', start) - start) : "";
}

int process_of(int thread) {
    return static_cast<int>(std::strtol(status_field(read_proc(thread, "status"), "Tgid").c_str(), nullptr, 10));
}

Descriptor borrow_descriptor(int process, int descriptor) {
    const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));
    return Descriptor(handle.get() >= 0 ? static_cast<int>(syscall(SYS_pidfd_getfd, handle.get(), descriptor, 0)) : -1);
}

AddressSpace::AddressSpace(int process_id, int thread)
    : pid(process_id), file_(open(fmt::format("/proc/{}/mem", thread).c_str(), O_RDWR | O_CLOEXEC)), thread_(thread) {}

// The file of an address space that has gone is empty.
bool AddressSpace::is_alive() const {
    char byte = 0;
    return file_.get() >= 0 && pread(file_.get(), &byte, 1, 0) != 0;
}

bool AddressSpace::change_thread() {
    std::error_code error;
    for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", pid), error), end; !error && task != end;
         task.increment(error)) {
        if (const int thread = std::stoi(task->path().filename()); !read_proc(thread, "auxv").empty() && is_alive()) {
            return thread_.exchange(thread) != thread;
        }
    }
    return false;
}

std::size_t AddressSpace::transfer(std::span<iovec> local, std::span<iovec> remote, Access access) {
    std::byte token{};
    const std::uintptr_t anchor = anchor_;
    const std::size_t extra = anchor != 0 ? 1 : 0;
    local[0] = {&token, extra};
    remote[0] = {reinterpret_cast<void*>(anchor), extra};
    const auto call = access == Access::write ? process_vm_writev : process_vm_readv;
    ssize_t done = call(thread_, local.data(), local.size(), remote.data(), remote.size(), 0);
    if (done < 0 && errno == ESRCH && change_thread()) {
        done = call(thread_, local.data(), local.size(), remote.data(), remote.size(), 0);
    }
    return done > 0 ? static_cast<std::size_t>(done) - extra : 0;
}

std::size_t AddressSpace::copy(std::uintptr_t address, std::span<const std::byte> bytes, Access access) {
    std::array<iovec, 2> local{{{}, {const_cast<std::byte*>(bytes.data()), bytes.size()}}};
    std::array<iovec, 2> remote{{{}, {reinterpret_cast<void*>(address), bytes.size()}}};
    return bytes.empty() ? 0 : transfer(local, remote, access);
}

bool AddressSpace::force(std::span<iovec> local, std::span<iovec> remote, Access access) {
    std::size_t skip = anchor_ != 0 ? transfer(local, remote, access) : 0;
    for (std::size_t index = 1; index < local.size(); ++index) {
        const std::size_t done = std::min(skip, local[index].iov_len);
        const std::size_t bytes = local[index].iov_len - done;
        auto* own = static_cast<std::byte*>(local[index].iov_base) + done;
        const auto address = static_cast<off_t>(reinterpret_cast<std::uintptr_t>(remote[index].iov_base) + done);
        skip -= done;
        if (bytes != 0 &&
            static_cast<ssize_t>(bytes) != (access == Access::write ? pwrite(file_.get(), own, bytes, address)
                                                                    : pread(file_.get(), own, bytes, address))) {
            return false;
        }
    }
    return true;
}

bool AddressSpace::force(std::uintptr_t address, std::span<const std::byte> bytes, Access access) {
    std::array<iovec, 2> local{{{}, {const_cast<std::byte*>(bytes.data()), bytes.size()}}};
    std::array<iovec, 2> remote{{{}, {reinterpret_cast<void*>(address), bytes.size()}}};
    return force(local, remote, access);
}

std::vector<HostMapping> AddressSpace::mappings() {
    std::string text = read_proc(thread_, "maps");
    if (text.empty() && change_thread()) {
        text = read_proc(thread_, "maps");
    }
    std::vector<HostMapping> all;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        HostMapping mapping;
        std::array<char, 5> rights{};
        unsigned major = 0;
        unsigned minor = 0;
        int path_start = 0;
        // NOLINTNEXTLINE(cert-err34-c): the host's kernel wrote it.
        if (std::sscanf(line.c_str(), "%lx-%lx %4s %lx %x:%x %lu %n", &mapping.start, &mapping.end, rights.data(),
                        &mapping.offset, &major, &minor, &mapping.inode, &path_start) == 7) {
            mapping.readable = rights[0] == 'r';
            mapping.writable = rights[1] == 'w';
            mapping.shared = rights[3] == 's';
            mapping.device = makedev(major, minor);
            mapping.path = line.substr(static_cast<std::size_t>(path_start));
            all.push_back(std::move(mapping));
        }
    }
    return all;
}

}  // namespace verbsim::uapi::bridge
