// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/mailbox.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>

namespace verbsim::uapi::bridge {

Mailbox::~Mailbox() {
    if (exists()) {
        munmap(shared_, sizeof(*shared_));
    }
}

bool Mailbox::is_worth_listening() {
    return pause_ == 0 || --pause_ == 0;
}

Descriptor Mailbox::create() {
    Descriptor file(memfd_create("verbsim-mailbox", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    const bool sized =
        ftruncate(file.get(), sizeof(*shared_)) == 0 && fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK) == 0;
    void* memory =
        sized ? mmap(nullptr, sizeof(*shared_), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0) : MAP_FAILED;
    if (memory == MAP_FAILED) {
        return Descriptor(-1);
    }
    shared_ = static_cast<bridge_mailbox*>(memory);
    return file;
}

void Mailbox::start_listening() {
    listening_ = exists();
    if (listening_) {
        std::atomic_ref(shared_->request_state) = BRIDGE_WANTED;
    }
}

std::size_t Mailbox::take_request(std::span<std::byte> message) {
    constexpr unsigned longest_pause = 256;
    if (!std::exchange(listening_, false)) {
        return 0;
    }
    const std::atomic_ref state(shared_->request_state);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::nanoseconds(BRIDGE_SPIN_NS);
    while (state == BRIDGE_WANTED && std::chrono::steady_clock::now() < deadline) {
        __builtin_ia32_pause();
    }
    const bool delivered = state.exchange(BRIDGE_UNWANTED) == BRIDGE_DELIVERED;
    // A client that has stopped spinning already did so on our core.
    if (delivered && std::atomic_ref(shared_->reply_state) == BRIDGE_WANTED) {
        next_pause_ /= 2;
    } else {
        pause_ = next_pause_;
        next_pause_ = std::min(2 * next_pause_ + 1, longest_pause);
    }
    if (!delivered) {
        return 0;
    }
    const std::size_t bytes = sizeof(bridge_request) + std::min<std::size_t>(std::atomic_ref(shared_->data_bytes),
                                                                             message.size() - sizeof(bridge_request));
    std::memcpy(message.data(), &shared_->request, sizeof(bridge_request));
    std::memcpy(&message[sizeof(bridge_request)], shared_->data, bytes - sizeof(bridge_request));
    return bytes;
}

bool Mailbox::deliver(const bridge_reply& reply) {
    std::uint32_t wanted = BRIDGE_WANTED;
    if (!exists() || std::atomic_ref(shared_->reply_state) != wanted) {
        return false;
    }
    shared_->reply = reply;
    return std::atomic_ref(shared_->reply_state).compare_exchange_strong(wanted, BRIDGE_DELIVERED);
}

void Mailbox::divert() {
    if (exists()) {
        std::atomic_ref(shared_->reply_state) = BRIDGE_UNWANTED;
    }
}

}  // namespace verbsim::uapi::bridge
