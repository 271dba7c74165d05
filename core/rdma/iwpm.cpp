// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/iwpm.hpp"

#include <algorithm>
#include <cerrno>

#include "core/abi/slab.h"
#include "core/base/guard.hpp"
#include "core/engine/engine.hpp"
#include "core/rdma/netlink.hpp"

namespace verbsim::rdma {
namespace {

using kernel::AttributePolicy;
using kernel::AttributeType;
using kernel::NetlinkCallback;

constexpr std::size_t message_bytes = 512;

struct State {
    unsigned guard = 0;
    IwpmDaemon daemon;
    /// Of the kernel's last message.
    u32 sequence = 0;
};

State& visit_state(engine::Action action, Call call) {
    State& state = arena::part<State>();
    engine::switch_point(action, &state, call);
    return state;
}

u32 iwpm_get_nlmsg_seq() {
    State& state = visit_state(engine::Action::write, caller());
    const Guard guard(state.guard);
    return ++state.sequence;
}

/// Linux believes the header, where a sender can write anything, the kernel's own port included.
u32 daemon_port(NetlinkCallback& request) {
    return machine().fixes.applied(Fix::iwpm_hello) ? kernel::netlink_cb(*request.skb).portid : request.nlh->nlmsg_pid;
}

/// Every attribute of an iwpm message is required.
bool iwpm_parse_nlmsg(const NetlinkCallback& request, std::span<const AttributePolicy> policies,
                      std::span<const nlattr*> found) {
    return nla_parse(found, kernel::nlmsg_payload(*request.nlh), policies, kernel::Validation::liberal) == 0 &&
           std::find(found.begin() + 1, found.end(), nullptr) == found.end();
}

/// The answer has the form of a request, so a kernel socket that gets it answers in turn.
[[gnu::noinline]] int iwpm_send_hello(u32 port, u16 abi_version) {
    sk_buff* skb = kernel::alloc_skb(message_bytes, GFP_ATOMIC);
    if (skb == nullptr) {
        return -EINVAL;
    }
    nlmsghdr& message = *kernel::nlmsg_put(*skb, 0, iwpm_get_nlmsg_seq(),
                                           rdma_nl_type(RDMA_NL_IWCM, RDMA_NL_IWPM_HELLO), 0, NLM_F_REQUEST);
    kernel::nla_put(*skb, IWPM_NLA_HELLO_ABI_VERSION, kernel::bytes_of(abi_version));
    kernel::nlmsg_end(*skb, message);
    return rdma_nl_unicast(skb, port);
}

[[gnu::noinline]] int iwpm_hello_cb(sk_buff* /*skb*/, NetlinkCallback* request) {
    static constexpr std::array<AttributePolicy, IWPM_NLA_HELLO_MAX> policies{{{}, {AttributeType::u16}}};
    std::array<const nlattr*, IWPM_NLA_HELLO_MAX> found{};
    if (!iwpm_parse_nlmsg(*request, policies, found)) {
        return -EINVAL;
    }
    const u32 port = daemon_port(*request);
    const u16 abi_version = std::min<u16>(IWPM_UABI_VERSION, kernel::nla_get<u16>(*found[IWPM_NLA_HELLO_ABI_VERSION]));
    {
        State& state = visit_state(engine::Action::write, caller());
        const Guard guard(state.guard);
        state.daemon = {.port = static_cast<int>(port),
                        .abi_version = abi_version,
                        .registration = IwpmDaemon::Registration::incomplete,
                        .echo_sequence = request->nlh->nlmsg_seq};
    }
    return iwpm_send_hello(port, abi_version);
}

constexpr auto operations = [] {
    std::array<NetlinkOperation, RDMA_NL_IWPM_NUM_OPS> table{};
    table[RDMA_NL_IWPM_HELLO].dump = iwpm_hello_cb;
    return table;
}();

}  // namespace

[[gnu::noinline]] void iw_cm_init() {
    rdma_nl_register(RDMA_NL_IWCM, operations);
}

[[gnu::noinline]] void iw_cm_cleanup() {
    rdma_nl_unregister(RDMA_NL_IWCM);
    State& state = visit_state(engine::Action::write, caller());
    const Guard guard(state.guard);
    state.daemon = {};
    state.sequence = 0;
}

IwpmDaemon iwpm_daemon() {
    State& state = visit_state(engine::Action::read, caller());
    const Guard guard(state.guard);
    return state.daemon;
}

}  // namespace verbsim::rdma
