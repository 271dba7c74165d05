// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tests/support/iwpm_bench.hpp"

#include <algorithm>
#include <cerrno>

#include "core/abi/kthread.h"
#include "core/abi/time.h"
#include "core/rdma/iwpm/iwpm.hpp"
#include "core/rdma/netlink.hpp"
#include "sim/workloads/iwpmd/message.hpp"
#include "tests/support/machine.hpp"

namespace verbsim::test {
namespace {

using kernel::Bytes;
using sim::IwpmMessage;

constexpr u32 port = 0x4a;
/// The kernel's numbers for its requests. It has spent 1 on the first registration.
enum Waiting : u32 { mapping = 2, query = 3, registration = 5 };

sockaddr_storage address(u16 tcp_port) {
    sockaddr_storage storage{};
    reinterpret_cast<sockaddr_in&>(storage) = {AF_INET, htons(tcp_port), {htonl(0xc0000201)}};
    return storage;
}

IwpmMessage registration_answer(u32 request) {
    const char* library = rdma::iwpm_library_name.data();
    return IwpmMessage(RDMA_NL_IWPM_REG_PID, 9, port)
        .add(request)
        .add_text("siw0")
        .add_text(library)
        .add(u16{4})
        .add(u16{0});
}

IwpmMessage hello() {
    return IwpmMessage(RDMA_NL_IWPM_HELLO, 9, port).add(u16{4});
}

IwpmMessage about_two_ends(unsigned operation) {
    IwpmMessage message(operation, 9, port);
    return message.add(query).add(address(1)).add(address(2)).add(address(3)).add(address(4)).add(u16{0});
}

template <class T>
T read(Bytes bytes, std::size_t offset = 0) {
    T value;
    std::memcpy(&value, bytes.data() + offset, sizeof(T));
    return value;
}

/// `wanted` has a letter for each attribute: a word, a half word, an address or a name.
bool has_attributes(Bytes bytes, std::string_view wanted) {
    unsigned seen = 0;
    for (std::size_t offset = 0; offset + 4 <= bytes.size();) {
        const std::size_t length = read<u16>(bytes, offset);
        const std::size_t type = read<u16>(bytes, offset + 2) & 0x3fffU;
        if (length < 4 || offset + length > bytes.size()) {
            break;
        }
        if (type >= 1 && type <= wanted.size()) {
            const Bytes value = bytes.subspan(offset + 4, length - 4);
            const char kind = wanted[type - 1];
            const bool fits = kind == 'n' ? std::count(value.begin(), value.end(), 0) != 0 &&
                                                value.size() <= (value.back() == 0 ? 32U : 31U)
                                          : value.size() >= (kind == 'a'   ? 128U
                                                             : kind == 'w' ? 4U
                                                                           : 2U);
            if (!fits) {
                return false;
            }
            seen |= 1U << (type - 1);
        }
        offset += (length + 3) / 4 * 4;
    }
    return seen == (1U << wanted.size()) - 1;
}

bool is_well_formed(Bytes datagram) {
    constexpr std::array<std::string_view, 9> attributes{"wnnhh", "waah", "waaaah", "", "waaaah",
                                                         "wh",    "nh",   "www",    "h"};
    for (std::size_t offset = 0; offset + sizeof(nlmsghdr) <= datagram.size();) {
        const auto header = read<nlmsghdr>(datagram, offset);
        if (header.nlmsg_len < sizeof(header) || header.nlmsg_len > datagram.size() - offset) {
            break;
        }
        const std::size_t operation = header.nlmsg_type - 0x800U;
        const Bytes payload = datagram.subspan(offset + sizeof(header), header.nlmsg_len - sizeof(header));
        if ((header.nlmsg_flags & NLM_F_REQUEST) != 0 && operation < attributes.size() &&
            !attributes[operation].empty() && has_attributes(payload, attributes[operation])) {
            return true;
        }
        offset += NLMSG_ALIGN(header.nlmsg_len);
    }
    return false;
}

/// An error, or the bare acknowledgement of a message that was not looked at.
bool is_refusal(Bytes reply) {
    const auto header = read<nlmsghdr>(reply);
    const int error = read<int>(reply, sizeof(header));
    return (header.nlmsg_type == NLMSG_DONE && error == -EINVAL) ||
           (header.nlmsg_type == NLMSG_ERROR && (error == -EINVAL || error == 0));
}

struct Bench {
    template <Waiting what>
    void ask() {
        const auto body = [](void* finished) {
            rdma::IwpmAddresses addresses{.local = address(1), .remote = address(2)};
            if (what == registration) {
                rdma::iwpm_register_pid({.device = {"siw0"}});
            } else {
                (what == query ? rdma::iwpm_add_and_query_mapping : rdma::iwpm_add_mapping)(addresses);
            }
            ++*static_cast<int*>(finished);
            return 0;
        };
        kthread_run(body, &finished, "asker");
        msleep(100);
    }

