// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/net/ip.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/net/big_endian.hpp"
#include "core/kernel/net/fabric.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/kernel/net/route.hpp"
#include "core/kernel/net/skbuff.hpp"
#include "core/kernel/net/udp.hpp"
#include "core/kernel/preempt.hpp"

namespace verbsim::kernel {
namespace {

struct GroupMember {
    const net_device* interface;
    IpAddress group;

    friend bool operator==(const GroupMember&, const GroupMember&) = default;
};

struct IpLayer {
    /// Guards all but the atomic members. The fabric's Guard comes before it.
    unsigned guard = 0;
    SkbQueue sent;
    arena::Vector<GroupMember> members;
    bool softirq_started = false;
    /// There is work that the softirq has not yet looked for.
    bool softirq_wanted = false;
    std::atomic<bool> listening = false;
    std::atomic<fabric::Receiver*> receiver = nullptr;
    std::atomic<u32> identifications = 0;
};

IpLayer& ip_step(Call call) {
    auto& layer = arena::part<IpLayer>();
    engine::switch_point(engine::Action::write, &layer, call);
    return layer;
}

bool is_member(const net_device& interface, const IpAddress& group) {
    constexpr IpAddress all_nodes{0xff, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
    auto& layer = arena::part<IpLayer>();
    const Guard guard(layer.guard);
    return group == all_nodes || group == mapped_address(htonl(INADDR_ALLHOSTS_GROUP)) ||
           std::find(layer.members.begin(), layer.members.end(), GroupMember{&interface, group}) != layer.members.end();
}

void ip_rcv(Frame& frame) {
    frame.finish();
    const std::optional<Datagram> datagram = parse_udp_frame(frame.bytes());
    if (!datagram) {
        return;
    }
    const IpAddress& destination = datagram->headers.destination;
    if (!is_multicast(destination)) {
        net_device* interface = interface_with_mac(datagram->headers.destination_mac.data());
        if (interface != nullptr && passes_traffic(interface) &&
            interface_with_address6(destination.data()) != nullptr) {
            udp_rcv(*interface, frame, *datagram);
        }
        return;
    }
    for (unsigned index = 0; index < ethernet_count(); ++index) {
        net_device* interface = ethernet(index);
        if (interface != nullptr && passes_traffic(interface) && is_member(*interface, destination)) {
            udp_rcv(*interface, frame, *datagram);
        }
    }
}

void net_rx_action(void* /*unused*/);

/// Under the layer's Guard.
void raise_net_softirq(IpLayer& layer) {
    layer.softirq_wanted = true;
    if (!std::exchange(layer.softirq_started, true)) {
        engine::get().spawn({"net_rx", net_rx_action, nullptr, engine::Context::softirq});
    }
}

[[gnu::noinline]] void net_rx_action(void* /*unused*/) {
    const Call call{"net_rx_action", 0};
    IpLayer& layer = ip_step(call);
    Guard guard(layer.guard);
    layer.softirq_wanted = false;
    SkbQueue sent = std::exchange(layer.sent, {});
    guard.unlock();

    while (sk_buff* skb = sent.take()) {
        free_packet(skb, call);
    }
    if (fabric::Receiver* receiver = layer.receiver) {
        FrameQueue arrived = fabric::receive(*receiver, call);
        while (const FramePtr frame = arrived.pop()) {
            ip_rcv(*frame);
        }
    }

    // Later work gets a new softirq, so that steady traffic holds up no grace period.
    ip_step(call);
    guard.lock();
    layer.softirq_started = false;
    if (layer.softirq_wanted) {
        raise_net_softirq(layer);
    }
}

void on_frames_for_host(void* /*unused*/) {
    auto& layer = arena::part<IpLayer>();
    const Guard guard(layer.guard);
    raise_net_softirq(layer);
}

/// Fills in the length and, for IPv4, the checksum, and gives the destination.
IpAddress finish_ip_header(sk_buff& skb, bool ipv4) {
    auto* const header = reinterpret_cast<std::byte*>(skb.data);
    if (!ipv4) {
        FieldWriter(header + 4).put<2>(skb.len - ipv6_header_bytes);
        IpAddress destination{};
        FieldReader(header + 24).take_raw(destination.data(), destination.size());
        return destination;
    }
    FieldWriter(header + 2).put<2>(skb.len);
    FieldWriter(header + 10).put<2>(0);
    FieldWriter(header + 10).put<2>(ipv4_checksum(header));
    return mapped_address(htonl(FieldReader(header + 16).take<u32>()));
}

int put_on_wire(sk_buff& skb, bool ipv4, Call call) {
    if (skb.len < (ipv4 ? ipv4_header_bytes : ipv6_header_bytes)) {
        return -EINVAL;
    }
    if (skb.head + skb.network_header != skb.data) {
        check::report(Kind::warning,
                      fmt::format("{}() gets a packet whose network header is not at its data, so Linux would "
                                  "complete and route other bytes. Call skb_reset_network_header() first.",
                                  call.function),
                      call);
    }
    check::module_access(skb.data, skb.len, check::Access::read, call);
    const IpAddress destination = finish_ip_header(skb, ipv4);
    const u16 type = ipv4 ? ethertype_ipv4 : ethertype_ipv6;
    skb.dev = skb._skb_refdst->dev;
    skb.protocol = htons(type);
    if (skb.len > skb.dev->mtu) {
        return -EMSGSIZE;
    }
    if (!netif_running(skb.dev)) {
        return -ENETDOWN;
    }
    // Linux keeps a packet while it asks for the neighbour, and tells the sender nothing if there is none.
    if (const std::optional<MacAddress> neighbour = neighbour_of(destination, *skb.dev)) {
        FramePtr frame = Frame::create(ethernet_header_bytes + skb.len);
        FieldWriter writer(frame->bytes().data());
        writer.put_raw(neighbour->data(), neighbour->size());
        writer.put_raw(skb.dev->dev_addr, ETH_ALEN);
        writer.put<2>(type);
        writer.put_raw(skb.data, skb.len);
        fabric::transmit(*skb.dev, std::move(frame), call);
    }
    return 0;
}

int local_out(sk_buff* skb, bool ipv4, Call call) {
    if (!check::use(skb, call)) {
        return -EINVAL;
    }
    disable_bottom_halves(call);
    const int error = put_on_wire(*skb, ipv4, call);
    if (error != 0) {
        free_packet(skb, call);
    } else {
        IpLayer& layer = ip_step(call);
        const Guard guard(layer.guard);
        layer.sent.append(*skb);
        raise_net_softirq(layer);
    }
    enable_bottom_halves(call);
    return error;
}

}  // namespace

void start_receiving(Call call) {
    auto& layer = arena::part<IpLayer>();
    if (!layer.listening.exchange(true)) {
        layer.receiver = &fabric::listen_for_the_rest(on_frames_for_host, nullptr, call);
        // A frame that came in between has rung for a softirq that could not yet fetch it.
        if (!engine::is_deterministic()) {
            on_frames_for_host(nullptr);
        }
    }
}

void join_group(const net_device& interface, const IpAddress& group, Call call) {
    IpLayer& layer = ip_step(call);
    const Guard guard(layer.guard);
    layer.members.push_back({&interface, group});
}

bool leave_group(const net_device& interface, const IpAddress& group, Call call) {
    IpLayer& layer = ip_step(call);
    const Guard guard(layer.guard);
    const auto member = std::find(layer.members.begin(), layer.members.end(), GroupMember{&interface, group});
    if (member == layer.members.end()) {
        return false;
    }
    layer.members.erase(member);
    return true;
}

extern "C" {

int ip_local_out(net* /*space*/, sock* /*sk*/, sk_buff* skb) {
    return local_out(skb, true, caller());
}

int ip6_local_out(net* /*space*/, sock* /*sk*/, sk_buff* skb) {
    return local_out(skb, false, caller());
}

u32 ip_idents_reserve(int count) {
    return arena::part<IpLayer>().identifications.fetch_add(static_cast<u32>(count));
}

void ip_mc_inc_group(in_device* in_dev, __be32 group) {
    expect_rtnl(caller());
    join_group(*in_dev->dev, mapped_address(group), caller());
}

void ip_mc_dec_group(in_device* in_dev, __be32 group) {
    expect_rtnl(caller());
    leave_group(*in_dev->dev, mapped_address(group), caller());
}

int ipv6_dev_mc_inc(net_device* dev, const in6_addr* group) {
    join_group(*dev, address_from(*group), caller());
    return 0;
}

int ipv6_dev_mc_dec(net_device* dev, const in6_addr* group) {
    return leave_group(*dev, address_from(*group), caller()) ? 0 : -ENOENT;
}

}  // extern "C"

VERBSIM_EXPORT(ip_local_out);
VERBSIM_EXPORT(ip6_local_out);
VERBSIM_EXPORT(ip_idents_reserve);
VERBSIM_EXPORT(ip_mc_inc_group);
VERBSIM_EXPORT(ip_mc_dec_group);
VERBSIM_EXPORT(ipv6_dev_mc_inc);
VERBSIM_EXPORT(ipv6_dev_mc_dec);

}  // namespace verbsim::kernel
