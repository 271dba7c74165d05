// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The exhaustive search against one that has no reduction, on seeded random programs.
#include <gtest/gtest.h>

#include <set>

#include "core/base/random.hpp"
#include "sim/search/batch.hpp"
#include "sim/search/search.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

/// Tries every answer to every question, depth first.
class EveryChoice final : public engine::Strategy {
public:
    EveryChoice() { deviations = engine::all_deviations; }

    void begin(std::uint64_t /*seed*/) override { depth_ = 0; }
    engine::Task* pick(const engine::Choice& choice) override { return choice.tasks[number(choice.tasks.size())]; }
    std::uint32_t deviate(engine::Deviation::Kind kind, std::uint32_t /*occasion*/, std::uint32_t count) override {
        // The longer stays are the same for programs that end.
        return number(kind == engine::Deviation::Kind::stay ? 2 : count);
    }
    std::uint32_t number(std::uint32_t count) override {
        if (depth_ == left_.size()) {
            left_.push_back(count - 1);
        }
        return left_[depth_++];
    }

    bool advance() {
        while (!left_.empty() && left_.back() == 0) {
            left_.pop_back();
        }
        return !left_.empty() && left_.back()-- != 0;
    }

private:
    std::vector<std::uint32_t> left_;
    std::size_t depth_ = 0;
};

/// Two of the three parts share an operation's subject more often than chance would have it.
std::string random_operations(Random& random, std::uint32_t most, std::uint32_t favourite) {
    constexpr std::uint32_t operations = 9;
    std::string digits = "0x0";
    for (std::uint32_t count = most == 0 ? 0 : 1 + random.below(most); count != 0; --count) {
        digits += std::to_string(1 + (random.below(2) == 0 ? favourite : random.below(operations)));
    }
    return digits;
}

TEST(Exhaustive, SeesEveryOutcomeThatASearchWithNoReductionSees) {
    constexpr std::uint64_t most_naive_runs = 20'000;
    const char* wanted = std::getenv("VERBSIM_RANDOM_PROGRAMS");
    const int programs = wanted != nullptr ? std::stoi(wanted) : 27;
    sim::Session session({.targets = {source_root() / "tests/sim/search/programs.c"}});
    std::set<std::string> outcomes;
    session.on_new_finding = [&](const Finding& finding) { outcomes.insert(finding.summary); };
    int compared_in_full = 0;
    int with_several_outcomes = 0;
    for (int seed = 0; seed < programs; ++seed) {
        Random random(mix(seed, 0));
        const std::uint32_t favourite = seed % 9;
        std::string text;
        for (const sim::Parameter& part :
             {sim::Parameter{"first", random_operations(random, 1, favourite)},
              sim::Parameter{"second", random_operations(random, 2, favourite)},
              sim::Parameter{"last", random_operations(random, random.below(2), favourite)},
              sim::Parameter{"in_thread", std::to_string(random.below(2))}}) {
            session.set_parameter(part);
            text += " --param " + part.name + "=" + part.value;
        }
        SCOPED_TRACE(text);
        session.checkers().sites = {};
        ASSERT_TRUE(
            sim::search(session, {.schedules = 1'000'000, .strategy = sim::StrategyName::exhaustive}).exhaustive);
        const std::set<std::string> reduced = std::exchange(outcomes, {});

        EveryChoice naive;
        std::uint64_t runs = 0;
        do {
            session.run(naive, 0, true);
            ASSERT_FALSE(sim::learn_racing_sites(session));
        } while (++runs < most_naive_runs && naive.advance());
        if (runs < most_naive_runs) {
            ++compared_in_full;
            EXPECT_EQ(reduced, outcomes);
        } else {
            EXPECT_TRUE(std::includes(reduced.begin(), reduced.end(), outcomes.begin(), outcomes.end()));
        }
        with_several_outcomes += outcomes.size() > 2 ? 1 : 0;
        outcomes.clear();
    }
    EXPECT_GT(compared_in_full, programs / 2);
    EXPECT_GT(with_several_outcomes, programs / 5);
}

}  // namespace
}  // namespace verbsim::test
