// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>

#include "core/base/finding.hpp"
#include "core/base/history.hpp"
#include "core/base/random.hpp"
#include "core/check/checkers.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/memory/leaks.hpp"
#include "core/engine/deterministic/engine.hpp"
#include "core/engine/threaded/engine.hpp"
#include "core/kernel/named_locks.hpp"

namespace verbsim::engine {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Nanoseconds tick_ns = 1'000'000;

/// A task that counts, on its stack, the ticks of a timer that was set at boot.
struct Counter {
    unsigned guard = 0;
    Task* task = nullptr;
    Task* reader = nullptr;
    int ticks = 0;
    int counted = 0;
    kernel::NamedMutex outer{"outer"};
    kernel::NamedMutex inner{"inner"};
};

void count_ticks(void* /*argument*/) {
    auto& counter = arena::part<Counter>();
    for (std::atomic<int> count = 0;; ++count) {
        Guard guard(counter.guard);
        counter.counted = count;
        if (counter.reader != nullptr) {
            get().wake(*counter.reader);
        }
        while (counter.ticks == count) {
            guard.unlock();
            get().park({.call = caller(), .idle = true}, never);
            guard.lock();
        }
    }
}

void ring_tick(void* /*argument*/) {
    auto& counter = arena::part<Counter>();
    const Guard guard(counter.guard);
    ++counter.ticks;
    get().wake(*counter.task);
}

int wait_for_count(int count) {
    auto& counter = arena::part<Counter>();
    Guard guard(counter.guard);
    counter.reader = &current();
    while (counter.counted < count) {
        guard.unlock();
        get().park({.call = caller()}, never);
        guard.lock();
    }
    counter.reader = nullptr;
    return counter.counted;
}

void nest_locks(mutex& first, mutex& second) {
    mutex_lock(&first);
    mutex_lock(&second);
    mutex_unlock(&second);
    mutex_unlock(&first);
}

class Snapshot : public testing::Test, Sink, protected Strategy {
protected:
    int on_finding(Finding&& finding) override {
        findings.push_back(std::move(finding));
        return static_cast<int>(findings.size()) - 1;
    }
    void on_log(int /*level*/, std::uint64_t /*time_ns*/, std::string_view /*line*/) override {}
    [[noreturn]] void on_arena_full() override { std::abort(); }

    void begin(std::uint64_t /*seed*/) override {}
    Task* pick(const Choice& choice) override { return choice.tasks.front(); }
    std::uint32_t number(std::uint32_t /*count*/) override { return 0; }

    Spawn first_task(const char* name, std::function<void()> function) {
        body = std::move(function);
        return {name, [](void* argument) { (*static_cast<std::function<void()>*>(argument))(); }, &body};
    }

    Spawn start_counter(DrivenEngine& engine) {
        return first_task("init", [&engine] {
            auto& counter = arena::part<Counter>();
            counter.task = &engine.spawn({"counter", count_ticks});
            engine.settle(0, 1000);
            engine.set_alarm(engine.now() + 50 * tick_ns, ring_tick, nullptr, engine::helper_party());
            nest_locks(counter.outer, counter.inner);
        });
    }

