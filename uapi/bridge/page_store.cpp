// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/page_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <filesystem>

namespace verbsim::uapi::bridge {
namespace {

PageStore map_store(std::size_t bytes, int protection, int flags, int file, std::uint64_t offset) {
    void* memory = mmap(nullptr, bytes, protection, flags, file, static_cast<off_t>(offset));
    if (memory == MAP_FAILED) {
        return nullptr;
    }
    return {static_cast<std::byte*>(memory), [bytes](std::byte* start) { munmap(start, bytes); }};
}

/// Only a privileged process may follow the first.
std::vector<std::string> ways_to(AddressSpace& space, const HostMapping& mapping) {
    std::vector<std::string> paths{
        fmt::format("/proc/{}/map_files/{:x}-{:x}", space.thread(), mapping.start, mapping.end), mapping.path};
    std::error_code error;
    for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", space.thread()), error), end;
         !error && entry != end; entry.increment(error)) {
        paths.push_back(entry->path());
    }
    return paths;
}

}  // namespace

PageStore share_pages(AddressSpace& space, const HostMapping& mapping, std::uintptr_t address, std::size_t bytes) {
    const std::uint64_t offset = mapping.offset + (address - mapping.start);
    if (mapping.path.starts_with("/SYSV")) {
        void* whole = shmat(static_cast<int>(mapping.inode), nullptr, 0);
        return whole == MAP_FAILED
                   ? nullptr
                   : PageStore(static_cast<std::byte*>(whole) + offset, [whole](std::byte* /*part*/) { shmdt(whole); });
    }
    for (const std::string& path : ways_to(space, mapping)) {
        if (struct stat status{}; stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
                                  status.st_ino != mapping.inode || status.st_dev != mapping.device) {
            continue;
        }
        for (const bool writes : {true, false}) {
            const Descriptor file(open(path.c_str(), (writes ? O_RDWR : O_RDONLY) | O_CLOEXEC));
            if (PageStore store =
                    map_store(bytes, PROT_READ | (writes ? PROT_WRITE : 0), MAP_SHARED, file.get(), offset)) {
                return store;
            }
        }
    }
    return nullptr;
}

PageStore copy_pages(AddressSpace& space, std::uintptr_t address, std::size_t bytes) {
    PageStore store = map_store(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (store != nullptr) {
        space.force(address, {store.get(), bytes}, check::Access::read);
    }
    return store;
}

bool access_store(std::byte* stored, std::span<const std::byte> bytes, check::Access access) {
    const iovec own{const_cast<std::byte*>(bytes.data()), bytes.size()};
    const iovec other{stored, bytes.size()};
    const auto call = access == check::Access::write ? process_vm_writev : process_vm_readv;
    return call(getpid(), &own, 1, &other, 1, 0) == static_cast<ssize_t>(bytes.size());
}

}  // namespace verbsim::uapi::bridge
