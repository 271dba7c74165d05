// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Stock programs that use rdma_cm, netlink and sysfs.
#include <gmock/gmock.h>

#include "tests/support/exec.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Tools : public testing::Test {
protected:
    void SetUp() override { VERBSIM_SKIP_WITHOUT_NAMESPACES(); }

    static std::string output_of(std::vector<std::string> arguments, const std::string& script) {
        const Outcome outcome = run_exec(std::move(arguments), script, Privilege::ordinary, {.timeout_seconds = 60});
        EXPECT_EQ(outcome.status, 0) << outcome;
        EXPECT_THAT(outcome.err, Not(HasSubstr("verbsim")));
        return outcome.out;
    }

    static std::string both(const std::string& server, int port, const std::string& client) {
        return server + " & await_cm " + std::to_string(port) + "; " + client + "; wait $!\n";
    }
};

TEST_F(Tools, ConnectOnBothTransports) {
    const std::string connected =
        both("ucmatose -m -c 2 -C 3", 7471, "ucmatose -m -c 2 -C 3 -s 192.0.2.1") +
        both("rdma_server -s 192.0.2.1", 7471, "rdma_client -s 192.0.2.1") +
        both("ib_read_bw -R -F -n 5 -s 1024", 18515, "ib_read_bw -R -F -n 5 -s 1024 192.0.2.1");
    const std::string datagrams = both("udaddy -b 192.0.2.1 -C 3", 7174, "udaddy -s 192.0.2.1 -C 3");
    EXPECT_THAT(output_of({}, connected + datagrams), ContainsRegex("1024 +5 "));
    EXPECT_THAT(output_of({"--device", "iwarp"}, connected), ContainsRegex("1024 +5 "));
}

// perftest's server starts its second listener only when its last message has been acknowledged.
TEST_F(Tools, AConnectWaitsForALateListenerAndIsThenRefused) {
    const std::string script =
        both("ib_send_bw -R -F -n 5 -s 64", 18515, "ib_send_bw -R -F -n 5 -s 64 192.0.2.1") + R"sh(
        start=$(date +%s%3N)
        rdma_client -s 192.0.2.1 2>&1 || echo refused
        test $(($(date +%s%3N) - start)) -ge 500
    )sh";
    for (const char* device : {"roce", "iwarp"}) {
        EXPECT_THAT(output_of({"--device", device, "--fabric", "delay=200us"}, script),
                    ContainsRegex("64 +5 .*refused"));
    }
}

TEST_F(Tools, RdmaAddsRenamesAndDeletesLinks) {
    EXPECT_EQ(output_of({}, R"sh(
        rdma link add rxe1 type rxe netdev eth1
        rdma link add siw0 type siw netdev eth0
        for wrong in "rxe netdev eth1" "other netdev eth1" "rxe netdev eth9"; do
            rdma link add more type $wrong 2>&1 || true
        done
        rdma dev set rxe1 name mlx5_0
        rdma link delete roce0
        rdma link | cut -d' ' -f2,4,8
        cat /sys/class/infiniband_verbs/uverbs1/ibdev /sys/class/infiniband/siw0/node_type
        cat /sys/class/infiniband/mlx5_0/ports/1/gids/1
    )sh"),
              "error: File exists\nerror: Invalid argument\nerror: No such device\n"
              "mlx5_0/1 ACTIVE eth1\nsiw0/1 ACTIVE eth0\nmlx5_0\n4: RNIC\n0000:0000:0000:0000:0000:ffff:c000:0202\n");
}

TEST_F(Tools, OnlyARoceDeviceTakesADescription) {
    EXPECT_EQ(output_of({"--device", "roce", "--device", "iwarp"}, R"sh(
        cd /sys/class/infiniband
        printf rack7 | tee roce0/node_desc iwarp0/node_desc 2>&1 >/dev/null || true
        cat roce0/node_desc iwarp0/node_desc
    )sh"),
              "tee: iwarp0/node_desc: Operation not supported\nrack7\nverbsim iWARP\n");
}

