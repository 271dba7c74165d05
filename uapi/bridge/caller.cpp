// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/caller.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "core/base/guard.hpp"
#include "core/base/history.hpp"
#include "core/check/lockdep.hpp"
#include "core/engine/lockup.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/sched/thread.hpp"
#include "uapi/bridge/mapped_registers.hpp"
#include "uapi/bridge/server.hpp"

namespace verbsim::uapi::bridge {
namespace {

/// Each task has a thread of its own.
thread_local Caller* current_caller = nullptr;

int as_int(std::uint64_t argument) {
    return static_cast<int>(argument);
}

long call_socket(Socket& socket, std::uint32_t operation, Caller::Arguments given) {
    switch (operation) {
        case BRIDGE_BIND:
            return socket.bind(given[0], as_int(given[1]));
        case BRIDGE_CONNECT:
            return socket.connect(given[0], as_int(given[1]));
        case BRIDGE_GETSOCKNAME:
            return socket.getsockname(given[0], given[1]);
        case BRIDGE_GETPEERNAME:
            return socket.getpeername(given[0], given[1]);
        case BRIDGE_SETSOCKOPT:
            return socket.setsockopt(as_int(given[0]), as_int(given[1]), given[2], as_int(given[3]));
        case BRIDGE_GETSOCKOPT:
            return socket.getsockopt(as_int(given[0]), as_int(given[1]), given[2], given[3]);
        case BRIDGE_SENDTO:
            return socket.sendto(given[0], given[1], as_int(given[2]), given[3], as_int(given[4]));
        case BRIDGE_SENDMSG:
            return socket.sendmsg(given[0], as_int(given[1]));
        case BRIDGE_RECVFROM:
            return socket.recvfrom(given[0], given[1], as_int(given[2]) | MSG_DONTWAIT, given[3], given[4]);
        case BRIDGE_RECVMSG:
            return socket.recvmsg(given[0], as_int(given[1]) | MSG_DONTWAIT);
        default:
            return -ENOSYS;
    }
}

}  // namespace

Caller* Caller::current() {
    return current_caller;
}

void Caller::enter(std::shared_ptr<Client> client) {
    client_ = std::move(client);
    current_caller = this;
    kernel::use_user_memory(client_.get());
    kernel::Thread& thread = kernel::current_thread();
    thread.tgid = client_->pid;
    server_.with_mutex([&] { thread_ = &thread; });
    if (std::memcmp(thread.comm, client_->comm.data(), sizeof(thread.comm)) == 0) {
        return;
    }
    std::memcpy(thread.comm, client_->comm.data(), sizeof(thread.comm));
    engine::Task& task = engine::current();
    std::copy(client_->comm.begin(), client_->comm.end(), task.name.begin());
    if (History* history = machine().history) {
        const Guard guard(history->guard);
        history->name_task(task.id, task.name.data());
    }
}

void Caller::leave() {
    if (client_ != nullptr) {
        server_.with_mutex([&] { thread_ = nullptr; });
        flush_signals(&kernel::current_thread());
        kernel::use_user_memory(nullptr);
        current_caller = nullptr;
        server_.leave(*std::exchange(client_, nullptr));
    }
}

// `send_sig` is a switch point, where a run that has halted would drop the caller with the mutex held.
void Caller::kill() {
    if (thread_ != nullptr) {
        const Guard guard(thread_->watchers.guard);
        thread_->pending_signals |= 1U << (SIGKILL - 1U);
        kernel::wake_locked(*thread_, TASK_INTERRUPTIBLE | TASK_WAKEKILL);
    }
}

void Caller::begin_call(int thread) {
    // nldev reads it, of the task that made a resource.
    std::atomic_ref(kernel::current_thread().pid).store(thread, std::memory_order_relaxed);
    stack_ = nullptr;
    MappedRegisters::deliver_all();
}

void Caller::end_call() {
    engine::touch_watchdog();
    check::expect_no_locks("returns to user space", {});
    while (!emptied_.empty()) {
        const auto open = server_.file(emptied_.back());
        emptied_.pop_back();
        if (open != nullptr) {
            retract_readiness(*open);
        }
    }
}

void Caller::retract_readiness(OpenFile& open) {
    open.retract_readiness([&] { return drain(open); });
}

Descriptor Caller::borrow(int descriptor) const {
    return borrow_descriptor(client_->pid, descriptor);
}

bool Caller::drain(OpenFile& open) {
    const Descriptor theirs = borrow(client_->descriptor_of(open.inode));
    if (inode_of(theirs.get()) != open.inode) {
        return false;
    }
    for (std::array<char, 64> bytes{}; recv(theirs.get(), bytes.data(), bytes.size(), MSG_DONTWAIT) > 0;) {
    }
    return true;
}

const std::shared_ptr<const UserStack>& Caller::stack() {
    if (stack_ == nullptr) {
        stack_ = std::make_shared<UserStack>(client_->space, registers());
    }
    return stack_;
}

int Caller::install(File& file, int flags, const kernel::NodeStatus& node, std::string_view path) {
    Descriptor theirs(-1);
    const auto open = OpenFile::create(server_.readable_files, file, node, std::string(path), theirs);
    if (open == nullptr || !server_.add(open)) {
        return -ENFILE;
    }
    if ((flags & O_NONBLOCK) != 0) {
        fcntl(theirs.get(), F_SETFL, O_NONBLOCK);
    }
    const int descriptor = give(std::move(theirs), (flags & O_CLOEXEC) != 0);
    client_->set_descriptor(open->inode, descriptor);
    return descriptor;
}

Caller::Outcome Caller::call_file(OpenFile& open, std::uint32_t operation, Arguments given) {
    Outcome outcome;
    bool may_wait = false;
    Socket* socket = open.file.as_socket();
    if (operation == BRIDGE_READ) {
        outcome.result = open.file.read(given[0], given[1], true);
        may_wait = true;
    } else if (operation == BRIDGE_WRITE) {
        outcome.result = open.file.write(given[0], given[1], true);
        // That is how an event is asked for.
        may_wait = socket == nullptr && !S_ISREG(open.node.mode);
    } else if (operation == BRIDGE_IOCTL) {
        outcome.result = open.file.ioctl(static_cast<unsigned>(given[0]), given[1]);
        outcome.result = outcome.result == -ENOIOCTLCMD ? -ENOTTY : outcome.result;
    } else {
        outcome.result = socket != nullptr ? call_socket(*socket, operation, given) : -ENOTSOCK;
        may_wait = (operation == BRIDGE_RECVFROM && (given[2] & MSG_DONTWAIT) == 0) ||
                   (operation == BRIDGE_RECVMSG && (given[1] & MSG_DONTWAIT) == 0);
    }
    outcome.result = outcome.result == -ERESTARTSYS ? -EINTR : outcome.result;
    server_.after_call(open.path, operation, given.data(), outcome.result);
    outcome.would_wait = may_wait && outcome.result == -EAGAIN && !open.file.can_be_mapped();
    if (!open.is_memfd()) {
        open.file.poll();
    }
    // Destroying something takes its events away from other files. A doorbell does not.
    if (operation == BRIDGE_IOCTL || (operation == BRIDGE_WRITE && !open.is_memfd())) {
        for (const std::uint32_t inode : server_.readable_files.all()) {
            if (const auto other = client_->descriptor_of(inode) >= 0 ? server_.file(inode) : nullptr) {
                other->file.poll();
            }
        }
    }
    retract_readiness(open);
    return outcome;
}

}  // namespace verbsim::uapi::bridge
