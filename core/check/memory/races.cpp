// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/base/finding.hpp"
#include "core/check/checkers.hpp"
#include "core/check/memory/access_log.hpp"
#include "core/check/report.hpp"
#include "core/check/task_state.hpp"

namespace verbsim::check {
namespace {

using engine::Action;
using VectorClock = std::vector<std::uint32_t>;

using Record = AccessLog::Record;

constexpr std::uintptr_t cell_bytes = AccessLog::cell_bytes;
/// Of a longer copy, only the start is watched.
constexpr std::size_t most_traced_bytes = 512;
/// A later task takes the position of one that ended long ago or, past the most, shares another's. That can hide a race
/// between the two but not invent one.
constexpr std::uint32_t most_slots = 256;
constexpr std::size_t resting_slots = 24;
/// Clocks are a multiple of this long, so that the compiler can use vector instructions.
constexpr std::size_t lanes = 8;

/// A task that makes this many accesses with nobody else running, and in no new code, is in a long loop that has
/// nothing more to teach. Unless races are to be reported, the detector rests until one of those two changes.
constexpr std::uint32_t most_solo_accesses = 200'000;

}  // namespace

struct Races {
    std::unordered_map<const void*, VectorClock> objects;
    AccessLog log;
    /// By position. A task's own time is the latest given out in its position.
    std::vector<VectorClock> clocks;
    std::uint32_t slots_given = 0;
    /// Those of tasks that have ended, oldest first.
    std::vector<std::uint32_t> free_slots;
    /// When each position last made an access while atomic. A sweep of no object is ordered after all of these.
    VectorClock atomic_accesses;
    /// The task that took the latest step, and the accesses traced since another took one.
    std::uint32_t last_task = 0;
    std::uint32_t solo_accesses = 0;
    bool resting = false;
};

namespace {

Races& races() {
    return *Checkers::active().races;
}

void cover(VectorClock& clock, std::size_t size) {
    if (clock.size() < size) {
        clock.resize((size + lanes - 1) / lanes * lanes);
    }
}

void join(VectorClock& into, const VectorClock& from) {
    cover(into, from.size());
    for (std::size_t first = 0; first < from.size(); first += lanes) {
        std::array<std::int32_t, lanes> ours;
        std::array<std::int32_t, lanes> theirs;
        std::memcpy(ours.data(), &into[first], sizeof(ours));
        std::memcpy(theirs.data(), &from[first], sizeof(theirs));
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            ours[lane] = std::max(ours[lane], theirs[lane]);
        }
        std::memcpy(&into[first], ours.data(), sizeof(ours));
    }
}

/// A task's position, and its clock.
struct Clocked {
    std::uint32_t slot;
    VectorClock& clock;