TEST_F(Tools, SysfsShowsADevicesPciFunction) {
    EXPECT_EQ(output_of({source_root() / "drivers/skeleton"}, R"sh(
        cd /sys/class/infiniband/*/device
        cat vendor device subsystem_vendor subsystem_device modalias numa_node
        test "$(ls net)" = "$(cat ../ports/1/gid_attrs/ndevs/0)"
    )sh"),
              "0x1234\n0x7e57\n0x0000\n0x0000\npci:v00001234d00007E57sv00000000sd00000000bc02sc00i00\n-1\n");
}

TEST_F(Tools, RdmaShowsWhoHasEachResource) {
    const std::string shown = output_of({}, R"sh(
        ibv_srq_pingpong -g 1 -q 3 -r 16 >/dev/null & pid=$!
        await_tcp 18515
        for kind in "" qp cq mr pd ctx srq; do rdma resource show $kind; done | sed "s/pid $pid /pid PID /"
        kill $pid
        until rdma resource | grep -q "pd 0 cq 0 qp 0 cm_id 0 mr 0 ctx 0 srq 0"; do sleep 0.02; done
    )sh");
    EXPECT_THAT(shown, HasSubstr("roce0: pd 1 cq 1 qp 3 cm_id 0 mr 1 ctx 1 srq 1"));
    EXPECT_THAT(shown, ContainsRegex("link roce0/1 lqpn [0-9]+ rqpn 0 type RC state INIT [^\n]* pid PID comm ibv_srq"));
    EXPECT_THAT(shown, ContainsRegex("cqn 0 cqe [0-9]+ users 6 [^\n]*ctxn 0 pid PID"));
    EXPECT_THAT(shown, ContainsRegex("mrlen 4096 pdn [0-9]+ pid PID"));
    EXPECT_THAT(shown, ContainsRegex("srqn 0 type BASIC lqpn [0-9]+-[0-9]+ "));
}

TEST_F(Tools, ADriversLinkTypeFilesAndCountersAreReached) {
    EXPECT_EQ(output_of({source_root() / "tests/uapi/modules/counted.c"}, R"sh(
        rdma link add own0 type siw netdev eth1
        own=/sys/class/infiniband/own0
        echo 9 >$own/tuning/knob
        cat $own/tuning/knob $own/ports/1/number $own/ports/1/hw_counters/plain
        ls $own/ports/1/hw_counters
        rdma statistic show link own0/1
        rdma statistic set link own0/1 optional-counters extra
        rdma statistic show link own0/1
        rdma statistic qp set link own0/1 auto type on
        rdma statistic qp mode link own0/1
        rdma statistic qp set link own0/1 auto off
        rdma statistic qp bind link own0/1 lqpn 99 2>&1 || true
        echo +20 >$own/ports/1/hw_counters/lifespan
        cat $own/ports/1/hw_counters/lifespan
        rdma link delete own0 2>&1 || true
    )sh"),
              "9\nport 1\n41\nlifespan\nplain\nlink own0/1 plain 41 \nlink own0/1 plain 41 extra 42 \n"
              "link own0/1 mode qp auto type on \nerror: No such file or directory\n20\nerror: Invalid argument\n");
}

TEST_F(Tools, TheStockPortMapperHoldsAPortForEachListener) {
    if (run_isolated({"sh", "-c", "command -v iwpmd"}).status != 0) {
        GTEST_SKIP() << "iwpmd is not installed";
    }
    // With no syslog, iwpmd writes to the console. A listener that comes before it is ready is not mapped.
    const Outcome outcome = run_exec({"--device", "iwarp"}, R"sh(
        unshare -m sh -c 'mount --bind /dev/null /dev/console 2>/dev/null; exec iwpmd --systemd' & daemon=$!
        sockets() { ls -l /proc/$daemon/fd | grep -c socket; }
        until ss -Hlun "sport = 3935" | grep -q .; do sleep 0.02; done
        while :; do
            sleep 0.1
            idle=$(sockets)
            rping -s -a 192.0.2.1 -C 3 -V & server=$!
            await_cm 7174
            sleep 0.1
            test "$(sockets)" = $((idle + 1)) && break
            kill $server; wait $server || true
        done
        rping -c -a 192.0.2.1 -C 3 -V -v
        wait $server
        until test "$(sockets)" = $idle; do sleep 0.02; done
    )sh",
                                     Privilege::root, {.timeout_seconds = 30});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("ping data: rdma-ping-2"));
}

}  // namespace
}  // namespace verbsim::test
