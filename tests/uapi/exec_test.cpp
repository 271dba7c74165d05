// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tests/support/exec.hpp"

#include <gmock/gmock.h>

#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Exec : public testing::Test {
protected:
    void SetUp() override { VERBSIM_SKIP_WITHOUT_NAMESPACES(); }
};

void expect_clean(const Outcome& outcome) {
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, Not(HasSubstr("verbsim")));
}

/// Both ends must succeed.
std::string tcp_pair(const std::string& command) {
    return command + " & await_tcp 18515; " + command + " 192.0.2.1; wait $!\n";
}

const std::string rping_pair =
    "rping -s -a 192.0.2.1 -C 3 -V & await_cm 7174; rping -c -a 192.0.2.1 -C 3 -V -v; wait $!\n";

TEST_F(Exec, RunsThePingpongs) {
    std::string script;
    for (const char* kind : {"rc", "uc", "ud", "srq"}) {
        for (const char* option : {"-c", "-e"}) {
            script += tcp_pair(std::string("ibv_") + kind + "_pingpong -g 1 -n 20 " + option);
        }
    }
    const Outcome outcome = run_exec({}, script);
    expect_clean(outcome);
    EXPECT_THAT(outcome.out, Not(HasSubstr("invalid data")));
}

TEST_F(Exec, RunsRpingOnBothTransportsAsAnOrdinaryUser) {
    for (const char* device : {"roce", "iwarp"}) {
        const Outcome outcome =
            run_exec({"--device", device}, "test $(id -u) = 1000; " + rping_pair, Privilege::ordinary);
        expect_clean(outcome);
        EXPECT_THAT(outcome.out, HasSubstr("ping data: rdma-ping-2"));
    }
}

TEST_F(Exec, RunsPerftest) {
    const Outcome outcome = run_exec({"--device", "roce:mlx5_0"}, tcp_pair("ib_write_bw -d mlx5_0 -x 1 -F -n 20"));
    expect_clean(outcome);
    EXPECT_THAT(outcome.out, testing::ContainsRegex("65536 +20 "));
}

TEST_F(Exec, CapturesTrafficOverAFaultyFabric) {
    const TemporaryFolder folder;
    const auto capture = folder.path() / "a capture.pcap";
    const Outcome outcome =
        run_exec({"--pcap", capture, "--fabric", "duplicate=50%"}, tcp_pair("ibv_rc_pingpong -g 1 -n 10 -c -e"));
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_GT(contents_of(capture).size(), 2 * 10 * 4096U);
}

std::string case_name(const testing::TestParamInfo<const char*>& parameter) {
    const std::string command = parameter.param;
    return command.substr(command.rfind(' ') + 1);
}

class Client : public Exec, public testing::WithParamInterface<const char*> {};

TEST_P(Client, SeesLinux) {
    expect_clean(run_exec({}, GetParam(), Privilege::ordinary, {.timeout_seconds = 15}));
}

INSTANTIATE_TEST_SUITE_P(Exec, Client,
                         testing::Values("files readiness", "files signals", "files cancel", "files threads",
                                         "files copies", "files numbers", "files release", "files pointers",
                                         "files transfer", "files paths", "files pieces", "files edges",
                                         "files survivor", "files options", "addresses v4", "addresses v6",
                                         "addresses interfaces", "addresses raw", "files storm"),
                         case_name);

// Without the preloaded library.
INSTANTIATE_TEST_SUITE_P(Filter, Client,
                         testing::Values("env -u LD_PRELOAD files readiness", "env -u LD_PRELOAD files signals",
                                         "env -u LD_PRELOAD files threads", "env -u LD_PRELOAD files release",
                                         "env -u LD_PRELOAD files pointers", "env -u LD_PRELOAD files transfer",
                                         "env -u LD_PRELOAD files options", "env -u LD_PRELOAD addresses interfaces"),
                         case_name);

class Pins : public Client {};

TEST_P(Pins, KeepTheirPages) {
    const Outcome outcome = run_exec({}, std::string("pins ") + GetParam() + "; env -u LD_PRELOAD pins " + GetParam(),
                                     Privilege::ordinary, {.timeout_seconds = 15});
    EXPECT_EQ(outcome.status, 0) << outcome;
}

