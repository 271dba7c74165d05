// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/client.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <vector>

#include "uapi/bridge/caller.hpp"
#include "uapi/bridge/mapped_area.hpp"

namespace verbsim::uapi::bridge {

using check::Access;

Client::Client(int process_id, int thread, std::function<void(const std::string&)> tell)
    : pins(*new PinnedPages(process_id, thread, std::move(tell))) {
    pid = process_id;
    const std::string name = read_proc(process_id, "comm");
    name.copy(comm.data(), std::min(comm.size() - 1, name.find('\n')));
}

bool Client::has_thread(int thread) const {
    return (thread == pid || tgkill(pid, thread, 0) == 0) && space.is_alive();
}

std::size_t Client::read(std::uintptr_t address, std::span<std::byte> into) {
    Caller* caller = Caller::current();
    return caller != nullptr && caller->read_inline(address, into) ? into.size()
                                                                   : space.copy(address, into, Access::read);
}

std::size_t Client::write(std::uintptr_t address, std::span<const std::byte> from) {
    Caller* caller = Caller::current();
    return caller != nullptr && caller->write_inline(address, from) ? from.size()
                                                                    : space.copy(address, from, Access::write);
}

std::size_t Client::fault_in(std::uintptr_t address, std::size_t count, bool for_writing) {
    Caller* caller = Caller::current();
    return caller != nullptr ? std::min(count, caller->fault_in(address, count, for_writing)) : 0;
}

page* Client::hold(std::uintptr_t address, bool /*for_writing*/) {
    return pins.hold(address, Caller::current()->stack());
}

int Client::install(File& file) {
    // An anonymous inode has no type.
    constexpr kernel::NodeStatus anonymous{.mode = S_IRUSR | S_IWUSR};
    Caller* caller = Caller::current();
    return caller != nullptr ? caller->install(file, O_CLOEXEC, anonymous, "") : -EMFILE;
}

void Client::uninstall(int descriptor) {
    Caller::current()->uninstall(descriptor);
}

File* Client::find(int descriptor) {
    Caller* caller = Caller::current();
    const auto open = caller != nullptr ? caller->file_at(descriptor) : nullptr;
    if (open == nullptr) {
        return nullptr;
    }
    open->file.get();
    return &open->file;
}

int Client::descriptor_of(std::uint32_t inode) {
    const std::lock_guard lock(mutex_);
    const auto found = descriptors_.find(inode);
    return found != descriptors_.end() ? found->second : -1;
}

void Client::set_descriptor(std::uint32_t inode, int descriptor) {
    const std::lock_guard lock(mutex_);
    if (descriptor >= 0) {
        descriptors_[inode] = descriptor;
    } else {
        descriptors_.erase(inode);
    }
}

bool Client::reserve_number(int descriptor) {
    const std::lock_guard lock(mutex_);
    return reserved_.insert(descriptor).second;
}

void Client::release_number(int descriptor) {
    const std::lock_guard lock(mutex_);
    reserved_.erase(descriptor);
}

void Client::add_area(std::uintptr_t start, std::size_t bytes, std::shared_ptr<MappedArea> area) {
    remove_areas(start, start + bytes);
    const std::lock_guard lock(mutex_);
    fragments_.emplace(start, Fragment{start + bytes, std::move(area)});
}

void Client::expect_area(std::uint32_t inode, std::uint64_t offset, std::shared_ptr<MappedArea> area) {
    const std::lock_guard lock(mutex_);
    expected_.emplace(std::pair(inode, offset), std::move(area));
}

/// Call it under the mutex.
void Client::locate_expected_areas() {
    if (expected_.empty()) {
        return;
    }
    for (const HostMapping& mapping : space.mappings()) {
        const auto found = expected_.find({bridge_inode(S_IFREG, mapping.inode, BRIDGE_MEMFD_BYTES), mapping.offset});
        if (found != expected_.end() && mapping.path.starts_with("/memfd:") && !fragments_.contains(mapping.start)) {
            fragments_.emplace(mapping.start, Fragment{mapping.start + found->second->bytes(), found->second});
            expected_.erase(found);
        }
    }
}

bool Client::has_areas_in(std::uintptr_t start, std::uintptr_t end) {
    const std::lock_guard lock(mutex_);
    const auto next = fragments_.lower_bound(end);
    return !expected_.empty() || (next != fragments_.begin() && std::prev(next)->second.end > start);
}

void Client::exit() {
    expected_.clear();
    remove_areas(0, UINTPTR_MAX);
    release_core_data();
}

void Client::remove_areas(std::uintptr_t start, std::uintptr_t end) {
    // They are closed after the mutex has been dropped.
    std::vector<std::shared_ptr<MappedArea>> cut;
    const std::lock_guard lock(mutex_);
    locate_expected_areas();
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