    /// Says how many replies there were, and whether all were refusals.
    std::pair<int, bool> exchange(Bytes datagram) {
        kernel::netlink_sendmsg(socket, datagram);
        msleep(100);
        std::array<unsigned char, 32> reply{};
        std::pair replies{0, true};
        while (kernel::netlink_recvmsg(socket, reply, 0).length > 0) {
            replies = {replies.first + 1, replies.second && is_refusal(reply)};
        }
        return replies;
    }

    void prepare() {
        rdma::iw_cm_init();
        kernel::netlink_bind(socket, port, 1U << (RDMA_NL_GROUP_IWPM - 1));
        rdma::iwpm_create_mapinfo(address(5), address(6), 0);
        ask<registration>();
        exchange(registration_answer(1).bytes());
        ask<mapping>();
        ask<query>();
        exchange(hello().bytes());
        ask<registration>();
        exchange({});
    }

    kernel::NetlinkSocket& socket = rdma::open_netlink_socket();
    int finished = 0;
};

}  // namespace

std::vector<std::vector<unsigned char>> iwpm_samples() {
    std::vector<std::vector<unsigned char>> samples;
    for (const IwpmMessage& message :
         {registration_answer(registration),
          IwpmMessage(RDMA_NL_IWPM_ADD_MAPPING, 9, port).add(mapping).add(address(1)).add(address(3)).add(u16{0}),
          about_two_ends(RDMA_NL_IWPM_QUERY_MAPPING), about_two_ends(RDMA_NL_IWPM_REMOTE_INFO),
          IwpmMessage(RDMA_NL_IWPM_HANDLE_ERR, 9, port).add(mapping).add(u16{11}),
          IwpmMessage(RDMA_NL_IWPM_MAPINFO, 9, port).add_text(rdma::iwpm_library_name.data()).add(u16{4}),
          IwpmMessage(RDMA_NL_IWPM_MAPINFO_NUM, 9, port).add(u32{1}).add(u32{1}).add(u32{1}), hello()}) {
        samples.emplace_back(message.bytes().begin(), message.bytes().end());
    }
    return samples;
}

IwpmVerdict feed_iwpm(Bytes datagram) {
    Fixes fixes;
    fixes.apply(Fix::iwpm_hello);
    rdma::apply_iwpm_bookkeeping_fixes(fixes);
    IwpmVerdict verdict{.well_formed = is_well_formed(datagram), .fault = "the run did not end"};
    const std::vector<Finding> findings = run_in_machine(
        [&] {
            Bench bench;
            bench.prepare();
            const rdma::IwpmDaemon before = rdma::iwpm_daemon();
            const auto [replies, all_refusals] = bench.exchange(datagram);
            const bool unchanged = rdma::iwpm_daemon() == before && bench.finished == 1;
            ssleep(11);
            rdma::iw_cm_cleanup();
            verdict.answered = replies != 0;
            if (verdict.well_formed || (unchanged && all_refusals)) {
                verdict.fault = bench.finished == 4 ? "" : "a request never ended";
            } else {
                verdict.fault = unchanged ? "a malformed message was not refused" : "a malformed message changed state";
            }
        },
        fixes);
    if (!findings.empty()) {
        verdict.fault = findings.front().summary;
    }
    return verdict;
}

}  // namespace verbsim::test
