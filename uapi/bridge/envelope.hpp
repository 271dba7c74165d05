// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>

#include "core/base/descriptor.hpp"

namespace verbsim::uapi::bridge {

/// A message of one piece, with room for one descriptor.
struct Envelope : msghdr {
    Envelope(void* bytes, std::size_t size) : msghdr{}, piece{bytes, size} {
        msg_iov = &piece;
        msg_iovlen = 1;
        msg_control = control.data();
        msg_controllen = CMSG_LEN(sizeof(int));
    }

    /// A negative descriptor is none.
    void attach(int descriptor) {
        cmsghdr* header = CMSG_FIRSTHDR(this);
        *header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        std::memcpy(CMSG_DATA(header), &descriptor, sizeof(int));
        msg_controllen = descriptor >= 0 ? msg_controllen : 0;
    }

    /// After a `recvmsg`.
    Descriptor attached() {
        int number = -1;
        if (const cmsghdr* header = CMSG_FIRSTHDR(this);
            header != nullptr && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof(int))) {
            std::memcpy(&number, CMSG_DATA(header), sizeof(int));
        }
        return Descriptor(number);
    }

    iovec piece;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
};

}  // namespace verbsim::uapi::bridge
