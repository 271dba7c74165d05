// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>

#include "core/abi/slab.h"
#include "core/kernel/errno.hpp"
#include "core/rdma/lookup.hpp"
#include "core/rdma/netlink.hpp"

/// Reading nldev's requests and writing its answers.
namespace verbsim::uapi::nldev {

using kernel::Validation;
using rdma::DeviceReference;

/// What came after Linux 6.1, and so may be missing from the host's header.
enum LaterAttribute : u16 {
    privileged_qkey_mode = RDMA_NLDEV_ATTR_STAT_HWCOUNTER_DYNAMIC + 1,
    driver_details,
    resource_subtype,
    device_type,
    parent_name,
    name_assign_type,
    event_type,
    monitor_mode,
    attribute_count,
};

inline constexpr unsigned srq_get_raw_command = RDMA_NLDEV_CMD_STAT_GET_STATUS + 1;

class Request {
public:
    Request(sk_buff& skb, const nlmsghdr& header, Validation validation);
    /// A dump's.
    explicit Request(const kernel::NetlinkCallback& callback)
        : Request(*callback.skb, *callback.nlh, Validation::liberal) {}

    /// Why it could not be parsed, or 0. Such a request has no attributes.
    [[nodiscard]] int error() const { return error_; }
    [[nodiscard]] const nlattr* find(u16 type) const { return attributes_[type]; }
    [[nodiscard]] bool has(u16 type) const { return find(type) != nullptr; }
    /// Of an attribute of one or four bytes.
    [[nodiscard]] std::optional<u32> number(u16 type) const;
    /// Null if it is missing. It lasts as long as the packet.
    [[nodiscard]] const char* text(u16 type) const;
    [[nodiscard]] unsigned command() const { return RDMA_NL_GET_OP(header.nlmsg_type); }
    [[nodiscard]] bool is_admin() const { return kernel::netlink_capable(skb); }

    /// Empty if the request names none, or one that is not there.
    [[nodiscard]] DeviceReference device() const;
    /// Empty if the request names none, or one that `device` lacks.
    [[nodiscard]] std::optional<u32> port(const ib_device& device) const;

    sk_buff& skb;
    const nlmsghdr& header;

private:
    std::array<const nlattr*, attribute_count> attributes_{};
    int error_;
};

/// Appends attributes to a packet. After the first that does not fit it appends nothing.
class Writer {
public:
    explicit Writer(sk_buff& skb) : skb(skb) {}

    void put_u8(u16 type, unsigned value) { put(type, kernel::bytes_of(static_cast<u8>(value))); }
    void put_u32(u16 type, u32 value) { put(type, kernel::bytes_of(value)); }
    void put_u64(u16 type, u64 value) { put(type, kernel::bytes_of(value)); }
    void put_text(u16 type, const char* text) { note(error_ == 0 ? kernel::nla_put_string(skb, type, text) : 0); }
    void put(u16 type, kernel::Bytes payload) { note(error_ == 0 ? kernel::nla_put(skb, type, payload) : 0); }
    /// Its index and name.
    void put_device(const ib_device& device);

    /// `type` has NLA_F_NESTED where Linux sets that, which is in the newer messages only.
    template <class Fill>
    void nest(u16 type, Fill fill) {
        nlattr* start = error_ == 0 ? kernel::nla_nest_start(skb, type) : nullptr;
        if (start == nullptr) {
            note(-EMSGSIZE);
            return;
        }
        fill();
        kernel::nla_nest_end(skb, *start);
    }

    /// Keeps the first error.
    void note(int error) { error_ = error_ != 0 ? error_ : error; }
    [[nodiscard]] int error() const { return error_; }

    sk_buff& skb;

private:
    int error_ = 0;
};

/// Appends a whole message, which `fill` writes; or nothing, if that fails.
template <class Fill>
int put_message(sk_buff& skb, const Request& request, unsigned command, u16 flags, Fill fill) {
    nlmsghdr* header = kernel::nlmsg_put(skb, kernel::netlink_cb(request.skb).portid, request.header.nlmsg_seq,
                                         rdma::rdma_nl_type(RDMA_NL_NLDEV, command), 0, flags);
    if (header == nullptr) {
        return -EMSGSIZE;
    }
    Writer writer(skb);
    fill(writer);
    writer.error() == 0 ? kernel::nlmsg_end(skb, *header) : kernel::nlmsg_cancel(skb, *header);
    return writer.error();
}

/// Sends the requester one message.
template <class Fill>
int answer(const Request& request, unsigned command, Fill fill) {
    sk_buff* skb = kernel::alloc_skb(kernel::nlmsg_good_size, GFP_KERNEL);
    if (skb == nullptr) {
        return -ENOMEM;
    }
    if (const int error = put_message(*skb, request, command, 0, fill)) {
        kernel::kfree_skb(skb);
        return error;
    }
    return rdma::rdma_nl_unicast(skb, kernel::netlink_cb(request.skb).portid);
}

/// One packet of a dump with a message for each device.
int dump_each_device(sk_buff& skb, kernel::NetlinkCallback& callback, void (*fill)(Writer&, ib_device&));

}  // namespace verbsim::uapi::nldev