INSTANTIATE_TEST_SUITE_P(Exec, Pins,
                         testing::Values("reuse", "partly", "advice", "heap", "protection", "growth", "segment",
                                         "forked", "orphan"),
                         case_name);

TEST_F(Exec, NotesAStaleRegionOnce) {
    const Outcome outcome = run_exec({}, "pins reuse");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, testing::ContainsRegex("stale memory region of pins .*registered at:[^U]*pins\\.c:[0-9]+.*"
                                                    "unmapped by munmap\\(\\) at:.*reuse  [^\n]*pins\\.c:[0-9]+"));
    EXPECT_EQ(outcome.err.find("verbsim: "), outcome.err.rfind("verbsim: "));
    expect_clean(run_exec({}, "pins protection"));
}

TEST_F(Exec, SaysWhyVerbsFailed) {
    const auto reasons = testing::AllOf(
        testing::ContainsRegex(
            "files\\[[0-9]+\\]: ibv_create_qp: Invalid argument: max_inline_data 1024 is over 512\n"),
        HasSubstr("ibv_modify_qp: Invalid argument: RESET to INIT needs IBV_QP_ACCESS_FLAGS\n"),
        HasSubstr("ibv_reg_mr: Invalid argument: IBV_ACCESS_REMOTE_WRITE and"),
        testing::ContainsRegex(
            "wr_id 7 ends with .local protection error.: lkey 0x[0-9a-f]+ ends at 0x[0-9a-f]+, and the SGE"));
    EXPECT_THAT(run_exec({}, "files mistakes").err, reasons);
    EXPECT_THAT(run_exec({"--log"}, "files mistakes || true").err, reasons);
    expect_clean(run_exec({}, "files mistakes || true"));
    EXPECT_EQ(run_exec({}, "ibv_devinfo -v; files transfer 2>&1 | cat; rdma link; false").err.find("ibv_"),
              std::string::npos);
}

TEST_F(Exec, ShowsTheInterfacesToIp) {
    const Outcome outcome = run_exec({}, R"sh(
        ip -br addr show eth0 | tr -s ' '
        ip route get 192.0.2.9 | head -1
        ip -4 neigh show dev eth0
        cat /sys/class/net/eth1/address
        ip link set eth1 down
        cat /sys/class/net/eth1/operstate
        ip -br -4 addr show lo | tr -s ' '
    )sh");
    expect_clean(outcome);
    EXPECT_EQ(outcome.out,
              "eth0 UP 192.0.2.1/24 fe80::ff:fe00:1/64 \n192.0.2.9 dev eth0 src 192.0.2.1 \n"
              "192.0.2.2 lladdr 02:00:00:00:00:02 REACHABLE \n02:00:00:00:00:02\ndown\nlo UNKNOWN 127.0.0.1/8 \n");
}

TEST_F(Exec, SurvivesClientsThatAreKilled) {
    expect_clean(run_program({source_root() / "tests/uapi/soak", "2"},
                             {.environment = {"VERBSIM_BUILD=" + build_root().string()}}));
}

TEST_F(Exec, LeavesOtherProgramsAlone) {
    const std::string script = "cat; ls /proc/self/fd; grep -e SigBlk -e SigIgn /proc/self/status; ulimit -n; exit 7";
    const Outcome plain = run_isolated({"sh", "-ec", script}, Privilege::root, {.input = "text\n"});
    const Outcome hosted = run_exec({}, script, Privilege::root, {.input = "text\n"});
    EXPECT_EQ(hosted.status, 7);
    EXPECT_EQ(hosted.out, plain.out);
    EXPECT_EQ(hosted.err, "");
    EXPECT_EQ(run_exec({}, "kill -KILL $$").status, 137);
}

TEST_F(Exec, LeavesNoProcessAndNoFile) {
    const std::string daemons = R"sh(
        stat -c %a "$VERBSIM_BRIDGE"
        setsid sh -c 'trap "" TERM INT; ibv_asyncwatch >/dev/null & echo $$ $! >../pids; wait' &
        until test -s ../pids; do sleep 0.02; done
    )sh";
    for (const auto& [ending, status] : {std::pair{"true", 0}, {"kill -INT $PPID; exec sleep 60", 130}}) {
        TemporaryFolder folder;
        const auto temporary = folder.path() / "tmp";
        std::filesystem::create_directory(temporary);
        const Outcome outcome = run_exec({}, daemons + ending, Privilege::root,
                                         {.folder = temporary, .environment = {"TMPDIR=" + temporary.string()}});
        EXPECT_EQ(outcome.status, status) << outcome;
        EXPECT_EQ(outcome.out, "700\n");
        EXPECT_TRUE(std::filesystem::is_empty(temporary));
        std::istringstream pids(contents_of(folder.path() / "pids"));
        for (std::string pid; pids >> pid;) {
            EXPECT_FALSE(std::filesystem::exists("/proc/" + pid)) << pid;
        }
    }
}

