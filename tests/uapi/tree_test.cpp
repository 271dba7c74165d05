// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Real programs on a Linux tree's core.
#include <gmock/gmock.h>

#include "tests/support/exec.hpp"
#include "tests/support/whole_tree.hpp"

namespace verbsim::test {
namespace {

class ExecOnTree : public testing::Test {
protected:
    void SetUp() override {
        VERBSIM_SKIP_WITHOUT_NAMESPACES();
        VERBSIM_SKIP_UNLESS_LINUX_IS_NAMED();
    }

    /// The first of them builds the tree.
    static Outcome run_on(const char* device, const std::string& script) {
        return run_exec({"--linux", linux_tree(), "--device", device}, script, Privilege::root,
                        {.timeout_seconds = 900});
    }
};

TEST_F(ExecOnTree, ServesFilesMemoryAndConnections) {
    const Outcome outcome = run_on("rxe", R"sh(
        for case in readiness release transfer; do files $case; done
        for case in reuse protection forked; do pins $case; done
        env -u LD_PRELOAD files readiness
        rping -s -a 192.0.2.1 -C 1 -V & await_cm 7174; rping -c -a 192.0.2.1 -C 1 -V; wait $!
        cat /sys/class/infiniband/rxe0/ports/1/state
    )sh");
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, testing::EndsWith("4: ACTIVE\n"));
}

TEST_F(ExecOnTree, NamesTheLineThatRefused) {
    EXPECT_THAT(run_on("rxe", "files mistakes").err,
                testing::ContainsRegex("ibv_create_qp: Invalid argument: from [^\n]*rxe_qp\\.c:[0-9]+"));
}

TEST_F(ExecOnTree, RxeLikeAgreesWithRxeAtTheEdges) {
    const Outcome real = run_on("rxe", "edges 1 100");
    EXPECT_EQ(real.status, 0) << real;
    EXPECT_EQ(run_exec({"--device", "rxe-like"}, "edges 1 100").out, real.out);
}

}  // namespace
}  // namespace verbsim::test
