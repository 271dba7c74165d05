// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/channel.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "uapi/bridge/envelope.hpp"
#include "uapi/bridge/mapped_area.hpp"
#include "uapi/bridge/placement.hpp"
#include "uapi/bridge/server.hpp"

namespace verbsim::uapi::bridge {
namespace {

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
    envelope.attach(attached);
    return without_interruption([&] {
               return attached >= 0 ? sendmsg(socket, &envelope, MSG_NOSIGNAL)
                                    : send(socket, &reply, sizeof(reply), MSG_NOSIGNAL);
           }) > 0;
}

bool lies_within(std::size_t offset, std::size_t bytes, std::size_t room) {
    return offset <= room && bytes <= room - offset;
}

}  // namespace

Channel::Channel(Server& server, Descriptor socket, int peer_pid)
    : Caller(server), socket_(std::move(socket)), peer_pid_(peer_pid) {}

void Channel::run() {
    if (receive()) {
        if (incoming_.request.operation == BRIDGE_CONTROL) {
            answer_control();
        } else if (incoming_.request.operation == BRIDGE_HELLO && greet()) {
            serve();
        }
    }
    leave();
    server_.forget(*this);
}

bool Channel::has_gone() const {
    pollfd state{socket(), 0, 0};
    return poll(&state, 1, 0) == 1;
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
    auto client = server_.join(peer_pid_);
    const bool reachable = client != nullptr;
    if (reachable) {
        client->space.set_anchor(incoming_.request.arguments[0]);
        enter(std::move(client));
    }
    bridge_reply reply{BRIDGE_DONE, {reachable ? 0 : -EPERM}};
    return send_reply(socket(), reply) && reachable;
}

void Channel::serve() {
    Placement placement;
    for (bool connected = true; connected && receive();) {
        begin_call(incoming_.request.thread);
        if (incoming_.request.operation == BRIDGE_WRITE) {
            placement.note_write(incoming_.request.cpu, incoming_.request.hurried != 0);
        }
        reply_ = {BRIDGE_DONE};
        reply_.values[0] = carry_out();
        end_call();
        connected = answer();
    }
}

long Channel::carry_out() {
    const bridge_request& request = incoming_.request;
    const bool known = client_->descriptor_of(request.inode) >= 0;
    auto open = known ? server_.file(request.inode) : file_at(request.descriptor);
    if (open == nullptr) {
        return -EBADF;
    }
    if (request.operation == BRIDGE_CLOSE) {
        close(request.descriptor, std::move(open));
        return 0;
    }
    if (!known) {
        client_->set_descriptor(open->inode, request.descriptor);
    }
    if (request.operation == BRIDGE_MMAP) {
        return map(*open);
    }
    const Outcome outcome = call_file(*open, request.operation, request.arguments);
    reply_.message = outcome.would_wait ? BRIDGE_WAIT : BRIDGE_DONE;
    return outcome.result;
}

/// Gives 1 for an area that children do not inherit.
long Channel::map(OpenFile& open) {
    const Arguments given(incoming_.request.arguments);
    auto area = std::make_shared<MappedArea>(open.file, given);
    if (const int error = area->fill()) {
        return error;
    }
    const kernel::UserMapping& mapping = area->mapping;
    // An unplug may take the pieces away meanwhile, so each has a descriptor of its own.
    std::vector<std::pair<std::array<long, 5>, Descriptor>> pieces;
    std::vector<std::array<long, 5>> registers;
    mapping.visit_pieces([&](const kernel::UserMapping::Piece& piece) {
        if (piece.is_registers()) {
            registers.push_back({static_cast<long>(mapping.vm_start + piece.offset), static_cast<long>(piece.bytes),
                                 static_cast<long>(given[2])});
            return;
        }
        pieces.emplace_back(std::array{static_cast<long>(mapping.vm_start + piece.offset),
                                       static_cast<long>(piece.bytes), static_cast<long>(given[2]),
                                       (mapping.vm_flags & VM_SHARED) != 0 ? long{MAP_SHARED} : long{MAP_PRIVATE},
                                       static_cast<long>(piece.file_offset())},
                            Descriptor(fcntl(piece.descriptor(), F_DUPFD_CLOEXEC, 0)));
    });
    for (const auto& [place, memory] : pieces) {
        if (memory.get() < 0 || upcall(BRIDGE_MAP, place, memory.get()) < 0) {
            return -ENOMEM;
        }
    }
    for (const auto& place : registers) {
        const Descriptor ring = area->registers.emplace_back(area->mapping, place[0]).take_file();
        if (ring.get() < 0 || upcall(BRIDGE_REGISTERS, place, ring.get()) < 0) {
            return -ENOMEM;
        }
    }
    const bool stays_out_of_children = (mapping.vm_flags & VM_DONTCOPY) != 0;
    client_->add_area(mapping.vm_start, area->bytes(), area);
    return stays_out_of_children ? 1 : 0;
}