TEST_F(Exec, LeavesNothingWhenItIsKilled) {
    TemporaryFolder folder;
    folder.write("inner", R"sh(
        setsid sh -c 'ibv_asyncwatch >/dev/null & echo $$ $! >pids; wait' &
        exec sleep 60
    )sh");
    const std::string script = R"sh(
        mkdir tmp
        for group in "" -; do
            rm -f pids
            TMPDIR=$PWD/tmp setsid verbsim exec -- sh inner &
            until test -s pids; do sleep 0.02; done
            test -n "$(ls tmp)"
            kill -KILL $group$!
            while test -n "$(ls tmp)"; do sleep 0.02; done
            for pid in $(cat pids); do test ! -e /proc/$pid; done
        done
    )sh";
    expect_clean(
        run_isolated({"sh", "-ec", script}, Privilege::root, {.folder = folder.path(), .timeout_seconds = 15}));
}

TEST_F(Exec, GivesNoWrongAnswerOnceItIsKilled) {
    TemporaryFolder folder;
    folder.write("inner", R"sh(
        echo $PPID $$ >pids
        while test -e inner; do :; done
        echo "told that the file has gone"
    )sh");
    // The keeper is held up, as on a busy machine.
    const std::string script = R"sh(
        verbsim exec -- sh inner &
        until test -s pids; do sleep 0.02; done
        read keeper command <pids
        kill -STOP $keeper
        kill -KILL $!
        sleep 0.3
        kill -CONT $keeper || true
        while test -e /proc/$command; do sleep 0.02; done
    )sh";
    const Outcome outcome =
        run_isolated({"sh", "-ec", script}, Privilege::root, {.folder = folder.path(), .timeout_seconds = 15});
    expect_clean(outcome);
    EXPECT_EQ(outcome.out, "");
}

TEST_F(Exec, FailsACallWhoseFileItCannotWatch) {
    TemporaryFolder folder;
    folder.write("full.c", R"c(
        #include <errno.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int epoll_ctl(int set, int change, int file, void *event)
        {
            errno = ENOSPC;
            return access("full", F_OK) ? syscall(SYS_epoll_ctl, set, change, file, event) : -1;
        }
    )c");
    ASSERT_EQ(run_program({"gcc", "-shared", "-fPIC", "full.c", "-o", "full.so"}, {.folder = folder.path()}).status, 0);
    const std::string script = R"sh(
        node=/dev/infiniband/rdma_cm
        touch full
        true <$node || rm full
        true <$node
    )sh";
    const Outcome outcome = run_isolated({"env", "ASAN_OPTIONS=verify_asan_link_order=0", "LD_PRELOAD=./full.so",
                                          "verbsim", "exec", "--", "sh", "-c", script},
                                         Privilege::root, {.folder = folder.path()});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("verbsim: the simulator cannot watch another file"));
    EXPECT_THAT(outcome.err, HasSubstr("rdma_cm: Too many open files in system"));
}

TEST_F(Exec, ControlsLinksAndDevices) {
    const Outcome outcome = run_exec({}, R"sh(
        await() { until grep -q "$1" events; do sleep 0.02; done; }
        stdbuf -oL ibv_asyncwatch >events &
        await "async event FD"
        verbsim ctl link eth0 down; await PORT_ERR
        verbsim ctl link eth0 up; await PORT_ACTIVE
        verbsim ctl unplug roce1 || echo "status $?"
        verbsim ctl unplug roce0; await DEVICE_FATAL
        ls /sys/class/infiniband /dev/infiniband
    )sh");
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.out, "status 2\n/dev/infiniband:\nrdma_cm\n\n/sys/class/infiniband:\n");
    EXPECT_THAT(outcome.err, HasSubstr("did you mean roce0"));
}

