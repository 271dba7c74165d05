// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "core/base/descriptor.hpp"
#include "uapi/bridge/protocol.h"

namespace verbsim::uapi::bridge {

/// Our side of a channel's `bridge_mailbox`. It listens only while that has paid off lately, since a thread that spins
/// where no core is free keeps its own client waiting.
class Mailbox {
public:
    Mailbox() = default;
    Mailbox(const Mailbox&) = delete;
    Mailbox& operator=(const Mailbox&) = delete;
    ~Mailbox();

    /// Notes a write that came hard on the heels of another, and says whether to listen after answering it.
    bool is_worth_listening();
    [[nodiscard]] bool exists() const { return shared_ != nullptr; }
    /// Gives the memfd for the client, or none.
    Descriptor create();

    /// Comes before the reply to the present call.
    void start_listening();
    /// Spins for a moment if it was told to listen. Gives the size of the message that came, or 0.
    std::size_t take_request(std::span<std::byte> message);

    /// False if the client is waiting on the socket instead.
    bool deliver(const bridge_reply& reply);
    /// Has the client go to the socket.
    void divert();

private:
    bridge_mailbox* shared_ = nullptr;
    bool listening_ = false;
    /// Chances to let pass before the next try, and how many that will be after the next failure.
    unsigned pause_ = 16;
    unsigned next_pause_ = 0;
};

}  // namespace verbsim::uapi::bridge
