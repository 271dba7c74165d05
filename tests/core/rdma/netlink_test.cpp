// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/netlink.hpp"

#include <gmock/gmock.h>

#include <cerrno>
#include <string>

#include "core/base/finding.hpp"
#include "core/rdma/iwpm/iwpm.hpp"
#include "tests/support/machine.hpp"

namespace verbsim::rdma {
namespace {

using kernel::NetlinkSocket;
using test::run_in_machine;
using testing::ElementsAre;
using testing::IsEmpty;

/// Datagrams are written in hexadecimal, with spaces anywhere.
std::string without_spaces(std::string text) {
    std::erase(text, ' ');
    return text;
}

void send(NetlinkSocket& socket, std::string_view text) {
    alignas(4) std::array<unsigned char, 256> bytes{};
    std::size_t digits = 0;
    for (const char digit : text) {
        if (digit != ' ') {
            unsigned char& byte = bytes.at(digits++ / 2);
            byte = static_cast<unsigned char>(byte * 16 + (digit <= '9' ? digit - '0' : digit - 'a' + 10));
        }
    }
    EXPECT_EQ(kernel::netlink_sendmsg(socket, std::span(bytes).first(digits / 2)), static_cast<int>(digits / 2));
}

using Datagrams = std::vector<std::string>;

void drain(NetlinkSocket& socket, Datagrams& datagrams) {
    std::array<unsigned char, 256> bytes{};
    for (int length = 0; (length = kernel::netlink_recvmsg(socket, bytes, 0).length) > 0;) {
        std::string& text = datagrams.emplace_back();
        for (const unsigned char byte : std::span(bytes).first(static_cast<std::size_t>(length))) {
            text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
        }
    }
}

NetlinkSocket& open_port(u32 port, u32 groups = 0) {
    NetlinkSocket& socket = open_netlink_socket();
    EXPECT_EQ(kernel::netlink_bind(socket, port, groups), 0);
    return socket;
}

struct Exchange {
    Datagrams replies;
    IwpmDaemon daemon;
    std::vector<Finding> findings;
};

/// What iw_cm answers to a process at port 0x4a.
Exchange talk(const std::vector<std::string>& requests, Fixes fixes = {}) {
    Exchange exchange;
    exchange.findings = test::run_in_machine(
        [&] {
            iw_cm_init();
            NetlinkSocket& socket = open_port(0x4a);
            for (const std::string& request : requests) {
                send(socket, request);
            }
            drain(socket, exchange.replies);
            exchange.daemon = iwpm_daemon();
            kernel::netlink_release(socket);
            iw_cm_cleanup();
        },
        fixes);
    return exchange;
}

Fixes hello_fixed() {
    Fixes fixes;
    fixes.apply(Fix::iwpm_hello);
    return fixes;
}

std::string hello(const std::string& abi = "04", const std::string& port = "4a") {
    return "18000000 0808 0100 07000000 " + port + "000000 0600 0100 " + abi + "00 0000";
}

std::string answer(const std::string& sequence = "01", const std::string& abi = "04") {
    return without_spaces("18000000 0808 0100 " + sequence + "000000 00000000 0600 0100 " + abi + "00 0000");
}

std::string done(const std::string& error = "00000000") {
    return without_spaces("14000000 0300 0200 07000000 4a000000" + error);
}

const std::string einval = "eaffffff";

TEST(IwpmHello, IsAnsweredAsLinuxAnswersItWithAndWithoutTheFix) {
    for (const Fixes fixes : {Fixes{}, hello_fixed()}) {
        const Exchange exchange = talk({hello()}, fixes);
        EXPECT_THAT(exchange.replies, ElementsAre(answer(), done()));
        EXPECT_EQ(exchange.daemon, (IwpmDaemon{0x4a, 4, IwpmDaemon::Registration::incomplete, 7}));
        EXPECT_TRUE(exchange.findings.empty());
    }
}

TEST(IwpmHello, AgreesOnTheLowerAbiAndNumbersItsAnswers) {
    EXPECT_THAT(talk({hello("03"), hello("04"), hello("09")}).replies,
                ElementsAre(answer("01", "03"), done(), answer("02", "04"), done(), answer("03", "04"), done()));
}

TEST(IwpmHello, FromPortZeroDeadlocksOnTheKernelSocketsMutex) {
    const Exchange exchange = talk({hello("04", "00")});
    ASSERT_GE(exchange.findings.size(), 2U);
    EXPECT_EQ(exchange.findings.front().kind, Kind::recursive_locking);
    EXPECT_THAT(exchange.findings.front().locks, ElementsAre("&rdma_nl_types[idx].sem"));
    EXPECT_EQ(exchange.findings.back().kind, Kind::deadlock);
    EXPECT_THAT(exchange.findings.back().awaited_locks, ElementsAre("nlk_cb_mutex-RDMA"));
}

TEST(IwpmHello, FromPortZeroIsAnsweredToItsSenderWithTheFix) {
    const Exchange exchange = talk({hello("04", "00")}, hello_fixed());
    EXPECT_THAT(exchange.replies, ElementsAre(answer(), done()));
    EXPECT_TRUE(exchange.findings.empty());
}

TEST(IwpmHello, ThatNamesAnUnboundPortIsRefused) {
    EXPECT_THAT(talk({hello("04", "4b")}).replies, ElementsAre(done("91ffffff")));
}

TEST(IwpmHello, WithoutAUsableVersionFailsAndChangesNothing) {
    for (const char* request :
         {"10000000 0808 0100 07000000 4a000000", "18000000 0808 0100 07000000 4a000000 0500 0100 0400 0000",
          "18000000 0808 0100 07000000 4a000000 0600 0200 0400 0000",
          "18000000 0808 0100 07000000 4a000000 0900 0100 0400 0000",
          "18000000 0808 0100 07000000 4a000000 0300 0100 0400 0000"}) {
        const Exchange exchange = talk({request});
        EXPECT_THAT(exchange.replies, ElementsAre(done(einval))) << request;
        EXPECT_EQ(exchange.daemon, IwpmDaemon{}) << request;
    }
}

TEST(IwpmHello, MayHaveUnknownAttributesAndAWideVersion) {
    EXPECT_THAT(talk({"1c000000 0808 0100 07000000 4a000000 0400 0900 0800 0100 04000000"}).replies,
                ElementsAre(answer(), done()));
}

TEST(RdmaNetlink, IgnoresImpossibleLengthsAndMessagesThatAreNoRequests) {
    for (const char* request : {"18000000 0808", "0f000000 0808 0100 07000000 4a000000",
                                "14000000 0808 0100 07000000 4a000000", "10000000 0808 0000 07000000 4a000000"}) {
        EXPECT_THAT(talk({request}).replies, IsEmpty()) << request;
    }
}

TEST(RdmaNetlink, QuotesARequestThatNobodyHandles) {
    // An operation past the last, one with no handler, an unregistered client, and no client.
    for (const std::string type : {"0908", "0308", "0010", "0018"}) {
        const std::string request = "14000000" + type + "0100 07000000 4a000000 01020304";
        EXPECT_THAT(talk({request}).replies,
                    ElementsAre(without_spaces("28000000 0200 0000 07000000 4a000000" + einval + request)));
    }
}

TEST(RdmaNetlink, HandlesEachMessageOfADatagramAndAcksOnRequest) {
    const std::string noop = "10000000 0100 0500 09000000 4a000000";
    EXPECT_THAT(talk({noop + hello()}).replies,
                ElementsAre(without_spaces("24000000 0200 0001 09000000 4a000000 00000000" + noop), answer(), done()));
}

int dump_two_messages(sk_buff* skb, kernel::NetlinkCallback* callback) {
    kernel::nlmsg_put(*skb, 0, static_cast<u32>(++callback->args[0]), 0x1401, 0, NLM_F_MULTI);
    return callback->args[0] < 2 ? static_cast<int>(skb->len) : 0;
}

TEST(RdmaNetlink, ContinuesADumpAsItIsReadAndRefusesASecond) {
    static constexpr std::array<NetlinkOperation, 3> operations{
        {{}, {.dump = dump_two_messages}, {.dump = dump_two_messages, .admin_only = true}}};
    const std::string request = "10000000 0114 0103 07000000 4a000000";
    const std::string privileged = "10000000 0214 0103 07000000 4a000000";
    const std::string error = "24000000 0200 0000 07000000 4a000000";
    Datagrams replies;
    test::run_in_machine([&] {
        rdma_nl_register(RDMA_NL_NLDEV, operations);
        NetlinkSocket& socket = open_port(0x4a);
        send(socket, request);
        send(socket, request);
        send(socket, privileged);
        drain(socket, replies);
    });
    EXPECT_THAT(replies, ElementsAre(without_spaces("10000000 0114 0200 01000000 00000000"),
                                     without_spaces(error + "f0ffffff" + request),
                                     without_spaces(error + "ffffffff" + privileged),
                                     without_spaces("10000000 0114 0200 02000000 00000000") + done()));
}

sk_buff* empty_message() {
    sk_buff* skb = kernel::alloc_skb(sizeof(nlmsghdr), 0);
    kernel::nlmsg_put(*skb, 0, 0, NLMSG_NOOP, 0, 0);
    return skb;
}

TEST(RdmaNetlink, MulticastReachesOnlyMembersAndAFullSocketSaysSoOnce) {
    const auto findings = test::run_in_machine([] {
        std::array<unsigned char, sizeof(nlmsghdr)> buffer{};
        NetlinkSocket& outsider = open_port(1);
        EXPECT_EQ(rdma_nl_multicast(empty_message(), RDMA_NL_GROUP_IWPM, 0), -ESRCH);
        NetlinkSocket& member = open_port(2, 1U << (RDMA_NL_GROUP_IWPM - 1));
        EXPECT_EQ(kernel::netlink_bind(open_netlink_socket(), 2, 0), -EADDRINUSE);
        EXPECT_EQ(rdma_nl_multicast(empty_message(), RDMA_NL_GROUP_IWPM, 0), 0);
        EXPECT_EQ(kernel::netlink_recvmsg(member, buffer, 0).group, u32{RDMA_NL_GROUP_IWPM});
        EXPECT_EQ(kernel::netlink_recvmsg(outsider, buffer, 0).length, -EAGAIN);

        int error = 0;
        for (int sent = 0; sent < 1000 && error == 0; ++sent) {
            error = rdma_nl_unicast(empty_message(), 2);
        }
        EXPECT_EQ(error, -EAGAIN);
        EXPECT_EQ(kernel::netlink_recvmsg(member, buffer, 0).length, -ENOBUFS);
        EXPECT_EQ(kernel::netlink_recvmsg(member, buffer, 0).length, 16);
    });
    EXPECT_TRUE(findings.empty());
}

}  // namespace
}  // namespace verbsim::rdma
