// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <linux/netlink.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "core/kernel/net/skbuff.hpp"

/// Building and parsing netlink messages and their attributes.
namespace verbsim::kernel {

using Bytes = std::span<const unsigned char>;

template <class T>
Bytes bytes_of(const T& value) requires(!std::is_pointer_v<T>) {
    return {reinterpret_cast<const unsigned char*>(&value), sizeof(T)};
}

/// The kernel's NLMSG_GOODSIZE: the buffer that fits one page.
inline constexpr std::size_t nlmsg_good_size = 3776;

/// Appends a header and `payload_bytes` zeroes. Null if they do not fit.
nlmsghdr* nlmsg_put(sk_buff& skb, u32 port, u32 sequence, u16 type, std::size_t payload_bytes, u16 flags);
/// Sets the message's length to cover all that has been appended since.
void nlmsg_end(const sk_buff& skb, nlmsghdr& message);
void nlmsg_cancel(sk_buff& skb, const nlmsghdr& message);

inline unsigned char* nlmsg_data(nlmsghdr& message) {
    return reinterpret_cast<unsigned char*>(&message) + sizeof(nlmsghdr);
}

/// `nlmsg_len` must have been checked against the packet.
inline Bytes nlmsg_payload(const nlmsghdr& message) {
    return {reinterpret_cast<const unsigned char*>(&message) + sizeof(nlmsghdr), message.nlmsg_len - sizeof(nlmsghdr)};
}

/// 0, or -EMSGSIZE.
int nla_put(sk_buff& skb, u16 type, Bytes payload);
/// With its NUL.
int nla_put_string(sk_buff& skb, u16 type, const char* text);
/// Null if it does not fit. The caller adds NLA_F_NESTED to `type` if its protocol wants that.
nlattr* nla_nest_start(sk_buff& skb, u16 type);
void nla_nest_end(const sk_buff& skb, nlattr& nest);

inline Bytes nla_payload(const nlattr& attribute) {
    return {reinterpret_cast<const unsigned char*>(&attribute) + sizeof(nlattr), attribute.nla_len - sizeof(nlattr)};
}

/// The attribute's policy must have checked that it is long enough.
template <class T>
T nla_get(const nlattr& attribute) {
    T value;
    std::memcpy(&value, nla_payload(attribute).data(), sizeof(T));
    return value;
}

/// Up to the first NUL, if there is one.
std::string_view nla_get_string(const nlattr& attribute);

enum class AttributeType : std::uint8_t { unspecified, u8, u16, u32, u64, flag, string, nul_string, binary, nested };

struct AttributePolicy {
    AttributeType type = AttributeType::unspecified;
    /// For a string or binary attribute, the longest, without the NUL; for the others, the shortest. 0 sets no limit.
    std::uint16_t length = 0;
};

enum class Validation : std::uint8_t {
    /// The kernel's `_deprecated` parsers: unknown types, overlong integers and stray bytes at the end all pass.
    liberal,
    strict,
};

/// Fills `found`, which like `policies` is indexed by attribute type, with the last attribute of each type or null.
/// Returns 0, -ERANGE for an attribute of a length that its policy forbids, or -EINVAL.
int nla_parse(std::span<const nlattr*> found, Bytes attributes, std::span<const AttributePolicy> policies,
              Validation validation);

}  // namespace verbsim::kernel
