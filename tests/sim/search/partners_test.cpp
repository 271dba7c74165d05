// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include "sim/search/fuzz/mutate.hpp"

namespace verbsim::test {
namespace {

const sim::Operations pair_operations{{"make", false, 1}, {"destroy", false, 1}, {"list", false, 1}};
constexpr Site aim_block = 100;
constexpr Site put_site = 101;
constexpr Site get_site = 200;
constexpr Site next_site = 201;

/// The step at 2 is the aim, and drops a count on which that at 1 takes one, or on another.
sim::PartnerLog::Result follow_listing(const sim::Workload& workload, bool shares_count) {
    const int count = 0;
    const int other_count = 0;
    sim::PartnerLog log;
    const auto step = [&](int position, Site site, const void* object) {
        engine::Task task;
        task.id = workload.steps()[position].task + 1;
        task.step = {engine::Action::write, object, {"", site}};
        log.on_step(task, site != 0);
    };
    log.begin(workload);
    for (const int position : {0, 1, 2}) {
        step(position, 0, nullptr);
        log.on_workload_step(position);
        if (position == 1) {
            step(position, get_site, shares_count ? &count : &other_count);
            step(position, next_site, nullptr);
        }
    }
    log.on_block(aim_block);
    step(2, put_site, &count);
    return log.finish([](Site site) { return site == aim_block; });
}

sim::Workload workload_from(const std::string& steps) {
    return sim::read_workloads("verbsim-workload 1\n" + steps, "a", pair_operations).at(0);
}

TEST(Partners, AreThoseThatUseTheAimsObjects) {
    const sim::Workload at_once = workload_from("make()\ntask\nlist()\ntask\ndestroy()\n");
    const sim::PartnerLog::Result sharing = follow_listing(at_once, true);
    EXPECT_THAT(sharing.pairing.aimed, testing::ElementsAre(2));
    EXPECT_THAT(sharing.pairing.partners, testing::ElementsAre(1));
    EXPECT_THAT(sharing.concurrent_sites, testing::ElementsAre(get_site, next_site));

    const sim::PartnerLog::Result apart = follow_listing(at_once, false);
    EXPECT_THAT(apart.pairing.partners, testing::IsEmpty());
    EXPECT_THAT(apart.concurrent_sites, testing::IsEmpty());
}

TEST(Partners, ThatRanInTurnAreMadeToRace) {
    const sim::Workload in_turn = workload_from("make()\nlist()\ndestroy()\n");
    const sim::PartnerLog::Result result = follow_listing(in_turn, true);
    EXPECT_THAT(result.sites, testing::ElementsAre(get_site));
    EXPECT_THAT(result.concurrent_sites, testing::IsEmpty());

    Random random(1);
    std::set<std::string> variants;
    for (int round = 0; round < 30; ++round) {
        variants.insert(text_of(paired(in_turn, result.pairing, in_turn, pair_operations, random), pair_operations));
    }
    EXPECT_THAT(variants,
                testing::Contains(text_of(workload_from("make()\ntask\ndestroy()\ntask\nlist()\n"), pair_operations)));
}

}  // namespace
}  // namespace verbsim::test
