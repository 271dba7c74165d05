// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the kernel asks of the daemon.
#include <cerrno>

#include "core/abi/printk.h"
#include "core/abi/slab.h"
#include "core/rdma/iwpm/internal.hpp"

namespace verbsim::rdma {
namespace {

using iwpm::Message;
using iwpm::Request;
using Registration = IwpmDaemon::Registration;

static_assert(IwpmAddresses::no_port_map == IWPM_FLAGS_NO_PORT_MAP);

constexpr std::size_t message_bytes = 512;
constexpr const char* not_sent = "Unable to send a nlmsg";
constexpr const char* not_registered = "Unregistered port mapper client";

int fail(Call call, const char* reason, int error) {
    printk("\0016%s: %s (client = %u)\n", call.function, reason, unsigned{RDMA_NL_IWCM});
    return error;
}

void lose_daemon(int port) {
    iwpm::change_globals([port](iwpm::Globals& globals) { globals.daemon.port = port; });
}

/// The port is read afresh, so it may be one of the negative ones by now, at which nobody listens.
int send_to_daemon(Message& message) {
    return rdma_nl_unicast_wait(message.finish(), static_cast<u32>(iwpm_daemon().port));
}

[[gnu::always_inline]] inline int ask_for_mapping(unsigned operation, IwpmAddresses& addresses, Call call) {
    const IwpmDaemon daemon = iwpm_daemon();
    if (daemon.port <= 0) {
        return 0;
    }
    if (daemon.registration != Registration::valid) {
        return fail(call, not_registered, -EINVAL);
    }
    const bool query = operation == RDMA_NL_IWPM_QUERY_MAPPING;
    Message message(operation);
    Request& request = iwpm::iwpm_get_nlmsg_request(message.sequence());
    const IwpmDaemon now = iwpm_daemon();
    if (addresses.flags != 0 && now.abi_version == IWPM_UABI_VERSION_MIN) {
        kernel::kfree_skb(message.finish());
        abandon_request(request);
        return -EINVAL;
    }
    static_assert(int{IWPM_NLA_MANAGE_MAPPING_SEQ} == IWPM_NLA_QUERY_MAPPING_SEQ &&
                  int{IWPM_NLA_MANAGE_ADDR} == IWPM_NLA_QUERY_LOCAL_ADDR);
    message.put(IWPM_NLA_MANAGE_MAPPING_SEQ, now.echo_sequence);
    message.put(IWPM_NLA_MANAGE_ADDR, addresses.local);
    if (query) {
        message.put(IWPM_NLA_QUERY_REMOTE_ADDR, addresses.remote);
    }
    if (now.abi_version > IWPM_UABI_VERSION_MIN) {
        message.put(query ? u16{IWPM_NLA_QUERY_FLAGS} : u16{IWPM_NLA_MANAGE_FLAGS}, addresses.flags);
    }
    lend_buffer(request, {}, addresses);
    if (const int error = send_to_daemon(message); error != 0) {
        // After a failed query, Linux goes on believing in the daemon.
        if (!query) {
            lose_daemon(IwpmDaemon::unknown_port);
        }
        abandon_request(request);
        return fail(call, not_sent, error);
    }
    return iwpm_wait_complete_req(request, &addresses);
}

}  // namespace

Message::Message(unsigned operation) : skb_(kernel::alloc_skb(message_bytes, GFP_ATOMIC)) {
    const u32 sequence = change_globals([](Globals& globals) { return ++globals.sequence; }, "iwpm_get_nlmsg_seq");
    header_ = kernel::nlmsg_put(*skb_, 0, sequence, rdma_nl_type(RDMA_NL_IWCM, operation), 0, NLM_F_REQUEST);
}

sk_buff* Message::finish() {
    kernel::nlmsg_end(*skb_, *header_);
    return skb_;
}

[[gnu::noinline]] IwpmDaemon iwpm_daemon() {
    iwpm::Globals& globals = arena::part<iwpm::Globals>();
    engine::switch_point(engine::Action::read, &globals, caller(marked_read_name));
    const Guard guard(globals.guard);
    return globals.daemon;
}

bool iwpm_valid_pid() {
    return iwpm_daemon().port > 0;
}

[[gnu::noinline]] int iwpm_register_pid(const IwpmNames& names) {
    const Call call = caller();
    const IwpmDaemon daemon = iwpm_daemon();
    if (daemon.registration == Registration::valid || daemon.port == IwpmDaemon::absent_port) {
        return 0;
    }
    Message message(RDMA_NL_IWPM_REG_PID);
    Request& request = iwpm::iwpm_get_nlmsg_request(message.sequence());
    message.put(IWPM_NLA_REG_PID_SEQ, iwpm_daemon().echo_sequence);
    message.put(IWPM_NLA_REG_IF_NAME, names.interface);
    message.put(IWPM_NLA_REG_IBDEV_NAME, names.device);
    message.put(IWPM_NLA_REG_ULIB_NAME, iwpm_library_name);

    const bool lend_first = iwpm::fixed(Fix::iwpm_early_reply);
    if (lend_first) {
        lend_buffer(request, names, {});
    }
    if (const int error = rdma_nl_multicast(message.finish(), RDMA_NL_GROUP_IWPM, GFP_KERNEL); error != 0) {
        lose_daemon(IwpmDaemon::absent_port);
        abandon_request(request);
        return fail(call, not_sent, error);
    }
    if (!lend_first) {
        lend_buffer(request, names, {});
    }
    return iwpm_wait_complete_req(request, nullptr);
}

[[gnu::noinline]] int iwpm_add_mapping(IwpmAddresses& addresses) {
    return ask_for_mapping(RDMA_NL_IWPM_ADD_MAPPING, addresses, caller());
}

[[gnu::noinline]] int iwpm_add_and_query_mapping(IwpmAddresses& addresses) {
    return ask_for_mapping(RDMA_NL_IWPM_QUERY_MAPPING, addresses, caller());
}

[[gnu::noinline]] int iwpm_remove_mapping(const sockaddr_storage& local) {
    const Call call = caller();
    const IwpmDaemon daemon = iwpm_daemon();
    if (daemon.port <= 0) {
        return 0;
    }
    if (daemon.registration == Registration::none) {
        return fail(call, not_registered, -EINVAL);
    }
    Message message(RDMA_NL_IWPM_REMOVE_MAPPING);
    message.put(IWPM_NLA_MANAGE_MAPPING_SEQ, daemon.echo_sequence);
    message.put(IWPM_NLA_MANAGE_ADDR, local);
    if (const int error = send_to_daemon(message); error != 0) {
        lose_daemon(IwpmDaemon::unknown_port);
        return fail(call, not_sent, error);
    }
    return 0;
}

[[gnu::noinline]] void iwpm::iwpm_exit() {
    empty_tables();
    forget_requests(caller());
    change_globals([](Globals& globals) {
        globals.daemon = {};
        globals.sequence = 0;
    });
}

void apply_iwpm_bookkeeping_fixes(Fixes& fixes) {
    fixes.apply(Fix::iwpm_early_reply);
    fixes.apply(Fix::iwpm_request_leak);
    fixes.apply(Fix::iwpm_replay_walk);
}

}  // namespace verbsim::rdma
