// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/net/netlink_message.hpp"

#include <algorithm>
#include <cerrno>
#include <limits>

namespace verbsim::kernel {
namespace {

constexpr std::size_t padded(std::size_t bytes) {
    return (bytes + 3) & ~std::size_t{3};
}

std::size_t bytes_from(const void* start, const sk_buff& skb) {
    return static_cast<std::size_t>(skb_tail_pointer(skb) - static_cast<const unsigned char*>(start));
}

/// 0 for a type that is no integer.
std::size_t width_of(AttributeType type) {
    switch (type) {
        case AttributeType::u8:
            return 1;
        case AttributeType::u16:
            return 2;
        case AttributeType::u32:
            return 4;
        case AttributeType::u64:
            return 8;
        default:
            return 0;
    }
}

bool passes_strict_rules(const nlattr& attribute, AttributePolicy policy) {
    const std::size_t width = width_of(policy.type);
    return policy.type != AttributeType::unspecified && (width == 0 || nla_payload(attribute).size() == width) &&
           ((attribute.nla_type & NLA_F_NESTED) != 0) == (policy.type == AttributeType::nested);
}

bool has_nul_in_reach(Bytes text, std::size_t longest) {
    const Bytes reach = longest == 0 ? text : text.first(std::min(text.size(), longest + 1));
    return std::find(reach.begin(), reach.end(), 0) != reach.end();
}

bool has_allowed_length(Bytes payload, AttributePolicy policy) {
    const auto fits = [&](std::size_t bytes) { return policy.length == 0 || bytes <= policy.length; };
    switch (policy.type) {
        case AttributeType::flag:
            return payload.empty();
        case AttributeType::string:
        case AttributeType::nul_string:
            return !payload.empty() && fits(payload.size() - (payload.back() == 0 ? 1 : 0));
        case AttributeType::binary:
            return fits(payload.size());
        case AttributeType::nested:
            return payload.empty() || payload.size() >= sizeof(nlattr);
        default:
            return payload.size() >= (policy.length != 0 ? policy.length : width_of(policy.type));
    }
}

int validate(const nlattr& attribute, AttributePolicy policy, Validation validation) {
    if (validation == Validation::strict && !passes_strict_rules(attribute, policy)) {
        return -EINVAL;
    }
    if (policy.type == AttributeType::nul_string && !has_nul_in_reach(nla_payload(attribute), policy.length)) {
        return -EINVAL;
    }
    return has_allowed_length(nla_payload(attribute), policy) ? 0 : -ERANGE;
}

}  // namespace

nlmsghdr* nlmsg_put(sk_buff& skb, u32 port, u32 sequence, u16 type, std::size_t payload_bytes, u16 flags) {
    const std::size_t length = sizeof(nlmsghdr) + payload_bytes;
    if (padded(length) > skb_tailroom(skb)) {
        return nullptr;
    }
    auto* message = reinterpret_cast<nlmsghdr*>(skb_put_zero(skb, padded(length)));
    *message = {static_cast<u32>(length), type, flags, sequence, port};
    return message;
}

void nlmsg_end(const sk_buff& skb, nlmsghdr& message) {
    message.nlmsg_len = static_cast<u32>(bytes_from(&message, skb));
}

void nlmsg_cancel(sk_buff& skb, const nlmsghdr& message) {
    skb_trim(skb, skb.len - bytes_from(&message, skb));
}

int nla_put(sk_buff& skb, u16 type, Bytes payload) {
    const std::size_t length = sizeof(nlattr) + payload.size();
    if (length > std::numeric_limits<u16>::max() || padded(length) > skb_tailroom(skb)) {
        return -EMSGSIZE;
    }
    skb_put_data(skb, bytes_of(nlattr{static_cast<u16>(length), type}));
    skb_put_data(skb, payload);
    skb_put_zero(skb, padded(length) - length);
    return 0;
}

int nla_put_string(sk_buff& skb, u16 type, const char* text) {
    return nla_put(skb, type, {reinterpret_cast<const unsigned char*>(text), std::strlen(text) + 1});
}

nlattr* nla_nest_start(sk_buff& skb, u16 type) {
    auto* nest = reinterpret_cast<nlattr*>(skb_tail_pointer(skb));
    return nla_put(skb, type, {}) == 0 ? nest : nullptr;
}

void nla_nest_end(const sk_buff& skb, nlattr& nest) {
    nest.nla_len = static_cast<u16>(bytes_from(&nest, skb));
}

std::string_view nla_get_string(const nlattr& attribute) {
    const Bytes payload = nla_payload(attribute);
    const std::string_view text(reinterpret_cast<const char*>(payload.data()), payload.size());
    return text.substr(0, text.find('\0'));
}

int nla_parse(std::span<const nlattr*> found, Bytes attributes, std::span<const AttributePolicy> policies,
              Validation validation) {
    std::fill(found.begin(), found.end(), nullptr);
    while (attributes.size() >= sizeof(nlattr)) {
        const auto& attribute = *reinterpret_cast<const nlattr*>(attributes.data());
        if (attribute.nla_len < sizeof(nlattr) || attribute.nla_len > attributes.size()) {
            break;
        }
        const auto type = static_cast<std::size_t>(attribute.nla_type & NLA_TYPE_MASK);
        if (type != 0 && type < std::min(found.size(), policies.size())) {
            if (const int error = validate(attribute, policies[type], validation); error != 0) {
                return error;
            }
            found[type] = &attribute;
        } else if (validation == Validation::strict) {
            return -EINVAL;
        }
        attributes = attributes.subspan(std::min(padded(attribute.nla_len), attributes.size()));
    }
    return validation == Validation::strict && !attributes.empty() ? -EINVAL : 0;
}

}  // namespace verbsim::kernel