    void tick() const { ++clock[slot]; }
};

std::uint32_t take_slot() {
    Races& all = races();
    if (all.free_slots.size() <= resting_slots) {
        const std::uint32_t slot = all.slots_given++ % most_slots;
        cover(all.clocks[slot], slot + 1);
        return slot;
    }
    const std::uint32_t slot = all.free_slots.front();
    all.free_slots.erase(all.free_slots.begin());
    VectorClock& clock = all.clocks[slot];
    const std::uint32_t time = clock[slot];
    std::fill(clock.begin(), clock.end(), 0);
    clock[slot] = time;
    return slot;
}

Clocked clocked_state(const engine::Task& task) {
    int& slot = state_of(const_cast<engine::Task&>(task)).slot;
    if (slot < 0) {
        slot = static_cast<int>(take_slot());
        ++races().clocks[slot][slot];
    }
    return {static_cast<std::uint32_t>(slot), races().clocks[slot]};
}

bool happened_before(const Record& record, const Clocked& state) {
    return record.slot < state.clock.size() && record.time <= state.clock[record.slot];
}

const char* verb(const Record& record) {
    return record.access == Access::write ? "writes" : "reads";
}

[[gnu::cold]] void on_race(const Record& earlier, const Record& later, const void* address) {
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

/// Notes a race between the two, and says whether the old one is now needless.
bool compare(const Record& old, const Record& fresh, const Clocked& state, const void* address) {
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
}

}  // namespace

void trace_access(const TracedAccess& access) {
    if (!Checkers::active().trace_order) {
        return;
    }
    Races& all = races();
    if (++all.solo_accesses > most_solo_accesses && !Checkers::active().report_races) {
        all.resting = true;
        Checkers::active().trace_order = false;
        Checkers::active().unseen_sites_met.clear();
    }
    const Clocked state = clocked_state(engine::current());
    Record record{engine::origin_of(access.call),
                  state.clock[state.slot],
                  static_cast<std::uint8_t>(state.slot),
                  UINT8_MAX,
                  access.access,
                  access.marking,
                  state_of(engine::current()).races_tolerated != 0};
    if (engine::current().atomic()) {
        cover(all.atomic_accesses, state.slot + 1);
        all.atomic_accesses[state.slot] = record.time;
    }
    const auto is_replaced = [&](const Record& old) { return compare(old, record, state, access.address); };
    const auto start = reinterpret_cast<std::uintptr_t>(access.address);
    if (access.marking == Marking::release) {
        all.log.erase_if(start, access.bytes, is_replaced);
        return;
    }
    const std::uintptr_t end = start + std::min(access.bytes, most_traced_bytes);
    for (std::uintptr_t cell = start & ~(cell_bytes - 1); cell < end; cell += cell_bytes) {
        const std::uintptr_t first = std::max(start, cell) - cell;
        const std::uintptr_t last = std::min(end - cell, cell_bytes);
        record.byte_mask = static_cast<std::uint8_t>((1U << last) - (1U << first));
        all.log.add(cell, record, is_replaced);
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
    races().log.erase_if(reinterpret_cast<std::uintptr_t>(start), bytes, [](const Record& /*old*/) { return true; });
}

void forget_task(const engine::Task& task) {
    forget_accesses(task.stack.data(), task.stack.size());
    if (const auto* state = static_cast<const TaskState*>(task.checks); state != nullptr && state->slot >= 0) {
        races().free_slots.push_back(static_cast<std::uint32_t>(state->slot));
    }
}

void note_news() {
    if (Races* all = Checkers::active().races.get()) {
        all->solo_accesses = 0;
        if (std::exchange(all->resting, false)) {
            Checkers::active().trace_order = true;
            Checkers::active().update_exemption();
        }
    }
}

void restart_races(bool detects) {
    std::shared_ptr<Races>& all = Checkers::active().races;
    if (detects) {
        // The log's storage is worth keeping.
        AccessLog log = all != nullptr ? std::move(all->log) : AccessLog{};
        log.clear();
        all = std::make_shared<Races>(Races{.log = std::move(log), .clocks = std::vector<VectorClock>(most_slots)});
    } else if (all != nullptr) {
        all->resting = false;
    }
}

void order_step(engine::Task& task) {
    if (std::exchange(races().last_task, task.id) != task.id) {
        note_news();
    } else if (!Checkers::active().trace_order) {
        return;
    }
    const engine::Step& step = task.step;
    if (step.action == Action::sweep && step.object == nullptr) {
        join(clocked_state(task).clock, races().atomic_accesses);
    }
    if (step.object == nullptr || !synchronises(step.action)) {
        return;
    }
    const Clocked state = clocked_state(task);
    auto& objects = races().objects;
    if (step.action != Action::read) {
        VectorClock& object = objects[step.object];
        join(state.clock, object);
        object = state.clock;
        state.tick();
    } else if (const auto object = objects.find(step.object); object != objects.end()) {
        join(state.clock, object->second);
    }
}

void order_handover(const engine::Task* from, engine::Task& to) {
    if (from != nullptr && from != &to) {
        const Clocked giver = clocked_state(*from);
        join(clocked_state(to).clock, giver.clock);
        giver.tick();
    }
}

}  // namespace verbsim::check
