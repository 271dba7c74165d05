// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Functions with the kernel's names are not inlined, so that a report's stacks read like the kernel's.
#include "core/rdma/netlink.hpp"

#include <cerrno>

#include "core/abi/locks.h"
#include "core/abi/services.h"
#include "core/base/guard.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/net/netlink_file.hpp"

namespace verbsim::rdma {
namespace {

struct Client {
    /// Held for reading while a handler runs, and for writing to unregister.
    rw_semaphore sem{};
    /// Registering takes no lock, so this guards `operations` as well.
    unsigned guard = 0;
    std::span<const NetlinkOperation> operations;
};

struct State {
    State() {
        for (Client& client : clients) {
            check::init_lock(client.sem.dep_map, "&rdma_nl_types[idx].sem", &sem_key, LD_WAIT_SLEEP);
        }
    }

    std::array<Client, RDMA_NL_NUM_CLIENTS> clients;
    lock_class_key sem_key{};
    /// Guards the making of `socket`.
    unsigned guard = 0;
    kernel::NetlinkSocket* socket = nullptr;
};

/// 0 for a number that is no client's.
unsigned operation_count(unsigned client) {
    // The last four, up to MONITOR, are missing from older hosts' headers.
    constexpr unsigned last_nldev_command = RDMA_NLDEV_CMD_STAT_GET_STATUS + 4;
    switch (client) {
        case RDMA_NL_IWCM:
            return RDMA_NL_IWPM_NUM_OPS;
        case RDMA_NL_LS:
            return RDMA_NL_LS_NUM_OPS;
        case RDMA_NL_NLDEV:
            return last_nldev_command + 1;
        default:
            return 0;
    }
}

std::span<const NetlinkOperation> operations_of(Client& client) {
    engine::switch_point(engine::Action::read, &client.operations, caller("READ_ONCE"));
    const Guard guard(client.guard);
    return client.operations;
}

[[gnu::always_inline]] inline int dispatch(const NetlinkOperation& operation, unsigned client, sk_buff& skb,
                                           nlmsghdr& message) {
    if (operation.admin_only && !kernel::netlink_capable(skb)) {
        return -EPERM;
    }
    // Every iw_cm message runs as a dump. None of the local service's does: its flags reuse the dump bits.
    if (client == RDMA_NL_IWCM || (client != RDMA_NL_LS && (message.nlmsg_flags & NLM_F_DUMP) != 0)) {
        return operation.dump != nullptr ? kernel::__netlink_dump_start(skb, message, operation.dump) : -EINVAL;
    }
    return operation.doit != nullptr ? operation.doit(&skb, &message) : -EINVAL;
}

[[gnu::noinline]] int rdma_nl_rcv_msg(sk_buff& skb, nlmsghdr& message) {
    const unsigned index = RDMA_NL_GET_CLIENT(message.nlmsg_type);
    const unsigned operation = RDMA_NL_GET_OP(message.nlmsg_type);
    if (operation >= operation_count(index)) {
        return -EINVAL;
    }
    Client& client = arena::part<State>().clients[index];
    down_read(&client.sem);
    std::span<const NetlinkOperation> operations = operations_of(client);
    if (operations.empty()) {
        // Linux lets go here to have modprobe load the client. Nothing is loaded on demand in this machine, but
        // another task can register it meanwhile.
        up_read(&client.sem);
        down_read(&client.sem);
        operations = operations_of(client);
    }
    const int error = operation < operations.size() ? dispatch(operations[operation], index, skb, message) : -EINVAL;
    up_read(&client.sem);
    return error;
}

/// Control messages and replies are only acknowledged, except the local service's replies.
bool needs_handling(const nlmsghdr& message) {
    return message.nlmsg_type >= NLMSG_MIN_TYPE &&
           ((message.nlmsg_flags & NLM_F_REQUEST) != 0 || RDMA_NL_GET_CLIENT(message.nlmsg_type) == RDMA_NL_LS);
}

/// A message with an impossible length ends the packet, with no answer.
[[gnu::noinline]] void rdma_nl_rcv_skb(sk_buff& skb) {
    while (skb.len >= sizeof(nlmsghdr)) {
        auto& message = *reinterpret_cast<nlmsghdr*>(skb.data);
        if (message.nlmsg_len < sizeof(nlmsghdr) || message.nlmsg_len > skb.len) {
            return;
        }
        const int error = needs_handling(message) ? rdma_nl_rcv_msg(skb, message) : 0;
        const bool dumping = error == -EINTR;
        if (!dumping && (error != 0 || (message.nlmsg_flags & NLM_F_ACK) != 0)) {
            kernel::netlink_ack(skb, message, error);
        }
        kernel::skb_pull(skb, NLMSG_ALIGN(message.nlmsg_len));
    }
}

[[gnu::noinline]] void rdma_nl_rcv(sk_buff* skb) {
    rdma_nl_rcv_skb(*skb);
}

kernel::NetlinkSocket& kernel_socket() {
    State& state = arena::part<State>();
    const Guard guard(state.guard);
    if (state.socket == nullptr) {
        state.socket = kernel::netlink_kernel_create(NETLINK_RDMA, rdma_nl_rcv);
        verbsim_register_netlink(NETLINK_RDMA, kernel::open_netlink_file);
    }
    return *state.socket;
}

}  // namespace

[[gnu::noinline]] void rdma_nl_register(unsigned client, std::span<const NetlinkOperation> operations) {
    const Call call = caller();
    kernel_socket();
    if (operation_count(client) != 0) {
        Client& slot = arena::part<State>().clients[client];
        engine::switch_point(engine::Action::write, &slot.operations, call);
        const Guard guard(slot.guard);
        if (slot.operations.empty()) {
            slot.operations = operations;
            return;
        }
    }
    check::report(Kind::warning, "The RDMA netlink client does not exist, or is registered already.", call);
}

[[gnu::noinline]] void rdma_nl_unregister(unsigned client) {
    Client& slot = arena::part<State>().clients[client];
    down_write(&slot.sem);
    engine::switch_point(engine::Action::write, &slot.operations, caller());
    {
        const Guard guard(slot.guard);
        slot.operations = {};
    }
    up_write(&slot.sem);
}

[[gnu::noinline]] int rdma_nl_unicast(sk_buff* skb, u32 port) {
    return std::min(kernel::netlink_unicast(kernel_socket(), skb, port, 0), 0);
}

[[gnu::noinline]] int rdma_nl_unicast_wait(sk_buff* skb, u32 port) {
    constexpr long send_timeout = 10L * kernel::ticks_per_second;
    return std::min(kernel::netlink_unicast(kernel_socket(), skb, port, send_timeout), 0);
}

[[gnu::noinline]] int rdma_nl_multicast(sk_buff* skb, unsigned group, gfp_t flags) {
    return kernel::netlink_broadcast(kernel_socket(), skb, group, flags);
}

kernel::NetlinkSocket& open_netlink_socket(bool net_admin) {
    kernel_socket();
    return kernel::netlink_create(NETLINK_RDMA, net_admin);
}

}  // namespace verbsim::rdma
