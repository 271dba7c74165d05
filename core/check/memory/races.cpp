// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/races.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/arena_containers.hpp"
#include "core/base/finding.hpp"
#include "core/check/checkers.hpp"
#include "core/check/report.hpp"
#include "core/check/task_state.hpp"

namespace verbsim::check {
namespace {

using engine::Action;
using VectorClock = arena::Vector<std::uint32_t>;

constexpr std::uintptr_t cell_bytes = 8;
/// Of a longer copy, only the start is watched.
constexpr std::size_t most_traced_bytes = 512;
/// Later tasks share positions with earlier ones, which can hide a race between the two but not invent one.
constexpr std::uint32_t most_slots = 256;

/// A task that makes this many accesses with nobody else running, and in no new code, is in a long loop that has
/// nothing more to teach. Unless races are to be reported, the detector rests until one of those two changes.
constexpr std::uint32_t most_solo_accesses = 200'000;

struct Record {
    std::uint32_t slot;
    std::uint32_t time;
    std::uint8_t byte_mask;
    Access access;
    Marking marking;
    bool tolerated;
    Origin origin;
};

struct Races {
    arena::HashMap<const void*, VectorClock> objects;
    arena::Map<std::uintptr_t, arena::Vector<Record>> granules;
    /// The latest time given out in each position.
    std::array<std::uint32_t, most_slots> times{};
    /// When each position last made an access while atomic. A sweep of no object is ordered after all of these.
    VectorClock atomic_accesses;
    /// The task that took the latest step, and the accesses traced since another took one.
    std::uint32_t last_task = 0;
    std::uint32_t solo_accesses = 0;
    bool resting = false;
};

void join(VectorClock& into, const VectorClock& from) {
    into.resize(std::max(into.size(), from.size()));
    std::transform(from.begin(), from.end(), into.begin(), into.begin(),
                   [](std::uint32_t left, std::uint32_t right) { return std::max(left, right); });
}

void tick(TaskState& state) {
    state.clock[state.slot] = ++arena::part<Races>().times[state.slot];
}

TaskState& clocked_state(const engine::Task& task) {
    TaskState& state = state_of(const_cast<engine::Task&>(task));
    if (state.clock.empty()) {
        state.slot = task.id % most_slots;
        state.clock.resize(state.slot + 1);
        tick(state);
    }
    return state;
}

bool happened_before(const Record& record, const TaskState& state) {
    return record.slot == state.slot || (record.slot < state.clock.size() && record.time <= state.clock[record.slot]);
}

const char* verb(const Record& record) {
    return record.access == Access::write ? "writes" : "reads";
}

void on_race(const Record& earlier, const Record& later, const void* address) {
    Checkers& checkers = Checkers::active();
    for (const Record* record : {&earlier, &later}) {
        if (record->marking == Marking::plain) {
            checkers.racing_sites_seen.push_back(record->origin.call.site);
        }
    }
    if (!checkers.report_races || earlier.tolerated || later.tolerated || earlier.marking == Marking::release ||
        later.marking == Marking::release) {
        return;
    }
    report({.kind = Kind::data_race,
            .summary = fmt::format("{} {} memory that another task {}, with nothing to order the two.",
                                   engine::current().name.data(), verb(later), verb(earlier)),
            .origin = later.origin,
            .evidence = {{fmt::format("One task {} it{{}}", verb(later)), later.origin, true, address},
                         {fmt::format("The other {} it", verb(earlier)), earlier.origin}},
            .advice = "Take a lock in both places. If the race is meant, say so with READ_ONCE(), WRITE_ONCE() or "
                      "data_race().",
            .other_sites = {earlier.origin.call.site, later.origin.call.site},
            .object = address,
            .object_bytes = 1});
}

void compare(arena::Vector<Record>& records, const Record& fresh, const TaskState& state, const void* address) {
    std::erase_if(records, [&](const Record& old) {
        if ((old.byte_mask & fresh.byte_mask) == 0) {
            return false;
        }
        if (happened_before(old, state)) {
            // Whatever would race with the old access now races with this one. Its site is lost, unless it is the same.
            const bool covered = (old.byte_mask & ~fresh.byte_mask) == 0 && old.access <= fresh.access;
            return covered && (old.marking == fresh.marking || fresh.marking == Marking::plain);
        }
        if ((old.access == Access::write || fresh.access == Access::write) &&
            (old.marking == Marking::plain || fresh.marking == Marking::plain)) {
            on_race(old, fresh, address);
        }
        return false;
    });
}

}  // namespace

void trace_access(const TracedAccess& access) {
    if (!Checkers::active().trace_order) {
        return;
    }
    if (Races& races = arena::part<Races>();
        ++races.solo_accesses > most_solo_accesses && !Checkers::active().report_races) {
        races.resting = true;
        Checkers::active().trace_order = false;
        Checkers::active().unseen_sites_met.clear();
    }
    const TaskState& state = clocked_state(engine::current());
    Record record{state.slot,
                  state.clock[state.slot],
                  0,
                  access.access,
                  access.marking,
                  state.races_tolerated != 0,
                  engine::origin_of(access.call)};
    if (engine::current().atomic()) {
        VectorClock& latest = arena::part<Races>().atomic_accesses;
        latest.resize(std::max<std::size_t>(latest.size(), state.slot + 1));
        latest[state.slot] = record.time;
    }
    auto& granules = arena::part<Races>().granules;
    const auto start = reinterpret_cast<std::uintptr_t>(access.address);
    if (access.marking == Marking::release) {
        record.byte_mask = 0xff;
        for (auto entry = granules.lower_bound(start); entry != granules.end() && entry->first < start + access.bytes;
             ++entry) {
            compare(entry->second, record, state, access.address);
        }
        return;
    }
    const std::uintptr_t end = start + std::min(access.bytes, most_traced_bytes);
    for (std::uintptr_t granule = start & ~(cell_bytes - 1); granule < end; granule += cell_bytes) {
        const std::uintptr_t first = std::max(start, granule) - granule;
        const std::uintptr_t last = std::min(end - granule, cell_bytes);
        record.byte_mask = static_cast<std::uint8_t>((1U << last) - (1U << first));
        auto& records = granules[granule];
        compare(records, record, state, access.address);
        records.push_back(record);
    }
}

void trace_dma(const void* address, std::size_t bytes, Access access, Call cause) {
    constexpr std::size_t largest_entry_bytes = 256;
    if (!Checkers::active().trace_order) {
        return;
    }
    engine::Task& task = engine::current();
    const engine::Step step = task.step;
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    const auto step_on_words = [&](Action action) {
        for (std::uintptr_t word = start & ~(cell_bytes - 1); bytes <= largest_entry_bytes && word < start + bytes;
             word += cell_bytes) {
            task.step = {action, reinterpret_cast<const void*>(word), step.call};
            order_step(task);
        }
        // A device's own step orders nothing, but its DMA is in order with the accesses to its registers.
        task.step = {action, step.object, step.call};
        order_step(task);
        task.step = step;
    };
    step_on_words(Action::read);
    // A device may fetch a descriptor that is not yet its own, and ignore it. That race makes switch points only.
    const int tolerated = access == Access::read ? 1 : 0;
    state_of(task).races_tolerated += tolerated;
    trace_access({address, bytes, access, Marking::marked, cause});
    state_of(task).races_tolerated -= tolerated;
    if (access == Access::write) {
        step_on_words(Action::write);
    }
}

void forget_accesses(const void* start, std::size_t bytes) {
    if (!Checkers::active().trace_order) {
        return;
    }
    auto& granules = arena::part<Races>().granules;
    const auto first = reinterpret_cast<std::uintptr_t>(start);
    granules.erase(granules.lower_bound(first), granules.lower_bound(first + bytes));
}

void note_news() {
    if (Races* races = arena::part_if_started<Races>()) {
        races->solo_accesses = 0;
        Checkers::active().trace_order |= std::exchange(races->resting, false);
    }
}

void order_step(engine::Task& task) {
    if (std::exchange(arena::part<Races>().last_task, task.id) != task.id) {
        note_news();
    } else if (!Checkers::active().trace_order) {
        return;
    }
    const engine::Step& step = task.step;
    if (step.action == Action::sweep && step.object == nullptr) {
        join(clocked_state(task).clock, arena::part<Races>().atomic_accesses);
    }
    if (step.object == nullptr || !synchronises(step.action)) {
        return;
    }
    TaskState& state = clocked_state(task);
    VectorClock& object = arena::part<Races>().objects[step.object];
    join(state.clock, object);
    if (step.action != Action::read) {
        object = state.clock;
        tick(state);
    }
}

void order_handover(const engine::Task* from, engine::Task& to) {
    if (from != nullptr && from != &to) {
        TaskState& giver = clocked_state(*from);
        join(clocked_state(to).clock, giver.clock);
        tick(giver);
    }
}

}  // namespace verbsim::check