    std::function<void()> body;
    std::vector<Finding> findings;
    Machine computer{*this};
    check::Checkers checkers;
};

TEST_F(Snapshot, EachScheduleMeetsTheBootsTaskAndTimerAsTheyWere) {
    DeterministicEngine engine(checkers);
    engine.run(start_counter(engine), *this, {.boot = true});
    computer.snapshot();
    for (int schedule = 0; schedule < 3; ++schedule) {
        computer.reset();
        std::vector<std::uint32_t> seen;
        engine.run(first_task("user",
                              [&] {
                                  seen = {current().id, static_cast<std::uint32_t>(wait_for_count(1))};
                                  ring_tick(nullptr);
                                  seen.push_back(wait_for_count(2));
                              }),
                   *this, {});
        EXPECT_THAT(seen, ElementsAre(3, 1, 2));
    }
    EXPECT_THAT(findings, IsEmpty());
}

TEST_F(Snapshot, TasksCountFromOneIfTheBootLeavesNone) {
    DeterministicEngine engine(checkers);
    engine.run(first_task("init",
                          [&] {
                              engine.spawn({"brief", [](void*) {}});
                              engine.settle(0, 1000);
                          }),
               *this, {.boot = true});
    std::uint32_t id = 0;
    engine.run(first_task("user", [&] { id = current().id; }), *this, {});
    EXPECT_EQ(id, 1);
}

TEST_F(Snapshot, AReportShowsALockOrderFromTheBoot) {
    DeterministicEngine engine(checkers);
    const auto boot = std::make_shared<History>(History::Scope::boot);
    computer.history = boot.get();
    engine.run(start_counter(engine), *this, {.boot = true});
    computer.snapshot();
    History history(History::Scope::schedule, boot);
    computer.history = &history;
    engine.run(first_task("user", [] { nest_locks(arena::part<Counter>().inner, arena::part<Counter>().outer); }),
               *this, {});
    ASSERT_EQ(findings.size(), 1);
    EXPECT_EQ(findings[0].kind, Kind::circular_locking);
    std::set<std::string> tasks;
    for (const Evidence& evidence : findings[0].evidence) {
        tasks.insert(history.task_name(evidence.origin.task));
        ASSERT_FALSE(history.stack(evidence.origin.stack).empty());
        EXPECT_EQ(history.stack(evidence.origin.stack).front(), evidence.origin.call.site);
    }
    EXPECT_THAT(tasks, ElementsAre("init at boot", "user"));
    EXPECT_EQ(history.task_name(2), "counter");
}

TEST_F(Snapshot, WhatTheBootAllocatedIsNoLeak) {
    static std::array<std::byte, 4096> code;
    computer.add_image({code, {}});
    const auto allocate = [](std::size_t line) {
        check::allocate_block(8, nullptr, {"kmalloc", reinterpret_cast<Site>(&code[line])});
    };
    DeterministicEngine engine(checkers);
    engine.run(first_task("init", [&] { allocate(1); }), *this, {.boot = true});
    engine.run(first_task("user",
                          [&] {
                              allocate(2);
                              check::report_leaks();
                          }),
               *this, {});
    ASSERT_EQ(findings.size(), 1);
    EXPECT_EQ(findings[0].origin.call.site, reinterpret_cast<Site>(&code[2]));
}

TEST_F(Snapshot, AResetUndoesAnyWritesToALargeHeap) {
    constexpr std::size_t bytes = (std::size_t{128} << 10) + 100;
    DeterministicEngine engine(checkers);
    std::span<std::byte> block;
    engine.run(first_task("init",
                          [&] {
                              block = {static_cast<std::byte*>(check::allocate_block(bytes, nullptr, {})), bytes};
                          }),
               *this, {.boot = true});
    const std::vector<std::byte> original(block.begin(), block.end());
    computer.snapshot();
    Random random(1);
    // Past the first renewal of the list of written pages.
    for (int schedule = 0; schedule < 2100; ++schedule) {
        engine.run(first_task("user", [&] { block[random.below(bytes)] = block.back() = std::byte{1}; }), *this, {});
        computer.reset();
        ASSERT_EQ(std::memcmp(block.data(), original.data(), bytes), 0) << schedule;
    }
    EXPECT_THAT(findings, IsEmpty());
}

TEST_F(Snapshot, RealThreadsOfTheBootServeTheRun) {
    ThreadedEngine engine(checkers);
    engine.boot(start_counter(engine));
    computer.snapshot();
    computer.reset();
    int count = 0;
    engine.run(first_task("user", [&] { count = wait_for_count(1); }), 0);
    EXPECT_EQ(count, 1);
    EXPECT_THAT(findings, IsEmpty());
    EXPECT_THROW(engine.run(first_task("user", [] {}), 0), std::logic_error);
}

TEST_F(Snapshot, RealThreadsOfTheBootEndWithTheEngine) {
    std::make_unique<ThreadedEngine>(checkers)->boot(first_task("init", [] { get().spawn({"counter", count_ticks}); }));
    EXPECT_TRUE(is_deterministic());
}

}  // namespace
}  // namespace verbsim::engine
