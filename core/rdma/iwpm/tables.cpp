// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The kernel's records of mappings and of peers, and the replay of the former to a daemon.
#include <cerrno>

#include "core/abi/printk.h"
#include "core/abi/slab.h"
#include "core/check/memory.hpp"
#include "core/rdma/iwpm/internal.hpp"

namespace verbsim::rdma {
namespace {

constexpr u32 mapping_buckets = 512;
/// A replay that fills this many packets is given up.
constexpr int most_packets = 19;

struct Mapping {
    Mapping* next;
    /// The list is sorted by this: Linux's bucket, and within one the newest first.
    u64 rank;
    sockaddr_storage local;
    sockaddr_storage mapped;
    u32 flags;
};

struct Peer {
    Peer* next;
    sockaddr_storage mapped_local;
    sockaddr_storage mapped_remote;
    sockaddr_storage remote;
};

struct Tables {
    /// Guards `mappings` and `mappings_made`.
    kernel::NamedSpinlock mapping_lock{"iwpm_mapinfo_lock"};
    Mapping* mappings = nullptr;
    u32 mappings_made = 0;

    /// Guards `peers`.
    kernel::NamedSpinlock peer_lock{"iwpm_reminfo_lock"};
    Peer* peers = nullptr;
};

Tables& tables() {
    return arena::part<Tables>();
}

u32 bucket_of(const sockaddr_storage& local, const sockaddr_storage& mapped) {
    return iwpm::hash_pair(local, mapped) % mapping_buckets;
}

/// The link to the first entry that matches, or the null one at the end.
template <class Entry, class Predicate>
Entry*& find_link(Entry*& first, Predicate matches) {
    Entry** link = &first;
    while (*link != nullptr && !matches(**link)) {
        link = &(*link)->next;
    }
    return *link;
}

template <class Entry>
void erase(Entry*& link) {
    kfree(std::exchange(link, link->next));
}

/// Returns the message's length.
std::size_t put_mapping(sk_buff& skb, const Mapping& mapping) {
    nlmsghdr& message = *kernel::nlmsg_put(skb, 0, 0, rdma_nl_type(RDMA_NL_IWCM, RDMA_NL_IWPM_MAPINFO), 0, NLM_F_MULTI);
    kernel::nla_put(skb, IWPM_NLA_MAPINFO_LOCAL_ADDR, kernel::bytes_of(mapping.local));
    kernel::nla_put(skb, IWPM_NLA_MAPINFO_MAPPED_ADDR, kernel::bytes_of(mapping.mapped));
    if (iwpm_daemon().abi_version > IWPM_UABI_VERSION_MIN) {
        kernel::nla_put(skb, IWPM_NLA_MAPINFO_FLAGS, kernel::bytes_of(mapping.flags));
    }
    kernel::nlmsg_end(skb, message);
    return message.nlmsg_len;
}

/// How far a replay has come.
struct Replay {
    const Mapping* last = nullptr;
    u64 last_rank = 0;
    u32 count = 0;
};

/// Says whether the packet filled up. Linux drops the lock between packets, and goes on from the entry that it sent
/// last, which may have been freed by then.
[[gnu::always_inline]] inline bool fill_packet(sk_buff& skb, Replay& replay, Call call) {
    const kernel::SpinlockIrqsaveGuard locked(tables().mapping_lock);
    if (replay.last != nullptr && !iwpm::fixed(Fix::iwpm_replay_walk)) {
        check::use(&replay.last->next, sizeof(void*), check::Access::read, {plain_read_name, call.site});
    }
    const auto unsent = [&](const Mapping& mapping) { return mapping.rank > replay.last_rank; };
    for (const Mapping* mapping = find_link(tables().mappings, unsent); mapping != nullptr; mapping = mapping->next) {
        const std::size_t bytes = put_mapping(skb, *mapping);
        replay = {mapping, mapping->rank, replay.count + 1};
        if (kernel::nlmsg_good_size - skb.len < 2 * bytes) {
            return true;
        }
    }
    return false;
}

[[gnu::noinline]] int send_nlmsg_done(sk_buff* skb, u32 port) {
    kernel::nlmsg_put(*skb, 0, 0, NLMSG_DONE, 0, NLM_F_MULTI);
    return rdma_nl_unicast(skb, port);
}

[[gnu::noinline]] int send_mapinfo_num(u32 count, u32 port) {
    iwpm::Message message(RDMA_NL_IWPM_MAPINFO_NUM);
    message.put(IWPM_NLA_MAPINFO_SEQ, u32{0});
    message.put(IWPM_NLA_MAPINFO_SEND_NUM, count);
    return rdma_nl_unicast(message.finish(), port);
}

}  // namespace

[[gnu::noinline]] int iwpm_create_mapinfo(const sockaddr_storage& local, const sockaddr_storage& mapped, u32 flags) {
    if (!iwpm::is_internet(local)) {
        return -EINVAL;
    }
    auto* mapping = static_cast<Mapping*>(kzalloc(sizeof(Mapping), GFP_KERNEL));
    const kernel::SpinlockIrqsaveGuard locked(tables().mapping_lock);
    const u64 rank = u64{bucket_of(local, mapped)} << 32U | ~tables().mappings_made++;
    Mapping*& link = find_link(tables().mappings, [rank](const Mapping& other) { return other.rank > rank; });
    *mapping = {link, rank, local, mapped, flags};
    link = mapping;
    return 0;
}

[[gnu::noinline]] int iwpm_remove_mapinfo(const sockaddr_storage& local, const sockaddr_storage& mapped) {
    const u32 bucket = bucket_of(local, mapped);
    const kernel::SpinlockIrqsaveGuard locked(tables().mapping_lock);
    Mapping*& link = find_link(tables().mappings, [&](const Mapping& mapping) {
        return mapping.rank >> 32U == bucket && same_endpoint(mapping.mapped, mapped);
    });
    if (link == nullptr) {
        return -EINVAL;
    }
    erase(link);
    return 0;
}

[[gnu::noinline]] int iwpm_get_remote_info(const sockaddr_storage& mapped_local, const sockaddr_storage& mapped_remote,
                                           sockaddr_storage& remote) {
    const kernel::SpinlockIrqsaveGuard locked(tables().peer_lock);
    Peer*& link = find_link(tables().peers, [&](const Peer& peer) {
        return same_endpoint(peer.mapped_local, mapped_local) && same_endpoint(peer.mapped_remote, mapped_remote);
    });
    if (link == nullptr) {
        return -EINVAL;
    }
    remote = link->remote;
    erase(link);
    return 0;
}

[[gnu::noinline]] void iwpm::iwpm_add_remote_info(const IwpmAddresses& addresses) {
    if (is_internet(addresses.mapped_local)) {
        auto* peer = static_cast<Peer*>(kzalloc(sizeof(Peer), GFP_ATOMIC));
        const kernel::SpinlockIrqsaveGuard locked(tables().peer_lock);
        *peer = {tables().peers, addresses.mapped_local, addresses.mapped_remote, addresses.remote};
        tables().peers = peer;
    }
}

[[gnu::noinline]] bool iwpm::iwpm_mapinfo_available() {
    const kernel::SpinlockIrqsaveGuard locked(tables().mapping_lock);
    return tables().mappings != nullptr;
}

[[gnu::noinline]] int iwpm::iwpm_send_mapinfo(u32 port) {
    Replay replay;
    for (int packets = 1;; ++packets) {
        sk_buff* skb = kernel::alloc_skb(kernel::nlmsg_good_size, GFP_ATOMIC);
        const bool full = fill_packet(*skb, replay, caller());
        if (replay.count == 0) {
            kernel::kfree_skb(skb);
            return -EINVAL;
        }
        const int error = send_nlmsg_done(skb, port);
        if (!full) {
            return send_mapinfo_num(replay.count, port);
        }
        if (error != 0 || packets == most_packets) {
            return error != 0 ? error : -ENOMEM;
        }
    }
}

void iwpm::empty_tables() {
    if (arena::part_if_started<Tables>() == nullptr) {
        return;
    }
    for (const kernel::SpinlockIrqsaveGuard locked(tables().mapping_lock); tables().mappings != nullptr;) {
        erase(tables().mappings);
    }
    for (const kernel::SpinlockIrqsaveGuard locked(tables().peer_lock); tables().peers != nullptr;) {
        erase(tables().peers);
    }
}

}  // namespace verbsim::rdma
