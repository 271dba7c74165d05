// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gtest/gtest.h>

#include "sim/search/search.hpp"
#include "sim/session/typical_walk.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

sim::Setup crowd_on(int cpus) {
    return {.targets = {source_root() / "tests/core/engine/cpus.c"},
            .parameters = {{"variant", "8"}, {"cpus", std::to_string(cpus)}}};
}

TEST(FewCpus, TakeTurnsAmongMoreTasks) {
    for (const int cpus : {2, 4}) {
        sim::Session session(crowd_on(cpus));
        machine().cpu_count = cpus;
        const sim::SearchResult result = sim::search(session, {.schedules = 2000});
        EXPECT_EQ(result.schedules, 2000U);
        EXPECT_TRUE(result.hits.empty()) << cpus << " CPUs: " << name_of(result.hits.front().kind);
    }
}

TEST(FewCpus, AreAllUsed) {
    sim::Session session(crowd_on(2));
    machine().cpu_count = 3;
    EXPECT_FALSE(sim::search(session, {.schedules = 2000}).hits.empty());
}

TEST(FewCpus, TakeTurnsOnRealThreads) {
    sim::Setup setup = crowd_on(2);
    setup.threaded = true;
    sim::Session session(setup);
    machine().cpu_count = 2;
    sim::TypicalWalk unused;
    EXPECT_TRUE(session.record(unused, 1)->findings.empty());
}

}  // namespace
}  // namespace verbsim::test
