// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/trap.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <sstream>
#include <thread>

#include "uapi/bridge/server.hpp"

namespace verbsim::uapi::bridge {

using check::Access;

bool Trap::needs_task() {
    for (const auto sort : {file_call, path_call, address_call, interface_call, memory_call}) {
        if ((work_ = sort(*this))) {
            return true;
        }
    }
    answer(to_host);
    return false;
}

void Trap::run() {
    const long result = work_();
    work_ = nullptr;
    if (client_ != nullptr) {
        hand_over_gifts();
        end_call();
    }
    if (result != answered) {
        answer(result);
    }
    leave();
}

bool Trap::has_gone() const {
    return ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &call_.id) != 0;
}

void Trap::answer(long result) {
    is_answered_ = true;
    seccomp_notif_resp response{.id = call_.id};
    if (result == to_host) {
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    } else if (result < 0) {
        response.error = static_cast<int>(result);
    } else {
        response.val = result;
    }
    ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

long Trap::answer_with(int descriptor, bool closes_on_exec) {
    is_answered_ = true;
    const seccomp_notif_addfd request{call_.id, SECCOMP_ADDFD_FLAG_SEND, static_cast<std::uint32_t>(descriptor), 0,
                                      closes_on_exec ? std::uint32_t{O_CLOEXEC} : 0};
    return ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &request) >= 0 ? answered : -errno;
}

std::size_t Trap::transfer(std::uintptr_t address, void* own, std::size_t bytes, Access access) {
    const iovec local{own, bytes};
    const iovec remote{reinterpret_cast<void*>(address), bytes};
    const ssize_t done =
        (access == Access::write ? process_vm_writev : process_vm_readv)(thread(), &local, 1, &remote, 1, 0);
    if (done < 0 && errno != EFAULT && errno != ESRCH && errno != EINVAL) {
        refused_ = true;
        server_.complain_of_memory(thread(), errno);
    }
    return static_cast<std::size_t>(std::max(done, ssize_t{0}));
}

std::size_t Trap::peek(std::uintptr_t address, void* into, std::size_t bytes) {
    return transfer(address, into, bytes, Access::read);
}

std::size_t Trap::poke(std::uintptr_t address, const void* from, std::size_t bytes) {
    return transfer(address, const_cast<void*>(from), bytes, Access::write);
}

Client* Trap::act_for_process() {
    if (client_ == nullptr) {
        if (auto client = server_.join(thread())) {
            client->space.note_thread(thread());
            enter(std::move(client));
            begin_call(thread());
        }
    }
    return client_.get();
}

Descriptor Trap::borrow(int descriptor) const {
    return borrow_descriptor(client_ != nullptr ? client_->pid : process_of(thread()), descriptor);
}

std::uint32_t Trap::inode_at(int descriptor) const {
    struct stat status {};
    stat(fmt::format("/proc/{}/fd/{}", thread(), descriptor).c_str(), &status);
    return bridge_inode(status.st_mode, status.st_ino, static_cast<std::uint64_t>(status.st_size));
}

std::shared_ptr<OpenFile> Trap::file_at(int descriptor) {
    return server_.file(inode_at(descriptor));
}

// The highest numbers are the last that the process's other threads will be given.
int Trap::give(Descriptor file, bool closes_on_exec) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    prlimit(thread(), RLIMIT_NOFILE, nullptr, &limit);
    const auto end = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, BRIDGE_FIRST_FILTERED + BRIDGE_FILTERED_COUNT));
    for (int number = end - 1; number >= (end > BRIDGE_FIRST_FILTERED ? BRIDGE_FIRST_FILTERED : 0); --number) {
        if (!client_->reserve_number(number)) {
            continue;
        }
        if (struct stat status{}; lstat(fmt::format("/proc/{}/fd/{}", thread(), number).c_str(), &status) != 0) {
            gifts_.push_back({std::move(file), number, closes_on_exec});
            return number;
        }
        client_->release_number(number);
    }
    return -EMFILE;
}

void Trap::uninstall(int descriptor) {
    std::erase_if(gifts_, [descriptor](const Gift& gift) { return gift.number == descriptor; });
    client_->release_number(descriptor);
}

void Trap::hand_over_gifts() {
    for (const Gift& gift : std::exchange(gifts_, {})) {
        const seccomp_notif_addfd request{
            call_.id, SECCOMP_ADDFD_FLAG_SETFD, static_cast<std::uint32_t>(gift.file.get()),
            static_cast<std::uint32_t>(gift.number), gift.closes_on_exec ? std::uint32_t{O_CLOEXEC} : 0};
        ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
        client_->release_number(gift.number);
    }
}

std::size_t Trap::fault_in(std::uintptr_t address, std::size_t count, bool for_writing) {
    if (mappings_.empty()) {
        mappings_ = client_->space.mappings();
    }
    std::size_t done = 0;
    for (; done < count; ++done, address += kernel::page_size) {
        const HostMapping* mapping = mapping_at(mappings_, address);
        if (mapping == nullptr || !(for_writing ? mapping->writable : mapping->readable)) {
            break;
        }
        // A file may end before its mapping does.
        if (char byte = 0; mapping->inode != 0 && !peek(address, byte)) {
            break;
        }
    }
    return done;
}

// The file ends with the stack pointer and the program counter, once the thread has gone to sleep.
UserStack::Registers Trap::registers() {
    constexpr int most_tries = 100;
    UserStack::Registers found;
    for (int tries = 0; tries < most_tries && found.pc == 0; ++tries) {
        std::istringstream fields(read_proc(thread(), "syscall"));
        fields.ignore(8, ' ');
        for (std::uintptr_t field = 0; fields >> std::hex >> field;) {
            found.stack = std::exchange(found.pc, field);
        }
        if (found.pc == 0) {
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
    }
    return found;
}

}  // namespace verbsim::uapi::bridge
