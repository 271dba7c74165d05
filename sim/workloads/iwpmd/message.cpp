// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/iwpmd/message.hpp"

#include "core/rdma/netlink.hpp"

namespace verbsim::sim {

IwpmMessage::IwpmMessage(unsigned operation, u32 sequence, u32 port) {
    packet_.header = {sizeof(nlmsghdr), rdma::rdma_nl_type(RDMA_NL_IWCM, operation), NLM_F_REQUEST, sequence, port};
}

IwpmMessage& IwpmMessage::add_text(const char* text) {
    return add_bytes({reinterpret_cast<const unsigned char*>(text), std::strlen(text) + 1});
}

IwpmMessage& IwpmMessage::add_bytes(kernel::Bytes payload) {
    const nlattr attribute{static_cast<u16>(sizeof(nlattr) + payload.size()), ++count_};
    unsigned char* end = packet_.attributes.data() + (length_ - sizeof(nlmsghdr));
    std::memcpy(end, &attribute, sizeof(attribute));
    std::memcpy(end + sizeof(attribute), payload.data(), payload.size());
    length_ += NLA_ALIGN(attribute.nla_len);
    packet_.header.nlmsg_len = static_cast<u32>(length_);
    return *this;
}

IwpmMessage IwpmMessage::damaged(Damage damage) const {
    IwpmMessage copy = *this;
    auto& first = *reinterpret_cast<nlattr*>(copy.packet_.attributes.data());
    switch (damage) {
        case Damage::cut_short:
            copy.length_ -= sizeof(u32);
            copy.packet_.header.nlmsg_len -= sizeof(u32);
            break;
        case Damage::overlong:
            copy.packet_.header.nlmsg_len += sizeof(u32);
            break;
        case Damage::wrong_type:
            first.nla_type = 99;
            break;
        case Damage::wrong_length:
            --first.nla_len;
            break;
        case Damage::unknown_operation:
            copy.packet_.header.nlmsg_type = rdma::rdma_nl_type(RDMA_NL_IWCM, RDMA_NL_IWPM_NUM_OPS);
            break;
        case Damage::unknown_sequence:
            std::memset(&first + 1, 0xff, sizeof(u32));
            break;
    }
    return copy;
}

}  // namespace verbsim::sim
