// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/check/memory/reordering.hpp"
#include "core/engine/task.hpp"

namespace verbsim::check {

/// Lets a load return an older value wherever the Linux kernel memory model does. docs/findings.md is the manual.
///
/// Memory always holds the latest values, and a log has what each store overwrote. Each task has a vector clock of what
/// must have reached it; a load may miss a store that no task within that clock had made or seen, as in relacy. A store
/// that becomes visible late and a load that is done early are thus one thing. Stores take effect in the order in which
/// they run, so no outcome needs a load to see a later store, or two stores to swap.
///
/// Wherever it cannot tell, it orders more than the model does. At any time it may forget the log, which makes every
/// store visible to all. It is host memory, and changes a run only through `Deviation::Kind::stale_load`.
class WeakMemory {
public:
    enum class Load : std::uint8_t {
        /// No later address depends on its value, or the compiler has planted a call of `depend` wherever one does.
        relaxed,
        /// What it reads may lead anywhere, so what was released with that value is visible from now on.
        dependent,
        acquire,
        /// As `dependent`, and it misses nothing: part of an atomic update.
        latest,
        /// The same for an update whose result is not used, and which so orders nothing.
        unused,
    };

    enum class Barrier : std::uint8_t { full, read, write, smp_read, smp_write };

    WeakMemory();

    /// Before a run that uses it.
    void begin();

    /// Without one, it has no use for the accesses that it does not reorder.
    [[nodiscard]] bool has_log() const { return !stores_.empty(); }

    /// Call these just before the access. An old value stays in memory until the next load, step or store to it.
    /// `may_signal` is for a marked or racing access, by which one task can learn of another's progress.
    void load(const void* address, std::size_t bytes, Load how, bool may_signal, Call call);
    void store(const void* address, std::size_t bytes, bool releases, Call call);
    /// One that no load misses.
    void store_at_once(const void* address, std::size_t bytes);
    /// A store that passes on what was released with the value that it replaces.
    void update(const void* address, std::size_t bytes, bool releases, Call call);
    void barrier(Barrier kind);
    /// The value of a `relaxed` load is about to form an address, or to leave the function.
    void depend();
    /// The same for one that the latest store writes. That matters only once the task loads it back.
    void depend_through_store();

    /// All devices are one observer. The first leaves old values in memory until `settle`.
    void dma_read(const void* address, std::size_t bytes, const Origin& cause);
    void dma_write(const void* address, std::size_t bytes, const Origin& cause);
    /// Puts back the latest values, and notes what the latest store has written.
    void settle();

    /// Comes before the switch point of an access, so that a kernel function's barrier takes in nothing from after it.
    void on_return();
    void on_step(const engine::Task& task);
    void on_handover(const engine::Task* from, const engine::Task& to);
    void on_exit(const engine::Task& task);

private:
    static constexpr std::size_t slot_count = 16;
    static constexpr std::size_t device_slot = 0;
    /// Every x86-64 processor takes the greater of eight of these in one instruction.
    using Time = std::int16_t;
    using Clock = std::array<Time, slot_count>;

    /// A task, or the devices.
    struct Observer {
        std::uint32_t task = 0;
        std::uint32_t slot = 0;
        /// What its loads must see, what they must after a read barrier, and what its stores carry.
        Clock seen{};
        Clock pending{};
        Clock released{};
        /// A kernel function counts as a full barrier, which takes effect once it is known to have returned.
        bool barrier_due = false;
        bool started = false;
        /// Its latest load, and its latest store since a full barrier.
        Origin last_load = {};
        Origin last_store = {};
    };

    /// To some bytes of one cell.
    struct Store {
        Clock released;
        /// When each observer made it or first read it.
        Clock seen_at;
        Origin origin;
        std::uint64_t overwritten;
        std::uint64_t mask;
        /// The cell's store before it, as an index plus one.
        std::uint32_t previous;
        std::uint32_t slot;
        bool dependent;

        [[nodiscard]] Time time() const { return seen_at[slot]; }
    };

    /// Eight aligned bytes, as memory and as the object of a kernel function. Indexes count from 1.
    struct Cell {
        std::uint64_t* word = nullptr;
        std::uint64_t generation = 0;
        /// As the latest store left it. Any other value is the work of code that has no hooks.
        std::uint64_t value = 0;
        std::uint32_t latest_store = 0;
        std::uint32_t object_clock = 0;
    };

    struct Read {
        std::uint32_t slot;
        std::uint32_t store;
        Origin origin;
    };

    struct Candidate {
        Cell* cell;
        std::uint32_t store;
        std::uint64_t mask;
    };

    enum class StepClass : std::uint8_t { access, relaxed_io, lock, full_barrier };
    struct KnownFunction {
        const char* name = nullptr;
        StepClass step_class{};
    };

    struct Patch {
        std::uint64_t* word;
        std::uint64_t latest;
        std::uint64_t shown;
    };

    StepClass classify(Call call);
    bool heeds(bool is_reordered);
    void forget();
    void make_room();
    Observer& observer_of(const engine::Task& task);
    Observer& accessor();
    Cell* find_cell(std::uintptr_t address);
    Cell& cell_at(std::uintptr_t address);
    template <class Visit>
    void visit_cells(const void* address, std::size_t bytes, Visit visit);
    void note_values();
    void restore_values();

    [[nodiscard]] Clock release_clock(const Observer& self) const;
    void acquire(Observer& self, bool from_devices);
    void full_barrier(Observer& self);
    void read(Observer& self, const void* address, std::size_t bytes, Load how, bool may_signal, const Origin& origin);
    void observe(Observer& self, const Cell& cell, std::uint64_t mask, Load how, const Origin& origin);
    void gain(Observer& self, const Store& store, Load how);
    void miss(const Observer& self, const Candidate& chosen, const Origin& origin);
    [[nodiscard]] Reordering explain(const Observer& self, const Store& missed, const Origin& origin) const;
    void write(Observer& self, const void* address, std::size_t bytes, const Clock& released, const Origin& origin);
    void write_unlogged(Observer& self, const void* address, std::size_t bytes);

    /// A cache for `classify`, by the address of the name.
    std::array<KnownFunction, 61> known_functions_{};
    Time now_ = 0;
    std::uint32_t last_task_ = 0;
    /// Since the latest access that it may reorder.
    std::uint32_t ordered_accesses_ = 0;
    std::uint64_t generation_ = 0;
    std::vector<Observer> observers_;
    /// What full barriers have made visible. A load sees it if it comes after a barrier or a dependency.
    Clock fenced_{};
    /// What tasks knew when they ran code that may write memory with no hook.
    Clock unhooked_{};
    std::vector<Store> stores_;
    std::vector<Read> reads_;
    std::vector<Clock> object_clocks_;
    /// A hash table, whose entries of earlier generations are free.
    std::vector<Cell> cells_;
    std::vector<Cell*> used_cells_;
    /// Of the latest store, which comes after its hook.
    std::vector<Cell*> unsettled_;
    std::vector<Patch> patches_;
    std::vector<Candidate> candidates_;
};

}  // namespace verbsim::check
