// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/kernel/net/netlink_message.hpp"

namespace verbsim::sim {

/// An iwpm message as a process builds it. Attributes are numbered from 1, in the order of adding.
class IwpmMessage {
public:
    IwpmMessage(unsigned operation, u32 sequence, u32 port);

    template <class T>
    IwpmMessage& add(const T& value) {
        return add_bytes(kernel::bytes_of(value));
    }
    IwpmMessage& add_text(const char* text);
    IwpmMessage& add_bytes(kernel::Bytes payload);

    /// Ways to break a message whose first attribute is a request's number, so that the kernel does not accept it.
    enum class Damage : u8 { cut_short, overlong, wrong_type, wrong_length, unknown_operation, unknown_sequence };
    static constexpr u32 kinds_of_damage = 6;
    [[nodiscard]] IwpmMessage damaged(Damage damage) const;

    [[nodiscard]] kernel::Bytes bytes() const { return kernel::bytes_of(packet_).first(length_); }

private:
    struct {
        nlmsghdr header;
        std::array<unsigned char, 560> attributes;
    } packet_{};
    std::size_t length_ = sizeof(nlmsghdr);
    u16 count_ = 0;
};

}  // namespace verbsim::sim
