// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the daemon tells the kernel. A handler's result goes back to it in an NLMSG_DONE.
#include <algorithm>
#include <cerrno>

#include "core/abi/printk.h"
#include "core/rdma/iwpm/internal.hpp"

namespace verbsim::rdma::iwpm {
namespace {

using kernel::AttributePolicy;
using kernel::AttributeType;
using kernel::NetlinkCallback;
using Registration = IwpmDaemon::Registration;

constexpr AttributePolicy word{AttributeType::u32};
constexpr AttributePolicy half_word{AttributeType::u16};
constexpr AttributePolicy name{AttributeType::nul_string, 31};
constexpr AttributePolicy address{AttributeType::unspecified, sizeof(sockaddr_storage)};

/// A message's attributes, which are numbered from 1 and are all required.
class Attributes {
public:
    Attributes(const NetlinkCallback& message, std::initializer_list<AttributePolicy> wanted) {
        std::array<AttributePolicy, most> policies{};
        std::copy(wanted.begin(), wanted.end(), policies.begin() + 1);
        const auto found = std::span(found_).first(wanted.size() + 1);
        complete_ = nla_parse(found, kernel::nlmsg_payload(*message.nlh), policies, kernel::Validation::liberal) == 0 &&
                    std::find(found.begin() + 1, found.end(), nullptr) == found.end();
        if (!complete_) {
            printk("\0014iwpm_parse_nlmsg: a message of type %#x lacks an attribute, or has a bad one\n",
                   unsigned{message.nlh->nlmsg_type});
        }
    }

    [[nodiscard]] bool complete() const { return complete_; }
    template <class T>
    [[nodiscard]] T get(std::size_t type) const {
        return kernel::nla_get<T>(*found_[type]);
    }
    [[nodiscard]] std::string_view text(std::size_t type) const { return kernel::nla_get_string(*found_[type]); }

private:
    static constexpr std::size_t most = IWPM_NLA_RQUERY_MAPPING_MAX;

