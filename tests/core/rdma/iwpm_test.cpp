// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/iwpm/iwpm.hpp"

#include <gmock/gmock.h>

#include <cerrno>
#include <random>

#include "core/abi/kthread.h"
#include "core/abi/time.h"
#include "core/rdma/netlink.hpp"
#include "sim/workloads/init/builtin_core.hpp"
#include "sim/workloads/iwpmd/daemon.hpp"
#include "sim/workloads/iwpmd/message.hpp"
#include "tests/support/iwpm_bench.hpp"
#include "tests/support/machine.hpp"

namespace verbsim::rdma {
namespace {

using sim::IwpmdMode;
using sim::IwpmMessage;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr u32 port = 0x4a;
constexpr IwpmNames names{{"siw0"}, {"eth0"}};

sockaddr_storage address(u16 tcp_port, u32 host = 0xc0000201) {
    sockaddr_storage storage{};
    reinterpret_cast<sockaddr_in&>(storage) = {AF_INET, htons(tcp_port), {htonl(host)}};
    return storage;
}

std::string hex(kernel::Bytes bytes) {
    std::string text;
    for (const unsigned char byte : bytes) {
        text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
    return text;
}

std::string packed(std::string text) {
    std::erase(text, ' ');
    return text;
}

std::string padded(const std::string& text, std::size_t bytes) {
    return text + std::string(2 * bytes - text.size(), '0');
}

/// 192.0.2.1, with a port in hexadecimal.
std::string wire_address(const std::string& tcp_port) {
    return padded("0200" + tcp_port + "c0000201", 128);
}

Fixes fixed() {
    Fixes fixes;
    apply_iwpm_bookkeeping_fixes(fixes);
    return fixes;
}

std::vector<Kind> kinds_of(const std::function<void()>& body, Fixes fixes = fixed()) {
    std::vector<Kind> kinds;
    for (const Finding& finding : test::run_in_machine(body, fixes)) {
        kinds.push_back(finding.kind);
    }
    return kinds;
}

/// The test plays the daemon, while another task waits in the kernel.
class Daemon {
public:
    Daemon() {
        iw_cm_init();
        kernel::netlink_bind(socket_, port, 1U << (RDMA_NL_GROUP_IWPM - 1));
    }

    std::string receive() {
        std::array<unsigned char, 4096> buffer{};
        const int length = kernel::netlink_recvmsg(socket_, buffer, 0).length;
        return hex(std::span(buffer).first(static_cast<std::size_t>(std::max(length, 0))));
    }

    /// The kernel's request, in hexadecimal.
    std::string ask(std::function<int()> request) {
        request_ = std::move(request);
        const auto body = [](void* argument) {
            auto& self = *static_cast<Daemon*>(argument);
            self.result = self.request_();
            return 0;
        };
        result = waiting;
        kthread_run(body, this, "asker");
        msleep(100);
        return receive();
    }

    void send(const IwpmMessage& message) {
        kernel::netlink_sendmsg(socket_, message.bytes());
        msleep(100);
    }

    /// The status in the NLMSG_DONE that follows.
    std::string tell(const IwpmMessage& message) {
        send(message);
        return receive().substr(32);
    }

    static IwpmMessage registration(u16 abi, const char* device = "siw0") {
        IwpmMessage message(RDMA_NL_IWPM_REG_PID, 7, port);
        return message.add(u32{1}).add_text(device).add_text("iWarpPortMapperUser").add(abi).add(u16{0});
    }

    void enrol(u16 abi = 4) {
        ask([] { return iwpm_register_pid(names); });
        tell(registration(abi));
    }

    void request_replay() {
        send(IwpmMessage(RDMA_NL_IWPM_MAPINFO, 9, port).add_text("iWarpPortMapperUser").add(u16{4}));
    }

    static constexpr int waiting = 1000;
    int result = waiting;

private:
    kernel::NetlinkSocket& socket_ = open_netlink_socket();
    std::function<int()> request_;
};

const std::string fine = "00000000";
const std::string invalid = "eaffffff";

IwpmMessage mapping_answer(u32 request, u16 local) {
    return IwpmMessage(RDMA_NL_IWPM_ADD_MAPPING, 8, port).add(request).add(address(local)).add(address(99)).add(u16{0});
}

TEST(Iwpm, SendsEachRequestByteForByteAndTakesItsAnswer) {
    const auto kinds = kinds_of([] {
        Daemon daemon;
        EXPECT_EQ(daemon.ask([] { return iwpm_register_pid(names); }),
                  packed("74000000 0008 0100 01000000 00000000 0800 0100 00000000 1400 0200" + padded("65746830", 16) +
                         "2400 0300" + padded("73697730", 32) + "2400 0400" +
                         padded("6957617270506f72744d617070657255736572", 32)));
        EXPECT_EQ(daemon.tell(Daemon::registration(4)), fine);
        EXPECT_EQ(iwpm_daemon(), (IwpmDaemon{port, 4, IwpmDaemon::Registration::valid, 7}));

        IwpmAddresses addresses{.local = address(0x1c06), .remote = address(0x1c07), .flags = 1};
        EXPECT_EQ(daemon.ask([&] { return iwpm_add_mapping(addresses); }),
                  packed("a4000000 0108 0100 02000000 00000000 0800 0100 07000000 8400 0200" + wire_address("1c06") +
                         "0800 0300 01000000"));
        EXPECT_EQ(daemon.tell(mapping_answer(2, 0x1c06)), fine);
        EXPECT_EQ(daemon.result, 0);
        EXPECT_TRUE(same_endpoint(addresses.mapped_local, address(99)));

        EXPECT_EQ(daemon.ask([&] { return iwpm_add_and_query_mapping(addresses); }),
                  packed("28010000 0208 0100 03000000 00000000 0800 0100 08000000 8400 0200" + wire_address("1c06") +
                         "8400 0300" + wire_address("1c07") + "0800 0400 01000000"));
        const auto about_both = [&](unsigned operation) {
            IwpmMessage message(operation, 9, port);
            message.add(u32{3}).add(addresses.local).add(addresses.remote);
            return message.add(address(1)).add(address(2)).add(u16{0});
        };
        EXPECT_EQ(daemon.tell(about_both(RDMA_NL_IWPM_REMOTE_INFO)), invalid);
        EXPECT_EQ(daemon.tell(about_both(RDMA_NL_IWPM_QUERY_MAPPING)), fine);
        EXPECT_EQ(daemon.result, 0);
        EXPECT_TRUE(same_endpoint(addresses.mapped_remote, address(2)));

        sockaddr_storage remote{};
        EXPECT_EQ(iwpm_get_remote_info(address(1), address(2), remote), 0);
        EXPECT_TRUE(same_endpoint(remote, address(0x1c07)));
        EXPECT_EQ(iwpm_get_remote_info(address(1), address(2), remote), -EINVAL);

        EXPECT_EQ(iwpm_remove_mapping(addresses.local), 0);
        EXPECT_EQ(daemon.receive(),
                  packed("9c000000 0308 0100 04000000 00000000 0800 0100 09000000 8400 0200" + wire_address("1c06")));
        iw_cm_cleanup();
    });
    EXPECT_THAT(kinds, IsEmpty());
}

TEST(Iwpm, OnAbi3SendsNoFlagsAndRefusesAMappingThatNeedsThem) {
    kinds_of([] {
        Daemon daemon;
        daemon.enrol(3);
        IwpmAddresses addresses{.local = address(1), .flags = IWPM_FLAGS_NO_PORT_MAP};
        EXPECT_EQ(daemon.ask([&] { return iwpm_add_mapping(addresses); }), "");
        EXPECT_EQ(daemon.result, -EINVAL);
        addresses.flags = 0;
        EXPECT_EQ(daemon.ask([&] { return iwpm_add_mapping(addresses); }).size(), 2 * 156U);
        ssleep(11);
    });
}

TEST(Iwpm, ARequestEndsWithTheDaemonsErrorAWrongAnswerOrTheTimeOut) {
    const auto kinds = kinds_of([] {
        Daemon daemon;
        daemon.enrol();
        IwpmAddresses addresses{.local = address(1)};
        const auto add = [&] { return iwpm_add_mapping(addresses); };
        daemon.ask(add);
        EXPECT_EQ(daemon.tell(IwpmMessage(RDMA_NL_IWPM_HANDLE_ERR, 8, port).add(u32{2}).add(u16{11})), fine);
        EXPECT_EQ(daemon.result, IWPM_CREATE_MAPPING_ERR);
        daemon.ask(add);
        EXPECT_EQ(daemon.tell(mapping_answer(3, 2)), fine);
        EXPECT_EQ(daemon.result, IWPM_USER_LIB_INFO_ERR);
        daemon.ask(add);
        EXPECT_EQ(daemon.tell(mapping_answer(77, 1)), invalid);
        ssleep(9);
        EXPECT_EQ(daemon.result, Daemon::waiting);
        ssleep(2);
        EXPECT_EQ(daemon.result, -EINVAL);
        EXPECT_EQ(addresses.mapped_local.ss_family, 0);
    });
    EXPECT_THAT(kinds, IsEmpty());
}

TEST(Iwpm, RefusesADaemonThatNamesAnotherDeviceOrTooOldAnAbi) {
    for (const IwpmMessage& answer : {Daemon::registration(4, "siw1"), Daemon::registration(2)}) {
        kinds_of([&] {
            Daemon daemon;
            daemon.ask([] { return iwpm_register_pid(names); });
            EXPECT_EQ(daemon.tell(answer), fine);
            EXPECT_EQ(daemon.result, IWPM_USER_LIB_INFO_ERR);
            EXPECT_EQ(iwpm_daemon(), IwpmDaemon{});
        });
    }
}

TEST(Iwpm, WithNoDaemonAsksOnceAndLeaksNothing) {
    const auto body = [] {
        iw_cm_init();
        EXPECT_EQ(iwpm_register_pid(names), -ESRCH);
        EXPECT_EQ(iwpm_register_pid(names), 0);
        EXPECT_FALSE(iwpm_valid_pid());
        iw_cm_cleanup();
    };
    EXPECT_THAT(kinds_of(body, {}), IsEmpty());
}

TEST(Iwpm, ReplaysItsMappingsAndTheirCount) {
    kinds_of([] {
        Daemon daemon;
        daemon.enrol();
        iwpm_create_mapinfo(address(1), address(2), 1);
        daemon.request_replay();
        EXPECT_EQ(daemon.receive(),
                  packed("20010000 0608 0200 00000000 00000000 8400 0100" + wire_address("0001") + "8400 0200" +
                         wire_address("0002") + "0800 0300 01000000 10000000 0300 0200 00000000 00000000"));
        EXPECT_EQ(daemon.receive(),
                  packed("20000000 0708 0100 02000000 00000000 0800 0100 00000000 0800 0200 01000000"));
        EXPECT_EQ(daemon.receive().substr(32), fine);
        EXPECT_EQ(iwpm_daemon().registration, IwpmDaemon::Registration::incomplete);

        EXPECT_EQ(iwpm_remove_mapinfo(address(1), address(2)), 0);
        EXPECT_EQ(iwpm_remove_mapinfo(address(1), address(2)), -EINVAL);
        daemon.request_replay();
        EXPECT_EQ(daemon.receive().substr(32), fine);
    });
}

/// The order and the sizes are those that Linux 6.12 gave for the same listeners.
TEST(Iwpm, ReplaysInLinuxsOrderWithTwelveMappingsInAPacket) {
    kinds_of([] {
        Daemon daemon;
        daemon.enrol();
        for (u16 tcp_port = 7001; tcp_port <= 7013; ++tcp_port) {
            iwpm_create_mapinfo(address(tcp_port), address(tcp_port), 0);
        }
        daemon.request_replay();
        const std::string packet = daemon.receive();
        ASSERT_EQ(packet.size(), 2 * 3472U);
        std::vector<int> ports;
        for (std::size_t index = 0; index < 12; ++index) {
            ports.push_back(std::stoi(packet.substr(2 * (index * 288 + 22), 4), nullptr, 16));
        }
        EXPECT_THAT(ports, ElementsAre(7007, 7011, 7005, 7012, 7010, 7004, 7003, 7009, 7008, 7001, 7002, 7006));
        EXPECT_EQ(daemon.receive().size(), 2 * 304U);
        EXPECT_THAT(daemon.receive(), testing::EndsWith("0d000000"));
    });
}

TEST(IwpmDefects, AnAnsweredRequestLeaksUnlessFixed) {
    const auto body = [] {
        Daemon().enrol();
        iw_cm_cleanup();
    };
    EXPECT_THAT(kinds_of(body, {}), ElementsAre(Kind::leak));
    EXPECT_THAT(kinds_of(body), IsEmpty());
}

TEST(IwpmDefects, ASecondAnswerReachesADeadStackFrameUnlessFixed) {
    const auto body = [] {
        Daemon daemon;
        daemon.enrol();
        daemon.tell(Daemon::registration(4));
    };
    EXPECT_THAT(kinds_of(body, {}), ElementsAre(Kind::use_after_free));
    EXPECT_THAT(kinds_of(body), IsEmpty());
}

TEST(IwpmDefects, ALongReplayGoesOnFromAFreedMappingUnlessFixed) {
    const auto body = [] {
        Daemon daemon;
        for (u16 tcp_port = 7001; tcp_port <= 7013; ++tcp_port) {
            iwpm_create_mapinfo(address(tcp_port), address(tcp_port), 0);
        }
        const auto remove_last_of_first_packet = [](void* /*argument*/) {
            for (int step = 0; step < 25; ++step) {
                iwpm_valid_pid();
            }
            return iwpm_remove_mapinfo(address(7006), address(7006));
        };
        kthread_run(remove_last_of_first_packet, nullptr, "close");
        daemon.request_replay();
    };
    int stale_reads = 0;
    for (std::uint64_t seed = 1; seed <= 200; ++seed) {
        for (const Finding& finding : test::run_at_random(body, {}, seed)) {
            EXPECT_EQ(finding.kind, Kind::use_after_free);
            ++stale_reads;
        }
        EXPECT_TRUE(test::run_at_random(body, fixed(), seed).empty());
    }
    EXPECT_GT(stale_reads, 0);
}

TEST(Iwpmd, LearnsTheMappingsAgainAfterARestart) {
    for (const IwpmdMode mode : {IwpmdMode::normal, IwpmdMode::slow, IwpmdMode::old_abi}) {
        const auto kinds = kinds_of([mode] {
            sim::register_builtin_core();
            sim::start_iwpmd(mode);
            IwpmAddresses listener{.local = address(7174, 0)};
            ASSERT_EQ(iwpm_register_pid(names), 0);
            EXPECT_EQ(iwpm_daemon().abi_version, mode == IwpmdMode::old_abi ? 3 : 4);
            ASSERT_EQ(iwpm_add_mapping(listener), 0);
            EXPECT_TRUE(same_endpoint(listener.mapped_local, address(sim::first_mapped_port, 0)));
            iwpm_create_mapinfo(listener.local, listener.mapped_local, 0);

            sim::restart_iwpmd();
            IwpmAddresses caller{.local = address(5000), .remote = address(7174)};
            EXPECT_EQ(iwpm_add_and_query_mapping(caller), -EINVAL);
            ASSERT_EQ(iwpm_register_pid(names), 0);
            EXPECT_EQ(iwpm_add_and_query_mapping(caller), 0);
            EXPECT_TRUE(same_endpoint(caller.mapped_remote, listener.mapped_local));
            caller.remote = address(7175);
            EXPECT_EQ(iwpm_add_and_query_mapping(caller), IWPM_REMOTE_QUERY_REJECT);

            sim::stop_iwpmd();
            EXPECT_EQ(iwpm_remove_mapping(caller.local), -ECONNREFUSED);
            EXPECT_FALSE(iwpm_valid_pid());
            iw_cm_cleanup();
        });
        EXPECT_THAT(kinds, IsEmpty());
    }
}

TEST(IwpmParser, TakesEachSampleAndNoDamagedAnswer) {
    for (const auto& sample : test::iwpm_samples()) {
        const test::IwpmVerdict verdict = test::feed_iwpm(sample);
        EXPECT_TRUE(verdict.well_formed && verdict.answered) << hex(sample);
        EXPECT_EQ(verdict.fault, "") << hex(sample);
    }
    for (u32 damage = 0; damage < IwpmMessage::kinds_of_damage; ++damage) {
        kinds_of([damage] {
            Daemon daemon;
            daemon.ask([] { return iwpm_register_pid(names); });
            daemon.send(Daemon::registration(4).damaged(static_cast<IwpmMessage::Damage>(damage)));
            EXPECT_EQ(daemon.result, Daemon::waiting) << damage;
            EXPECT_EQ(iwpm_daemon(), IwpmDaemon{}) << damage;
            ssleep(11);
        });
    }
}

TEST(IwpmParser, SurvivesSeededMutationsOfEveryMessage) {
    std::mt19937 random(1);
    const auto samples = test::iwpm_samples();
    std::array<int, 3> taken_refused_ignored{};
    for (std::size_t round = 0; round < 1000; ++round) {
        std::vector<unsigned char> datagram = samples[round % samples.size()];
        // The headers, where the lengths and types are, get most of the changes.
        const std::size_t reach = std::min<std::size_t>(datagram.size(), random() % 4 == 0 ? 600 : 32);
        for (auto changes = 1 + random() % 3; changes > 0; --changes) {
            datagram[random() % reach] ^= static_cast<unsigned char>(1U << random() % 8);
        }
        if (random() % 8 == 0) {
            datagram.resize(random() % (2 * datagram.size()));
        }
        const test::IwpmVerdict verdict = test::feed_iwpm(datagram);
        ASSERT_EQ(verdict.fault, "") << hex(datagram);
        ++taken_refused_ignored[verdict.well_formed ? 0 : verdict.answered ? 1 : 2];
    }
    EXPECT_THAT(taken_refused_ignored, testing::Each(testing::Gt(100)));
}

}  // namespace
}  // namespace verbsim::rdma