bool Channel::answer() {
    if (incoming_.request.hurried != 0 && mailbox_.is_worth_listening()) {
        if (const Descriptor file = mailbox_.exists() ? Descriptor(-1) : mailbox_.create(); file.get() >= 0) {
            upcall(BRIDGE_MAILBOX, {}, file.get());
        }
        mailbox_.start_listening();
    }
    return mailbox_.deliver(reply_) || send_reply(socket(), reply_);
}

long Channel::upcall(bridge_message what, std::array<long, 5> values, int attached, Descriptor* received) {
    bridge_reply reply{what};
    std::copy(values.begin(), values.end(), std::begin(reply.values));
    mailbox_.divert();
    if (!send_reply(socket(), reply, attached)) {
        return errno == ETOOMANYREFS ? -ENFILE : -ECONNRESET;
    }
    bridge_request answer{};
    Envelope envelope(&answer, sizeof(answer));
    const ssize_t bytes = without_interruption([&] { return recvmsg(socket(), &envelope, MSG_CMSG_CLOEXEC); });
    Descriptor descriptor = envelope.attached();
    if (received != nullptr) {
        *received = std::move(descriptor);
    }
    const bool answered = bytes == sizeof(answer) && answer.operation == BRIDGE_ANSWER;
    return answered ? static_cast<long>(answer.arguments[0]) : -ECONNRESET;
}

int Channel::give(Descriptor file, bool closes_on_exec) {
    const long descriptor = upcall(BRIDGE_INSTALL, {closes_on_exec ? 1 : 0}, file.get());
    return descriptor == -ECONNRESET ? -EMFILE : static_cast<int>(descriptor);
}

void Channel::uninstall(int descriptor) {
    if (auto open = file_at(descriptor)) {
        close(descriptor, std::move(open));
    }
}

std::shared_ptr<OpenFile> Channel::file_at(int descriptor) {
    Descriptor copy(-1);
    upcall(BRIDGE_SHOW, {descriptor}, -1, &copy);
    return server_.file(inode_of(copy.get()));
}

void Channel::close(int descriptor, std::shared_ptr<OpenFile> open) {
    server_.with_mutex([&] { ++open->closers; });
    upcall(BRIDGE_UNINSTALL, {descriptor});
    client_->set_descriptor(open->inode, -1);
    server_.end_close(*open);
}

bool Channel::drain(OpenFile& open) {
    return upcall(BRIDGE_DRAIN, {open.inode}) > 0 || Caller::drain(open);
}

std::size_t Channel::fault_in(std::uintptr_t address, std::size_t count, bool for_writing) {
    return static_cast<std::size_t>(std::max(
        0L, upcall(BRIDGE_FAULT_IN, {static_cast<long>(address), static_cast<long>(count), for_writing ? 1 : 0})));
}

UserStack::Registers Channel::registers() {
    std::array<std::uintptr_t, 2> saved{};
    client_->space.copy(incoming_.request.frame, std::as_writable_bytes(std::span(saved)), check::Access::read);
    return {saved[1], incoming_.request.frame + sizeof(saved), saved[0]};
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
        client_->space.copy(reply_.store.address, std::as_bytes(std::span(reply_.store.data, bytes)),
                            check::Access::write);
    }
}

}  // namespace verbsim::uapi::bridge
