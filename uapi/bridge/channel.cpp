// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/channel.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/base/guard.hpp"
#include "core/base/history.hpp"
#include "core/check/lockdep.hpp"
#include "core/engine/lockup.hpp"
#include "core/kernel/sched/thread.hpp"
#include "uapi/bridge/client.hpp"
#include "uapi/bridge/placement.hpp"
#include "uapi/bridge/server.hpp"

namespace verbsim::uapi::bridge {
namespace {

/// A message of one piece, with room for one descriptor.
struct Envelope : msghdr {
    Envelope(void* bytes, std::size_t size) : msghdr{}, piece{bytes, size} {
        msg_iov = &piece;
        msg_iovlen = 1;
        msg_control = control.data();
        msg_controllen = CMSG_LEN(sizeof(int));
    }

    iovec piece;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
};

template <class Transfer>
ssize_t without_interruption(Transfer transfer) {
    ssize_t result = 0;
    do {
        result = transfer();
    } while (result < 0 && errno == EINTR);
    return result;
}

bool send_reply(int socket, bridge_reply& reply, int attached = -1) {
    Envelope envelope(&reply, sizeof(reply));
    if (attached >= 0) {
        cmsghdr* header = CMSG_FIRSTHDR(&envelope);
        *header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        std::memcpy(CMSG_DATA(header), &attached, sizeof(int));
    }
    return without_interruption([&] {
               return attached >= 0 ? sendmsg(socket, &envelope, MSG_NOSIGNAL)
                                    : send(socket, &reply, sizeof(reply), MSG_NOSIGNAL);
           }) > 0;
}

bool lies_within(std::size_t offset, std::size_t bytes, std::size_t room) {
    return offset <= room && bytes <= room - offset;
}

std::uint32_t inode_of(int descriptor) {
    struct stat status {};
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? static_cast<std::uint32_t>(status.st_ino) : 0;
}

}  // namespace

Channel::Channel(Server& server, Descriptor socket, int peer_pid)
    : server_(server), socket_(std::move(socket)), peer_pid_(peer_pid) {}

Channel* Channel::current() {
    return engine::in_task() && engine::current().body == run ? static_cast<Channel*>(engine::current().argument)
                                                              : nullptr;
}

void Channel::run(void* channel) {
    auto& self = *static_cast<Channel*>(channel);
    if (self.receive()) {
        if (self.incoming_.request.operation == BRIDGE_CONTROL) {
            self.answer_control();
        } else if (self.incoming_.request.operation == BRIDGE_HELLO && self.greet()) {
            self.serve();
        }
    }
    if (self.client_ != nullptr) {
        self.server_.leave(*self.client_);
    }
    engine::current().argument = nullptr;
    self.server_.forget(self);
}

bool Channel::receive() {
    auto bytes = static_cast<ssize_t>(mailbox_.take_request(std::as_writable_bytes(std::span(&incoming_, 1))));
    if (bytes == 0) {
        bytes = without_interruption([&] { return recv(socket(), &incoming_, sizeof(incoming_), 0); });
    }
    data_bytes_ = static_cast<std::size_t>(bytes) - sizeof(bridge_request);
    return bytes >= static_cast<ssize_t>(sizeof(bridge_request));
}

void Channel::answer_control() {
    std::vector<std::string> words;
    for (std::string_view rest = data(); !rest.empty();
         rest.remove_prefix(std::min(rest.size(), words.back().size() + 1))) {
        words.emplace_back(rest.substr(0, rest.find('\0')));
    }
    const std::string error = server_.control(words);
    send(socket(), error.c_str(), error.size() + 1, MSG_NOSIGNAL);
}

bool Channel::greet() {
    client_ = &server_.join(peer_pid_, incoming_.request.arguments[0], data());
    kernel::use_user_memory(client_);
    kernel::Thread& thread = kernel::current_thread();
    thread.tgid = client_->pid;
    std::memcpy(thread.comm, client_->comm.data(), sizeof(thread.comm));
    engine::Task& task = engine::current();
    std::copy(client_->comm.begin(), client_->comm.end(), task.name.begin());
    if (History* history = machine().history) {
        const Guard guard(history->guard);
        history->name_task(task.id, task.name.data());
    }
    const bool reachable = client_->is_reachable();
    bridge_reply reply{BRIDGE_DONE, {reachable ? 0 : -EPERM}};
    return send_reply(socket(), reply) && reachable;
}

void Channel::serve() {
    kernel::Thread& thread = kernel::current_thread();
    server_.with_mutex([&] { thread_ = &thread; });
    Placement placement;
    for (bool connected = true; connected && receive();) {
        // nldev reads it, of the task that made a resource.
        std::atomic_ref(thread.pid).store(incoming_.request.thread, std::memory_order_relaxed);
        if (incoming_.request.operation == BRIDGE_WRITE) {
            placement.note_write(incoming_.request.cpu, incoming_.request.hurried != 0);
        }
        reply_ = {BRIDGE_DONE};
        reply_.values[0] = carry_out();
        engine::touch_watchdog();
        check::expect_no_locks("returns to user space", {});
        while (!emptied_.empty()) {
            const auto open = server_.file(emptied_.back());
            emptied_.pop_back();
            if (open != nullptr) {
                retract_readiness(*open);
            }
        }
        connected = answer();
    }
    server_.with_mutex([&] { thread_ = nullptr; });
    flush_signals(&thread);
}

bool Channel::answer() {
    if (incoming_.request.hurried != 0 && mailbox_.is_worth_listening()) {
        if (const Descriptor file = mailbox_.exists() ? Descriptor(-1) : mailbox_.create(); file.get() >= 0) {
            errand(BRIDGE_MAILBOX, {}, file.get());
        }
        mailbox_.start_listening();
    }
    return mailbox_.deliver(reply_) || send_reply(socket(), reply_);
}

// `send_sig` is a switch point, where a run that has halted would drop the caller with the mutex held.
void Channel::kill() {
    if (thread_ != nullptr) {
        const Guard guard(thread_->watchers.guard);
        thread_->pending_signals |= 1U << (SIGKILL - 1U);
        kernel::wake_locked(*thread_, TASK_INTERRUPTIBLE | TASK_WAKEKILL);
    }
}

void Channel::retract_readiness(OpenFile& open) {
    open.retract_readiness([&] { return errand(BRIDGE_DRAIN, {open.inode}) > 0; });
}

long Channel::errand(bridge_message what, std::array<long, 5> values, int attached, Descriptor* received) {
    bridge_reply reply{what};
    std::copy(values.begin(), values.end(), std::begin(reply.values));
    mailbox_.divert();
    if (!send_reply(socket(), reply, attached)) {
        return errno == ETOOMANYREFS ? -ENFILE : -ECONNRESET;
    }
    bridge_request answer{};
    Envelope envelope(&answer, sizeof(answer));
    const ssize_t bytes = without_interruption([&] { return recvmsg(socket(), &envelope, MSG_CMSG_CLOEXEC); });
    int number = -1;
    if (const cmsghdr* header = bytes > 0 ? CMSG_FIRSTHDR(&envelope) : nullptr;
        header != nullptr && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof(int))) {
        std::memcpy(&number, CMSG_DATA(header), sizeof(int));
    }
    Descriptor descriptor(number);
    if (received != nullptr) {
        *received = std::move(descriptor);
    }
    const bool answered = bytes == sizeof(answer) && answer.operation == BRIDGE_ANSWER;
    return answered ? static_cast<long>(answer.arguments[0]) : -ECONNRESET;
}

