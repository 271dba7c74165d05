// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tests/support/machine.hpp"

#include <cstdlib>

#include "core/check/checkers.hpp"
#include "core/engine/deterministic/engine.hpp"
#include "sim/search/strategies/random_walk.hpp"
#include "sim/session/replay.hpp"

namespace verbsim::test {
namespace {

struct Collector final : Sink {
    int on_finding(Finding&& finding) override {
        findings.push_back(std::move(finding));
        return static_cast<int>(findings.size()) - 1;
    }
    void on_log(int /*level*/, std::uint64_t /*time_ns*/, std::string_view /*line*/) override {}
    [[noreturn]] void on_arena_full() override { std::abort(); }

    std::vector<Finding> findings;
};

std::vector<Finding> run_with(engine::Strategy& strategy, std::function<void()>& body, Fixes fixes) {
    Collector collector;
    Machine machine(collector);
    machine.fixes = fixes;
    check::Checkers checkers;
    engine::DeterministicEngine engine(checkers);
    engine.run({"test", [](void* function) { (*static_cast<std::function<void()>*>(function))(); }, &body}, strategy,
               {});
    return std::move(collector.findings);
}

}  // namespace

std::vector<Finding> run_in_machine(std::function<void()> body, Fixes fixes) {
    const engine::Decisions none;
    sim::Replay strategy(none);
    return run_with(strategy, body, fixes);
}

std::vector<Finding> run_at_random(std::function<void()> body, Fixes fixes, std::uint64_t seed) {
    sim::RandomWalk strategy;
    strategy.begin(seed);
    return run_with(strategy, body, fixes);
}

}  // namespace verbsim::test
