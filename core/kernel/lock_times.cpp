// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/lock_times.hpp"

#include <algorithm>
#include <ctime>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace verbsim::kernel {
namespace {

/// A thread keeps its own, so that timing adds no contention.
struct Ledger {
    struct Held {
        const lockdep_map* map;
        LockTime* time;
        std::uint64_t since_ns;
    };

    /// By the class's key and name: the memory of a dynamic key can be used again.
    struct Class {
        const void* key;
        const char* name;

        friend bool operator==(const Class&, const Class&) = default;
    };
    struct Hash {
        std::size_t operator()(const Class& which) const { return std::hash<const void*>{}(which.key); }
    };

    std::unordered_map<Class, LockTime, Hash> classes;
    std::vector<Held> held;
};

struct Ledgers {
    std::mutex mutex;
    std::vector<std::shared_ptr<Ledger>> all;
};

Ledgers& ledgers() {
    static Ledgers instance;
    return instance;
}

Ledger& own_ledger() {
    thread_local const std::shared_ptr<Ledger> own = [] {
        const std::lock_guard lock(ledgers().mutex);
        return ledgers().all.emplace_back(std::make_shared<Ledger>());
    }();
    return *own;
}

}  // namespace

std::uint64_t lock_clock_ns() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(now.tv_nsec);
}

void note_lock_taken(const lockdep_map& map, std::uint64_t waited_since_ns) {
    Ledger& ledger = own_ledger();
    const auto [entry, is_new] =
        ledger.classes.try_emplace({map.key != nullptr ? static_cast<const void*>(map.key) : &map, map.name});
    LockTime& time = entry->second;
    if (is_new) {
        time.name = map.name != nullptr ? map.name : "(uninitialised)";
    }
    ++time.acquisitions;
    Ledger::Held& held = ledger.held.emplace_back(Ledger::Held{&map, &time, 0});
    held.since_ns = lock_clock_ns();
    if (waited_since_ns != 0) {
        ++time.contentions;
        time.wait_ns += held.since_ns - waited_since_ns;
        time.longest_wait_ns = std::max(time.longest_wait_ns, held.since_ns - waited_since_ns);
    }
}

void note_lock_dropped(const lockdep_map& map) {
    const std::uint64_t now_ns = lock_clock_ns();
    auto& held = own_ledger().held;
    const auto found =
        std::find_if(held.rbegin(), held.rend(), [&](const Ledger::Held& one) { return one.map == &map; });
    if (found != held.rend()) {
        found->time->hold_ns += now_ns - found->since_ns;
        found->time->longest_hold_ns = std::max(found->time->longest_hold_ns, now_ns - found->since_ns);
        held.erase(std::next(found).base());
    }
}

std::vector<LockTime> collect_lock_times() {
    std::map<std::pair<std::string, const void*>, LockTime> sums;
    const std::lock_guard lock(ledgers().mutex);
    for (const auto& ledger : ledgers().all) {
        for (const auto& [which, time] : ledger->classes) {
            LockTime& sum = sums[{time.name, which.key}];
            sum.name = time.name;
            sum.acquisitions += time.acquisitions;
            sum.contentions += time.contentions;
            sum.wait_ns += time.wait_ns;
            sum.hold_ns += time.hold_ns;
            sum.longest_wait_ns = std::max(sum.longest_wait_ns, time.longest_wait_ns);
            sum.longest_hold_ns = std::max(sum.longest_hold_ns, time.longest_hold_ns);
        }
        *ledger = {};
    }
    std::erase_if(ledgers().all, [](const auto& ledger) { return ledger.use_count() == 1; });
    std::vector<LockTime> times;
    times.reserve(sums.size());
    for (auto& [which, sum] : sums) {
        times.push_back(std::move(sum));
    }
    return times;
}

}  // namespace verbsim::kernel
