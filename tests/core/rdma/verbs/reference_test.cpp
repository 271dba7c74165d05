// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The verbs against what was recorded on a real kernel.
#include <gmock/gmock.h>

#include <map>
#include <span>
#include <sstream>

#include "core/abi/rdma/qp.h"
#include "tests/support/command.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using Lines = std::vector<std::string>;

Lines lines_of(const std::string& text) {
    Lines lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
        lines.push_back(line);
    }
    return lines;
}

void expect_the_kernels_transitions() {
    const std::map<std::string, ib_qp_type> types{{"RC", IB_QPT_RC},           {"UC", IB_QPT_UC},
                                                  {"UD", IB_QPT_UD},           {"SMI", IB_QPT_SMI},
                                                  {"GSI", IB_QPT_GSI},         {"RAW_PACKET", IB_QPT_RAW_PACKET},
                                                  {"XRC_INI", IB_QPT_XRC_INI}, {"XRC_TGT", IB_QPT_XRC_TGT}};
    const std::map<std::string, ib_qp_state> states{{"RESET", IB_QPS_RESET}, {"INIT", IB_QPS_INIT}, {"RTR", IB_QPS_RTR},
                                                    {"RTS", IB_QPS_RTS},     {"SQD", IB_QPS_SQD},   {"SQE", IB_QPS_SQE},
                                                    {"ERR", IB_QPS_ERR}};
    const Lines rows = lines_of(contents_of(shared_root() / "reference/qp-transitions.tsv"));
    ASSERT_EQ(rows.size(), 1U + 392U);
    for (const std::string& row : std::span(rows).subspan(1)) {
        std::string type;
        std::string from;
        std::string to;
        bool valid = false;
        int required = 0;
        int optional = 0;
        ASSERT_TRUE(std::istringstream(row) >> type >> from >> to >> valid >> std::hex >> required >> optional) << row;
        const auto accepts = [&](int mask) {
            return ib_modify_qp_is_ok(states.at(from), states.at(to), types.at(type), mask);
        };
        EXPECT_EQ(accepts(required), valid) << row;
        EXPECT_EQ(accepts(required | optional | IB_QP_STATE), valid) << row;
        for (int bit = 0; bit < 31; ++bit) {
            const int attribute = 1 << bit;
            const bool may_differ = (attribute & (optional | IB_QP_STATE)) != 0;
            EXPECT_EQ(accepts(required ^ attribute), valid && may_differ) << row << ", bit " << bit;
        }
    }
}

TEST(QpStateTable, MatchesEveryRowOfTheKernels) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    EXPECT_TRUE(run_in_machine(expect_the_kernels_transitions).empty());
}

/// What the probe printed that does not depend on timing, sorted, since a completion may come before or after a line.
Lines probe_lines(const Lines& log) {
    Lines kept;
    for (const std::string& line : log) {
        const std::size_t start = line.find("drain: ");
        if (start != std::string::npos && line.find("returned,") == std::string::npos) {
            kept.push_back(line.substr(start));
        }
    }
    std::sort(kept.begin(), kept.end());
    return kept;
}

Lines failures_in(const Lines& log) {
    Lines failures;
    for (const std::string& line : log) {
        if (const std::size_t start = line.find("failed to drain"); start != std::string::npos) {
            failures.push_back(line.substr(start, line.find('"', start) - start));
        }
    }
    return failures;
}

TEST(DrainProbe, GivesTheRecordedLogForEachParameterSet) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    const auto reference = shared_root() / "reference";
    std::vector<Lines> recorded;
    for (const std::string& line : lines_of(contents_of(reference / "drain.log"))) {
        if (line.starts_with("drain: type=")) {
            recorded.emplace_back();
        }
        if (!recorded.empty()) {
            recorded.back().push_back(line);
        }
    }
    std::size_t count = 0;
    for (const std::string& parameters : lines_of(contents_of(reference / "probes/drain.sh"))) {
        if (!parameters.starts_with("type=")) {
            continue;
        }
        SCOPED_TRACE(parameters);
        std::vector<std::string> command{"run", reference / "probes/drain.c", "--device", "rxe-like:rxe0"};
        std::istringstream words(parameters);
        for (std::string word; words >> word;) {
            command.insert(command.end(), {"--param", word});
        }
        const Lines& expected = recorded.at(count++);
        const Outcome outcome = run_verbsim(command);
        EXPECT_EQ(probe_lines(lines_of(outcome.out)), probe_lines(expected)) << outcome;

        // The log is of one boot, in which the run before this one had spent the WARN_ONCE.
        const Lines failures =
            parameters == "type=UD call=qp recvs=3" ? Lines{"failed to drain send queue: -22"} : failures_in(expected);
        command.emplace_back("--json");
        const Outcome json = run_verbsim(command);
        EXPECT_EQ(json.kinds(), Lines(failures.size(), "warning")) << json;
        for (const std::string& failure : failures) {
            EXPECT_THAT(json.out, testing::HasSubstr(failure));
        }
    }
    EXPECT_EQ(count, recorded.size());
    EXPECT_GT(count, 0U);
}

}  // namespace
}  // namespace verbsim::test
