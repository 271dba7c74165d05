// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "drivers/user/rxe_layout.hpp"
#include "sim/support/strings.hpp"
#include "tests/support/exec.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace rxe = drivers::user::rxe;

using Rows = std::vector<std::string>;

Rows rows_of(const std::string& table) {
    const auto lines = sim::split(table, '\n');
    return {lines.begin(), lines.end()};
}

std::filesystem::path reference(const std::string& name) {
    return shared_root() / "reference" / name;
}

/// Has the C compiler compare our offsets with the header's.
void expect_layout(const std::vector<std::pair<std::string, std::size_t>>& facts, const Rows& options = {}) {
    std::string source =
        "#include <stddef.h>\n#include <rdma/rdma_user_rxe.h>\n"
        "#define SEND(field) offsetof(struct rxe_send_wqe, field)\n";
    for (const auto& [expression, value] : facts) {
        source += "_Static_assert(" + expression + " == " + std::to_string(value) + ", \"" + expression + "\");\n";
    }
    Rows command{"cc", "-fsyntax-only", "-w", "-xc", "-"};
    command.insert(command.end(), options.begin(), options.end());
    const Outcome outcome = run_program(command, {.input = source});
    EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(UserAbi, HasRxesLayout) {
    using Send = rxe::SendEntry;
    expect_layout({{"sizeof(struct rxe_send_wqe)", sizeof(Send)},
                   {"SEND(wr.opcode)", offsetof(Send, opcode)},
                   {"SEND(wr.ex)", offsetof(Send, immediate_or_key)},
                   {"SEND(wr.wr.rdma.rkey)", offsetof(Send, rdma.rkey)},
                   {"SEND(wr.wr.atomic.rkey)", offsetof(Send, atomic.rkey)},
                   {"SEND(wr.wr.ud.ah_num)", offsetof(Send, ud.ah_num)},
                   {"SEND(wr.wr.mw.access)", offsetof(Send, mw.access)},
                   {"SEND(dma.length)", offsetof(Send, buffers.length)},
                   {"SEND(dma.num_sge)", offsetof(Send, buffers.num_sge)},
                   {"sizeof(struct rxe_recv_wqe)", sizeof(rxe::ReceiveEntry)},
                   {"offsetof(struct rxe_queue_buf, producer_index)", rxe::queue::producer},
                   {"offsetof(struct rxe_queue_buf, consumer_index)", rxe::queue::consumer},
                   {"sizeof(struct rxe_queue_buf)", rxe::queue::entries},
                   {"offsetof(struct rxe_create_qp_resp, sq_mi)", offsetof(rxe::QpAnswer, sends)},
                   {"sizeof(struct rxe_create_srq_resp)", sizeof(rxe::SrqAnswer)}});
}

TEST(UserAbi, HasTheFlushOfLinux) {
    VERBSIM_SKIP_WITHOUT_LINUX();
    const std::filesystem::path headers = linux_tree() / "include/uapi";
    TemporaryFolder folder;
    folder.write("rdma/rdma_user_rxe.h", contents_of(headers / "rdma/rdma_user_rxe.h"));
    expect_layout({{"SEND(wr.wr.flush.length)", offsetof(rxe::SendEntry, flush.length)},
                   {"SEND(wr.wr.flush.rkey)", offsetof(rxe::SendEntry, flush.rkey)},
                   {"SEND(wr.wr.flush.type)", offsetof(rxe::SendEntry, flush.type)},
                   {"SEND(wr.wr.flush.level)", offsetof(rxe::SendEntry, flush.level)},
                   {"SEND(dma.atomic_wr)", sizeof(rxe::SendEntry)}},
                  {"-I", folder.path()});
}

TEST(UserAbi, ServesAndDistrustsSharedQueues) {
    VERBSIM_SKIP_WITHOUT_NAMESPACES();
    for (const auto& [device, cases] :
         {std::pair{"roce", "resize limit inline rereg scribble die"}, {"iwarp", "limit scribble die"}}) {
        const Outcome outcome =
            run_exec({"--device", device}, std::string("for case in ") + cases + "; do rings $case; done");
        EXPECT_EQ(outcome.status, 0) << device << outcome;
    }
}

TEST(UserAbi, CountsPacketsOnRoceOnly) {
    VERBSIM_SKIP_WITHOUT_NAMESPACES();
    const Outcome outcome = run_exec({"--device", "roce", "--device", "iwarp"},
                                     "ibv_rc_pingpong -d roce0 -g 1 -n 10 -e & await_tcp 18515; "
                                     "ibv_rc_pingpong -d roce0 -g 1 -n 10 -e 192.0.2.1; wait $!; "
                                     "rdma statistic show link roce0/1; ! rdma statistic show link iwarp0/1");
    EXPECT_EQ(outcome.status, 0) << outcome;
    // Each message is four packets and an acknowledgement.
    EXPECT_THAT(outcome.out, testing::ContainsRegex("sent_pkts 100 rcvd_pkts 100 .* rdma_sends 20 rdma_recvs 20"));
}

struct Probe {
    const char* name;
    const char* device;
    const char* argument;
    const char* table;
    /// How the rows begin that docs/limits.md lists as different.
    Rows exceptions = {};
};

class UserProbe : public testing::TestWithParam<Probe> {};

TEST_P(UserProbe, PrintsTheRecordedTable) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    VERBSIM_SKIP_WITHOUT_NAMESPACES();
    const Probe& probe = GetParam();
    const TemporaryFolder folder;
    const Outcome built = run_program({"cc", "-w", reference(std::string("probes/") + probe.name + ".c"), "-o",
                                       folder.path() / "probe", "-libverbs", "-lrdmacm"});
    ASSERT_EQ(built.status, 0) << built;
    const Outcome outcome = run_exec({"--device", probe.device}, std::string("./probe ") + probe.argument,
                                     Privilege::ordinary, {.folder = folder.path()});
    ASSERT_EQ(outcome.status, 0) << outcome;
    const Rows ours = rows_of(outcome.out);
    const Rows recorded = rows_of(contents_of(reference(probe.table)));
    ASSERT_EQ(ours.size(), recorded.size());
    for (std::size_t index = 0; index < ours.size(); ++index) {
        if (std::none_of(probe.exceptions.begin(), probe.exceptions.end(),
                         [&](const std::string& start) { return recorded[index].starts_with(start); })) {
            EXPECT_EQ(ours[index], recorded[index]);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(
    UserAbi, UserProbe,
    testing::Values(Probe{"cur_state",
                          "rxe-like:rxe0",
                          "rxe0",
                          "cur-state.tsv",
                          {"RC\tSQD\t-\tRESET", "RC\tSQD\t-\tSQD", "RC\tSQD\tSQD\tRTS", "UC\tSQD\t-", "UC\tSQD\tSQD",
                           "UD\tSQD\t-", "UD\tSQD\tSQD"}},
                    Probe{"mr_access", "rxe-like:rxe0", "rxe0", "mr-access-rxe.tsv"},
                    Probe{"mr_access", "iwarp:siw0", "siw0", "mr-access-siw.tsv"},
                    Probe{"byte_len", "rxe-like:rxe0", "192.0.2.1", "byte-len-rxe.tsv"},
                    Probe{
                        "byte_len", "iwarp:siw0", "192.0.2.1", "byte-len-siw.tsv", {"siw0\tRC\tRDMA_READ\tbad-rkey"}}),
    [](const auto& probe) { return std::string(probe.param.name) + (probe.param.device[0] == 'r' ? "_rxe" : "_siw"); });

/// The tests that pass in a table of results.
Rows passes_in(const std::string& table) {
    Rows names;
    for (const std::string& row : rows_of(table)) {
        if (const std::size_t end = row.find("\tpass"); end != std::string::npos) {
            names.push_back(row.substr(0, end));
        }
    }
    return names;
}

void expect_pyverbs(const std::string& device, const std::string& gid, const std::string& table, std::size_t count) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    VERBSIM_SKIP_WITHOUT_NAMESPACES();
    if (!std::filesystem::exists("/usr/share/doc/rdma-core/tests")) {
        GTEST_SKIP() << "python3-pyverbs and its tests are not installed";
    }
    Rows left = passes_in(contents_of(reference(table)));
    ASSERT_EQ(left.size(), count);
    // A test may draw an option that the provider lacks, and skip itself.
    for (int attempt = 0; attempt < 25 && !left.empty(); ++attempt) {
        const Outcome outcome =
            run_exec({"--device", device}, "\"$PYVERBS\" " + sim::join(left, " "), Privilege::ordinary,
                     {.environment = {"GID=" + gid, "PYVERBS=" + reference("pyverbs").string()}});
        ASSERT_EQ(outcome.status, 0) << outcome;
        for (const std::string& name : passes_in(outcome.out)) {
            std::erase(left, name);
        }
        for (const std::string& name : left) {
            ASSERT_THAT(outcome.out, testing::HasSubstr(name + "\tskip"));
        }
    }
    EXPECT_EQ(left, Rows{});
}

TEST(UserAbi, PassesWhatRxePassesOfPyverbs) {
    expect_pyverbs("roce", "1", "pyverbs-rxe.tsv", 86);
}

TEST(UserAbi, PassesWhatSiwPassesOfPyverbs) {
    expect_pyverbs("iwarp", "0", "pyverbs-siw.tsv", 25);
}

}  // namespace
}  // namespace verbsim::test