int Channel::install(File& file, int flags, const bridge_node& node, std::string_view path) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        return -ENFILE;
    }
    Descriptor theirs(ends[1]);
    const std::uint32_t inode = inode_of(theirs.get());
    auto open = std::make_shared<OpenFile>(file, Descriptor(ends[0]), inode, node, std::string(path));
    if (!server_.add(open)) {
        return -ENFILE;
    }
    const long descriptor = errand(BRIDGE_INSTALL, {flags}, theirs.get());
    client_->set_has(inode, descriptor >= 0);
    return descriptor == -ECONNRESET ? -EMFILE : static_cast<int>(descriptor);
}

std::shared_ptr<OpenFile> Channel::shown(int descriptor) {
    Descriptor copy(-1);
    errand(BRIDGE_SHOW, {descriptor}, -1, &copy);
    return server_.file(inode_of(copy.get()));
}

void Channel::close(int descriptor, std::shared_ptr<OpenFile> open) {
    server_.with_mutex([&] { ++open->closers; });
    errand(BRIDGE_UNINSTALL, {descriptor});
    client_->set_has(open->inode, false);
    server_.end_close(*open);
}

bool Channel::read_inline(std::uintptr_t address, std::span<std::byte> into) {
    flush_store();
    const std::size_t offset = address - incoming_.request.arguments[0];
    if (incoming_.request.operation != BRIDGE_WRITE || !lies_within(offset, into.size(), data_bytes_)) {
        return false;
    }
    std::copy_n(reinterpret_cast<const std::byte*>(incoming_.data.data()) + offset, into.size(), into.begin());
    return true;
}

bool Channel::write_inline(std::uintptr_t address, std::span<const std::byte> from) {
    const bridge_request& request = incoming_.request;
    if (request.operation != BRIDGE_WRITE) {
        return false;
    }
    flush_store();
    if (address < request.arguments[0] + data_bytes_ && request.arguments[0] < address + from.size()) {
        data_bytes_ = 0;
    }
    if (request.stack == 0 || from.size() > sizeof(reply_.store.data) ||
        !lies_within(address - request.stack, from.size(), BRIDGE_STACK_BYTES)) {
        return false;
    }
    reply_.store.address = address;
    reply_.store.bytes = static_cast<std::uint32_t>(from.size());
    std::copy(from.begin(), from.end(), reinterpret_cast<std::byte*>(reply_.store.data));
    return true;
}

void Channel::flush_store() {
    if (const std::size_t bytes = std::exchange(reply_.store.bytes, 0); bytes != 0) {
        client_->store(reply_.store.address, std::as_bytes(std::span(reply_.store.data, bytes)));
    }
}

}  // namespace verbsim::uapi::bridge