    std::array<const nlattr*, most> found_{};
    bool complete_;
};

Attributes query_attributes(const NetlinkCallback& message) {
    return {message, {word, address, address, address, address, half_word}};
}

IwpmAddresses query_addresses(const Attributes& found) {
    return {.local = found.get<sockaddr_storage>(IWPM_NLA_RQUERY_LOCAL_ADDR),
            .mapped_local = found.get<sockaddr_storage>(IWPM_NLA_RQUERY_MAPPED_LOC_ADDR),
            .remote = found.get<sockaddr_storage>(IWPM_NLA_RQUERY_REMOTE_ADDR),
            .mapped_remote = found.get<sockaddr_storage>(IWPM_NLA_RQUERY_MAPPED_REM_ADDR)};
}

bool keeps_families(const IwpmAddresses& told) {
    return told.mapped_local.ss_family == told.local.ss_family && told.mapped_remote.ss_family == told.remote.ss_family;
}

bool is_usable_library(std::string_view library, u16 version) {
    return library == iwpm_library_name.data() && version >= IWPM_UABI_VERSION_MIN;
}

/// Linux believes the header, where a sender can write anything, the kernel's own port included.
int daemon_port(NetlinkCallback& message) {
    return static_cast<int>(fixed(Fix::iwpm_hello) ? kernel::netlink_cb(*message.skb).portid : message.nlh->nlmsg_pid);
}

void note_sequence(const NetlinkCallback& message) {
    change_globals([&](Globals& globals) { globals.daemon.echo_sequence = message.nlh->nlmsg_seq; });
}

/// An `abi_version` of -1 leaves the version as it is.
void adopt_daemon(NetlinkCallback& message, Registration registration, int abi_version) {
    change_globals([&](Globals& globals) {
        globals.daemon = {.port = daemon_port(message),
                          .abi_version = abi_version < 0 ? globals.daemon.abi_version : static_cast<u16>(abi_version),
                          .registration = registration,
                          .echo_sequence = message.nlh->nlmsg_seq};
    });
}

/// Every answer has the number of its request as its first attribute.
Request* request_for(const Attributes& found, const char* handler) {
    const auto sequence = found.get<u32>(1);
    Request* request = iwpm_find_nlmsg_request(sequence);
    if (request == nullptr) {
        printk("\0016%s: Could not find a matching request (seq = %u)\n", handler, sequence);
    }
    return request;
}

/// Runs `accept` on the asker's buffer, and says what it said.
template <class Accept>
[[gnu::always_inline]] inline bool offer(Request& request, Accept accept) {
    if (!reach_buffer(request)) {
        return false;
    }
    const Guard guard(request.guard);
    return accept();
}

[[gnu::noinline]] int iwpm_register_pid_cb(sk_buff* /*skb*/, NetlinkCallback* message) {
    const Call call = caller();
    const Attributes found(*message, {word, name, name, half_word, half_word});
    Request* request = found.complete() ? request_for(found, call.function) : nullptr;
    if (request == nullptr) {
        return -EINVAL;
    }
    const auto version = found.get<u16>(IWPM_NLA_RREG_ULIB_VER);
    const bool accepted = offer(*request, [&] {
        return found.text(IWPM_NLA_RREG_IBDEV_NAME) == request->names.device.data() &&
               is_usable_library(found.text(IWPM_NLA_RREG_ULIB_NAME), version);
    });
    if (accepted) {
        adopt_daemon(*message, Registration::valid, version);
    }
    finish_request(*request, accepted ? 0 : IWPM_USER_LIB_INFO_ERR);
    return 0;
}

/// Linux requires the answer's error code, and ignores it.
[[gnu::noinline]] int iwpm_add_mapping_cb(sk_buff* /*skb*/, NetlinkCallback* message) {
    const Call call = caller();
    const Attributes found(*message, {word, address, address, half_word});
    if (!found.complete()) {
        return -EINVAL;
    }
    note_sequence(*message);
    Request* request = request_for(found, call.function);
    if (request == nullptr) {
        return -EINVAL;
    }
    const auto local = found.get<sockaddr_storage>(IWPM_NLA_RMANAGE_ADDR);
    const auto mapped = found.get<sockaddr_storage>(IWPM_NLA_RMANAGE_MAPPED_LOC_ADDR);
    const bool accepted = offer(*request, [&] {
        if (!same_endpoint(local, request->addresses.local) || mapped.ss_family != local.ss_family) {
            return false;
        }
        request->addresses.mapped_local = mapped;
        return true;
    });
    finish_request(*request, accepted ? 0 : IWPM_USER_LIB_INFO_ERR);
    return 0;
}

[[gnu::noinline]] int iwpm_add_and_query_mapping_cb(sk_buff* /*skb*/, NetlinkCallback* message) {
    const Call call = caller();
    const Attributes found = query_attributes(*message);
    if (!found.complete()) {
        return -EINVAL;
    }
    note_sequence(*message);
    Request* request = request_for(found, call.function);
    if (request == nullptr) {
        return -EINVAL;
    }
    const IwpmAddresses told = query_addresses(found);
    const bool accepted = offer(*request, [&] {
        IwpmAddresses& asked = request->addresses;
        if (!same_endpoint(told.local, asked.local) || !same_endpoint(told.remote, asked.remote) ||
            !keeps_families(told)) {
            return false;
        }
        asked.mapped_local = told.mapped_local;
        asked.mapped_remote = told.mapped_remote;
        return true;
    });
    const bool rejected = found.get<u16>(IWPM_NLA_RQUERY_MAPPING_ERR) == IWPM_REMOTE_QUERY_REJECT;
    const u16 verdict = rejected ? IWPM_REMOTE_QUERY_REJECT : 0;
    finish_request(*request, accepted ? verdict : u16{IWPM_USER_LIB_INFO_ERR});
    return 0;
}

/// Linux says -EINVAL even when it has taken the information.
[[gnu::noinline]] int iwpm_remote_info_cb(sk_buff* /*skb*/, NetlinkCallback* message) {
    const Attributes found = query_attributes(*message);
    if (found.complete()) {
        note_sequence(*message);
        if (const IwpmAddresses told = query_addresses(found); keeps_families(told)) {
            iwpm_add_remote_info(told);
        }
    }
    return -EINVAL;
}

[[gnu::noinline]] int iwpm_mapping_error_cb(sk_buff* /*skb*/, NetlinkCallback* message) {
    const Attributes found(*message, {word, half_word});
    if (!found.complete()) {
        return -EINVAL;
    }
    const auto sequence = found.get<u32>(IWPM_NLA_ERR_SEQ);
    const auto error = found.get<u16>(IWPM_NLA_ERR_CODE);
    printk("\0016iwpm_mapping_error_cb: Received msg seq = %u err code = %u client = %d\n", sequence, unsigned{error},
           int{RDMA_NL_IWCM});
    if (Request* request = iwpm_find_nlmsg_request(sequence)) {
        note_sequence(*message);
        finish_request(*request, error);
    }
    return 0;
}

/// A daemon that has just started asks for the mappings.
[[gnu::noinline]] int iwpm_mapping_info_cb(sk_buff* /*skb*/, NetlinkCallback* message) {
    const Attributes found(*message, {name, half_word});
    if (!found.complete() ||
        !is_usable_library(found.text(IWPM_NLA_MAPINFO_ULIB_NAME), found.get<u16>(IWPM_NLA_MAPINFO_ULIB_VER))) {
        return -EINVAL;
    }
    adopt_daemon(*message, Registration::incomplete, -1);
    return iwpm_mapinfo_available() ? iwpm_send_mapinfo(static_cast<u32>(iwpm_daemon().port)) : 0;
}

[[gnu::noinline]] int iwpm_ack_mapping_info_cb(sk_buff* /*skb*/, NetlinkCallback* message) {
    const Attributes found(*message, {word, word, word});
    if (!found.complete()) {
        return -EINVAL;
    }
    const auto sent = found.get<u32>(IWPM_NLA_MAPINFO_SEND_NUM);
    const auto acknowledged = found.get<u32>(IWPM_NLA_MAPINFO_ACK_NUM);
    if (sent != acknowledged) {
        printk("\0016iwpm_ack_mapping_info_cb: Invalid mapinfo number (sent = %u ack-ed = %u)\n", sent, acknowledged);
    }
    note_sequence(*message);
    return 0;
}

/// The answer has the form of a request, so a kernel socket that gets it answers in turn.
[[gnu::noinline]] int iwpm_send_hello(int port, u16 abi_version) {
    Message message(RDMA_NL_IWPM_HELLO);
    message.put(IWPM_NLA_HELLO_ABI_VERSION, abi_version);
    return rdma_nl_unicast(message.finish(), static_cast<u32>(port));
}

[[gnu::noinline]] int iwpm_hello_cb(sk_buff* /*skb*/, NetlinkCallback* message) {
    const Attributes found(*message, {half_word});
    if (!found.complete()) {
        return -EINVAL;
    }
    const u16 abi_version = std::min<u16>(IWPM_UABI_VERSION, found.get<u16>(IWPM_NLA_HELLO_ABI_VERSION));
    adopt_daemon(*message, Registration::incomplete, abi_version);
    return iwpm_send_hello(daemon_port(*message), abi_version);
}

constexpr auto handlers = [] {
    std::array<NetlinkOperation, RDMA_NL_IWPM_NUM_OPS> table{};
    table[RDMA_NL_IWPM_REG_PID].dump = iwpm_register_pid_cb;
    table[RDMA_NL_IWPM_ADD_MAPPING].dump = iwpm_add_mapping_cb;
    table[RDMA_NL_IWPM_QUERY_MAPPING].dump = iwpm_add_and_query_mapping_cb;
    table[RDMA_NL_IWPM_REMOTE_INFO].dump = iwpm_remote_info_cb;
    table[RDMA_NL_IWPM_HANDLE_ERR].dump = iwpm_mapping_error_cb;
    table[RDMA_NL_IWPM_MAPINFO].dump = iwpm_mapping_info_cb;
    table[RDMA_NL_IWPM_MAPINFO_NUM].dump = iwpm_ack_mapping_info_cb;
    table[RDMA_NL_IWPM_HELLO].dump = iwpm_hello_cb;
    return table;
}();

}  // namespace

std::span<const NetlinkOperation> operations() {
    return handlers;
}

}  // namespace verbsim::rdma::iwpm