Outcome run_with_bug(int bug, const std::string& then, std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.end(), {source_root() / "tests/uapi/modules/event_bugs.c", "--log", "--param",
                                       "bug=" + std::to_string(bug)});
    return run_exec(
        arguments,
        "verbsim ctl link eth0 down; until grep -q 'port error' /proc/$$/fd/2; do sleep 0.02; done; " + then);
}

TEST_F(Exec, PrintsAFindingWhenItHappens) {
    const Outcome fixed = run_with_bug(0, "true");
    expect_clean(fixed);
    EXPECT_THAT(fixed.err, HasSubstr("event_bugs: port error"));

    const Outcome outcome = run_with_bug(1, "until grep -q circular /proc/$$/fd/2; do sleep 0.02; done; echo later");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "later\n");
    EXPECT_THAT(outcome.err, testing::ContainsRegex("event_bugs\\.c:[0-9]+"));

    TemporaryFolder folder;
    expect_clean(run_with_bug(1, "true", {"--suppressions", folder.write("known", "circular-locking:inner\n")}));
}

TEST_F(Exec, EndsAtADeadlockAndReportsLeaks) {
    const Outcome hung = run_with_bug(2, "ibv_asyncwatch");
    EXPECT_EQ(hung.status, 1) << hung;
    EXPECT_THAT(hung.err, HasSubstr("deadlock: outer"));
    const Outcome leaked = run_with_bug(3, "true");
    EXPECT_EQ(leaked.status, 1);
    EXPECT_THAT(leaked.err, HasSubstr("verbsim: leak"));
}

TEST_F(Exec, SaysWhatItCannotReach) {
    const Outcome hidden = run_exec({}, "files undumpable", Privilege::ordinary);
    EXPECT_EQ(hidden.status, 0) << hidden;
    EXPECT_THAT(hidden.err, testing::MatchesRegex("verbsim: the host forbids access to the memory of files [^\n]*\n"));

    const Outcome nested = run_exec({}, "verbsim exec -- true");
    EXPECT_EQ(nested.status, 2);
    EXPECT_THAT(nested.err, HasSubstr("the host forbids a seccomp filter"));
}

TEST_F(Exec, ServesAStaticProgram) {
    TemporaryFolder folder;
    folder.write("alone.c", R"c(
        #include <fcntl.h>
        #include <rdma/rdma_user_cm.h>
        #include <unistd.h>
        int main(void)
        {
            struct rdma_ucm_create_id_resp made = { 77 };
            struct { struct rdma_ucm_cmd_hdr header; struct rdma_ucm_create_id body; } request = {
                { RDMA_USER_CM_CMD_CREATE_ID, sizeof(request.body), sizeof(made) },
                { .response = (unsigned long)&made, .ps = RDMA_PS_TCP } };
            return write(dup(open("/dev/infiniband/rdma_cm", O_RDWR)), &request, sizeof(request)) < 0 || made.id;
        }
    )c");
    ASSERT_EQ(run_program({"gcc", "-static", "alone.c", "-o", "alone"}, {.folder = folder.path()}).status, 0);
    const Outcome outcome =
        run_exec({}, "./alone; env -i $(which ibv_devinfo)", Privilege::ordinary, {.folder = folder.path()});
    expect_clean(outcome);
    EXPECT_THAT(outcome.out, HasSubstr("roce0"));
}

TEST_F(Exec, RefusesBadUsage) {
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{"exec", "ibv_devinfo"}, "after `--`"},
        {{"exec", "--"}, "after `--`"},
        {{"exec", "--", "no-such-program"}, "no program 'no-such-program'"},
        {{"exec", "--", "/"}, "cannot run /"},
        {{"exec", "--schedules", "5", "--", "true"}, "--schedules cannot apply"},
        {{"exec", "--json", "--", "true"}, "no --json"},
        {{"exec", "--pcap", "/proc/none/x", "--", "true"}, "/proc/none"},
        {{"ctl", "link", "eth0", "down"}, "only a program under one"},
    };
    for (auto [words, message] : cases) {
        words.insert(words.begin(), "verbsim");
        const Outcome outcome = run_isolated(words);
        EXPECT_EQ(outcome.status, 2) << outcome;
        EXPECT_THAT(outcome.err, HasSubstr(message));
    }
}

}  // namespace
}  // namespace verbsim::test
