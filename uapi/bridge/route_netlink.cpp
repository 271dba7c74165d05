// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/route_netlink.hpp"

#include <net/if.h>

#include <algorithm>

#include "core/abi/slab.h"
#include "core/kernel/net/netlink_file.hpp"
#include "core/kernel/net/netlink_socket.hpp"
#include "uapi/bridge/address_space.hpp"
#include "uapi/bridge/route_messages.hpp"
#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {
namespace {

using Messages = std::vector<RouteMessage>;

/// Each kind of object has four types: new, delete, get and set.
constexpr unsigned types_per_kind = 4;

unsigned kind_of(const RouteMessage& message) {
    return message.header().nlmsg_type / types_per_kind * types_per_kind;
}

bool is_question(const RouteMessage& message) {
    return message.header().nlmsg_type % types_per_kind == RTM_GETLINK % types_per_kind;
}

int number_in(std::string_view attribute) {
    int number = 0;
    attribute.copy(reinterpret_cast<char*>(&number), sizeof(number));
    return number;
}

/// The interface that a message is about, or 0.
int index_in(const RouteMessage& message) {
    switch (kind_of(message)) {
        case RTM_NEWROUTE:
            return number_in(message.attribute(sizeof(rtmsg), RTA_OIF));
        // These all keep it in the same place.
        case RTM_NEWLINK:
        case RTM_NEWADDR:
        case RTM_NEWNEIGH:
        case RTM_NEWQDISC:
        case RTM_NEWTCLASS:
        case RTM_NEWTFILTER:
        case RTM_NEWLINKPROP:
            return message.body<ifinfomsg>().ifi_index;
        default:
            return 0;
    }
}

RouteMessage acknowledgement(const RouteMessage& request, int error) {
    RouteMessage message(NLMSG_ERROR, nlmsgerr{error, request.header()});
    message.header().nlmsg_flags = NLM_F_CAPPED;
    return message;
}

/// The answer, less its end. That is an acknowledgement or NLMSG_DONE, whose error goes in `error`.
Messages ask_host(RouteMessage request, int& error) {
    constexpr std::size_t longest_datagram = 1U << 16U;
    const Descriptor host(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
    request.header().nlmsg_flags |= NLM_F_REQUEST | NLM_F_ACK;
    Messages answers;
    std::string datagram(longest_datagram, '\0');
    for (ssize_t bytes = send(host.get(), request.bytes().data(), request.bytes().size(), 0);
         bytes > 0 && (bytes = recv(host.get(), datagram.data(), datagram.size(), MSG_DONTWAIT)) > 0;) {
        for (RouteMessage& message : split_messages({datagram.data(), static_cast<std::size_t>(bytes)})) {
            if (message.header().nlmsg_type == NLMSG_ERROR || message.header().nlmsg_type == NLMSG_DONE) {
                error = message.body<int>();
                return answers;
            }
            answers.push_back(std::move(message));
        }
    }
    error = -errno;
    return answers;
}

Messages answer_dump(const Interfaces& interfaces, const RouteMessage& request) {
    int error = 0;
    Messages answers = ask_host(request, error);
    std::erase_if(answers, [&](const RouteMessage& answer) { return interfaces.hides(index_in(answer)); });
    std::ranges::move(dump_simulated(interfaces, request.header().nlmsg_type, request.body<rtgenmsg>().rtgen_family),
                      std::back_inserter(answers));
    answers.emplace_back(NLMSG_DONE, error);
    for (RouteMessage& answer : answers) {
        answer.header().nlmsg_flags |= NLM_F_MULTI;
    }
    return answers;
}

/// The host takes our word for it, so the process must have all of our rights.
bool may_change_host() {
    const std::string theirs = read_proc(current_process().pid, "status");
    const std::string ours = read_proc(getpid(), "status");
    return status_field(theirs, "CapEff") == status_field(ours, "CapEff");
}

/// Gives the error.
int answer_request(const Interfaces& interfaces, const RouteMessage& request, Messages& answers) {
    const unsigned type = request.header().nlmsg_type;
    const verbsim_interface* interface = interfaces.with_index(index_in(request));
    const std::string_view attribute =
        kind_of(request) == RTM_NEWLINK ? request.attribute(sizeof(ifinfomsg), IFLA_IFNAME) : "";
    const std::string_view name = attribute.substr(0, attribute.find('\0'));
    interface = index_in(request) == 0 ? interfaces.named(name) : interface;
    if (const auto route = type == RTM_GETROUTE
                               ? route_to(interfaces, request.attribute(sizeof(rtmsg), RTA_DST), index_in(request))
                               : std::nullopt) {
        answers.push_back(*route);
        return 0;
    }
    if (interface != nullptr && type == RTM_GETLINK) {
        answers.push_back(describe_link(*interface));
        return 0;
    }
    if (const auto link = request.body<ifinfomsg>(); interface != nullptr) {
        const bool sets_link =
            (type == RTM_NEWLINK || type == RTM_SETLINK) && link.ifi_change == IFF_UP &&
            request.bytes().size() <= NLMSG_SPACE(sizeof(link)) + (name.empty() ? 0 : RTA_SPACE(attribute.size()));
        if (sets_link) {
            return kernel::core().set_link(interface->name, (link.ifi_flags & IFF_UP) != 0 ? 1 : 0);
        }
        return type == RTM_GETROUTE ? -ENETUNREACH : -EOPNOTSUPP;
    }
    if (interfaces.hides(index_in(request)) || interfaces.hides(name)) {
        return -ENODEV;
    }
    int error = -EPERM;
    if (is_question(request) || may_change_host()) {
        answers = ask_host(request, error);
    }
    return error;
}

Messages answer_message(const RouteMessage& request) {
    const unsigned flags = request.header().nlmsg_flags;
    Messages answers;
    int error = 0;
    if ((flags & NLM_F_REQUEST) != 0 && request.header().nlmsg_type >= RTM_BASE) {
        const Interfaces interfaces;
        if (is_question(request) && (flags & NLM_F_DUMP) != 0) {
            return answer_dump(interfaces, request);
        }
        error = answer_request(interfaces, request, answers);
    }
    if (error != 0 || (flags & NLM_F_ACK) != 0) {
        answers.push_back(acknowledgement(request, error));
    }
    return answers;
}

/// The whole of a dump is queued at once, a message to a datagram.
void rtnetlink_rcv(sk_buff* skb) {
    const kernel::NetlinkParameters& sender = kernel::netlink_cb(*skb);
    for (const RouteMessage& request : split_messages({reinterpret_cast<const char*>(skb->data), skb->len})) {
        for (RouteMessage& answer : answer_message(request)) {
            answer.header().nlmsg_seq = request.header().nlmsg_seq;
            answer.header().nlmsg_pid = sender.portid;
            const std::string& bytes = answer.bytes();
            if (sk_buff* reply = kernel::alloc_skb(bytes.size(), GFP_KERNEL)) {
                std::ranges::copy(bytes, kernel::skb_put_zero(*reply, bytes.size()));
                kernel::netlink_sendskb(*sender.sk, *reply);
            }
        }
    }
}

}  // namespace

void offer_route_netlink() {
    kernel::netlink_kernel_create(NETLINK_ROUTE, rtnetlink_rcv);
    verbsim_register_netlink(NETLINK_ROUTE, kernel::open_netlink_file);
}

}  // namespace verbsim::uapi::bridge
