// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/weak_memory.hpp"

#include <algorithm>
#include <limits>
#include <string_view>

#include "core/check/checkers.hpp"
#include "core/check/memory/patched_code.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {
namespace {

constexpr std::uintptr_t word_bytes = 8;
/// A longer store is visible at once.
constexpr std::size_t most_logged_bytes = 512;
/// The log is forgotten when it has this many stores or cells.
constexpr std::size_t most_logged = 2048;
constexpr std::size_t cell_table_size = 4 * most_logged;
constexpr std::size_t most_missable = 16;
/// It is also forgotten when a core has made this many accesses in a row, so that the core runs at full speed.
constexpr std::uint32_t most_ordered_accesses = 400;
constexpr std::int16_t not_yet = std::numeric_limits<std::int16_t>::max();
/// The log is also forgotten when its clocks come this far.
constexpr std::int16_t latest_time = 32'000;

/// `from` is a copy, so that the loop is vectorised.
template <class Clock>
void merge(Clock& into, const Clock from) {
    for (std::size_t slot = 0; slot < into.size(); ++slot) {
        into[slot] = std::max(into[slot], from[slot]);
    }
}

template <class Clock>
bool reaches_any(const Clock& clock, const Clock& times) {
    unsigned any = 0;
    for (std::size_t slot = 0; slot < clock.size(); ++slot) {
        any |= static_cast<unsigned>(times[slot] <= clock[slot]);
    }
    return any != 0;
}

/// The bits of the word at `word` that lie in the range.
std::uint64_t mask_within(std::uintptr_t word, std::uintptr_t start, std::uintptr_t end) {
    const std::uintptr_t below = start > word ? start - word : 0;
    const std::uintptr_t above = end < word + word_bytes ? word + word_bytes - end : 0;
    return ~std::uint64_t{0} << 8 * below & ~std::uint64_t{0} >> 8 * above;
}

// A word may reach into a red zone.
[[gnu::no_sanitize_address]] std::uint64_t peek(const std::uint64_t* word) {
    return *word;
}

[[gnu::no_sanitize_address]] void poke(std::uint64_t* word, std::uint64_t value) {
    *word = value;
}

/// A wild store must fault in the module, as it does in a run that keeps no log.
bool is_surely_mapped(const void* address, std::size_t bytes) {
    const auto holds = [&](std::span<const std::byte> memory) {
        const auto offset = reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(memory.data());
        return offset < memory.size() && bytes <= memory.size() - offset;
    };
    if (holds(machine().heap.in_use()) || holds(engine::current().stack)) {
        return true;
    }
    const int image = machine().image_of(reinterpret_cast<std::uintptr_t>(address));
    return image >= 0 && holds(machine().image(image).data);
}

}  // namespace

WeakMemory::WeakMemory() : cells_(cell_table_size) {
    observers_.reserve(slot_count);
}

void WeakMemory::begin() {
    patches_.clear();
    last_task_ = 0;
    ordered_accesses_ = 0;
    forget();
}

WeakMemory::StepClass WeakMemory::classify(Call call) {
    KnownFunction& known = known_functions_[reinterpret_cast<std::uintptr_t>(call.function) % known_functions_.size()];
    if (known.name != call.function) {
        std::string_view name = call.function;
        name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
        const bool is_lock = name.starts_with("spin_") || name.starts_with("mutex_") || name.starts_with("raw_spin_") ||
                             name.starts_with("rcu_read_");
        const bool is_load = is_access(call) || name == "waitqueue_active";
        known = {call.function, is_load                      ? StepClass::access
                                : name.ends_with("_relaxed") ? StepClass::relaxed_io
                                : is_lock                    ? StepClass::lock
                                                             : StepClass::full_barrier};
    }
    return known.step_class;
}

bool WeakMemory::heeds(bool is_reordered) {
    ordered_accesses_ = is_reordered ? 0 : ordered_accesses_ + 1;
    if (ordered_accesses_ > most_ordered_accesses && has_log()) {
        forget();
    }
    return is_reordered || has_log();
}

void WeakMemory::forget() {
    restore_values();
    ++generation_;
    now_ = 0;
    observers_.assign(1, {});
    fenced_ = unhooked_ = {};
    stores_.clear();
    reads_.clear();
    object_clocks_.clear();
    used_cells_.clear();
    unsettled_.clear();
}

/// For one more access, or two more tasks.
void WeakMemory::make_room() {
    if (observers_.size() + 2 > slot_count || std::max(stores_.size(), used_cells_.size()) >= most_logged ||
        now_ >= latest_time) {
        forget();
    }
    observers_[device_slot].seen[device_slot] = ++now_;
}

WeakMemory::Observer& WeakMemory::observer_of(const engine::Task& task) {
    const auto known = std::find_if(observers_.begin() + 1, observers_.end(),
                                    [&](const Observer& each) { return each.task == task.id; });
    Observer& self = known != observers_.end()
                         ? *known
                         : observers_.emplace_back(Observer{task.id, static_cast<std::uint32_t>(observers_.size())});
    self.seen[self.slot] = now_;
    return self;
}

WeakMemory::Observer& WeakMemory::accessor() {
    make_room();
    Observer& self = observer_of(engine::current());
    if (self.barrier_due) {
        full_barrier(self);
        self.seen[self.slot] = ++now_;
    }
    return self;
}

WeakMemory::Cell* WeakMemory::find_cell(std::uintptr_t address) {
    for (std::size_t index = address / word_bytes * 0x9e37'79b9'7f4a'7c15U >> 40U;; ++index) {
        Cell& cell = cells_[index % cell_table_size];
        if (cell.generation != generation_ ||
            reinterpret_cast<std::uintptr_t>(cell.word) / word_bytes == address / word_bytes) {
            return &cell;
        }
    }
}

WeakMemory::Cell& WeakMemory::cell_at(std::uintptr_t address) {
    Cell& cell = *find_cell(address);
    if (cell.generation != generation_) {
        cell = {reinterpret_cast<std::uint64_t*>(address / word_bytes * word_bytes), generation_};
        used_cells_.push_back(&cell);
    }
    return cell;
}

/// Calls `visit(cell, mask)` for the cells that there are within a range.
template <class Visit>
void WeakMemory::visit_cells(const void* address, std::size_t bytes, Visit visit) {
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    const std::uintptr_t end = start + bytes;
    if (bytes / word_bytes > used_cells_.size()) {
        for (Cell* cell : used_cells_) {
            if (const auto word = reinterpret_cast<std::uintptr_t>(cell->word);
                word + word_bytes > start && word < end) {
                visit(*cell, mask_within(word, start, end));
            }
        }
        return;
    }
    for (std::uintptr_t word = start / word_bytes * word_bytes; word < end; word += word_bytes) {
        if (Cell& cell = *find_cell(word); cell.generation == generation_) {
            visit(cell, mask_within(word, start, end));
        }
    }
}

void WeakMemory::note_values() {
    for (Cell* cell : unsettled_) {
        cell->value = peek(cell->word);
    }
    unsettled_.clear();
}

void WeakMemory::restore_values() {
    // Bytes that have changed meanwhile were written by a kernel function.
    for (; !patches_.empty(); patches_.pop_back()) {
        const Patch& patch = patches_.back();
        std::uint64_t value = peek(patch.word);
        for (std::uint64_t byte = 0xff; byte != 0; byte <<= 8U) {
            value ^= ((value ^ patch.shown) & byte) == 0 ? (value ^ patch.latest) & byte : 0;
        }
        poke(patch.word, value);
    }
}

void WeakMemory::settle() {
    restore_values();
    note_values();
}

WeakMemory::Clock WeakMemory::release_clock(const Observer& self) const {
    Clock clock = self.seen;
    merge(clock, self.pending);
    clock[device_slot] = now_;
    return clock;
}

void WeakMemory::acquire(Observer& self, bool from_devices) {
    merge(self.seen, self.pending);
    merge(self.seen, fenced_);
    self.seen[device_slot] = from_devices ? now_ : self.seen[device_slot];
}

void WeakMemory::full_barrier(Observer& self) {
    acquire(self, true);
    self.released = self.seen;
    merge(fenced_, self.seen);
    merge(observers_[device_slot].seen, self.seen);
    self.barrier_due = false;
    self.last_store = {};
}

void WeakMemory::barrier(Barrier kind) {
    if (!has_log()) {
        return;
    }
    Observer& self = accessor();
    if (kind == Barrier::full) {
        full_barrier(self);
    } else if (kind == Barrier::read || kind == Barrier::smp_read) {
        acquire(self, kind == Barrier::read);
    } else {
        self.released = release_clock(self);
        if (kind == Barrier::write) {
            merge(observers_[device_slot].seen, self.released);
        }
    }
}

void WeakMemory::depend() {
    barrier(Barrier::read);
}

void WeakMemory::depend_through_store() {
    for (const Cell* cell : unsettled_) {
        stores_[cell->latest_store - 1].dependent = true;
    }
    if (unsettled_.empty()) {
        depend();
    }
}

void WeakMemory::on_return() {
    if (has_log()) {
        accessor();
    }
}

void WeakMemory::on_step(const engine::Task& task) {
    using engine::Action;
    settle();
    const engine::Step& step = task.step;
    make_room();
    // A grace period ends, or the task follows another on its CPU, as a handler may.
    const bool takes_over = std::exchange(last_task_, task.id) != task.id && task.affinity >= 0;
    if (takes_over || (step.action == Action::sweep && step.object == nullptr) ||
        (task.context != engine::Context::process && !observer_of(task).started)) {
        forget();
        observer_of(task).started = true;
    }
    // Until something has been stored, there is nothing to order.
    if (!has_log() || !synchronises(step.action)) {
        return;
    }
    // The engine tells of a CPU's changing hands as a step on an object of its own, under the task's latest call.
    const bool is_own_object = machine().arena.offset_of(step.object) < machine().arena.capacity();
    const StepClass step_class = classify(step.call);
    if (!is_own_object && step_class == StepClass::access && step.action != Action::pause) {
        return;
    }
    Observer& self = observer_of(task);
    const bool is_weak = step_class == StepClass::lock || step_class == StepClass::relaxed_io;
    if (self.barrier_due && is_weak) {
        full_barrier(self);
    }
    acquire(self, step_class != StepClass::relaxed_io);
    if (step.object != nullptr) {
        Cell& cell = cell_at(reinterpret_cast<std::uintptr_t>(step.object));
        if (cell.object_clock == 0) {
            object_clocks_.emplace_back();
            cell.object_clock = static_cast<std::uint32_t>(object_clocks_.size());
        }
        // The function may read the word itself, as wait_on_bit() does.
        observe(self, cell, ~std::uint64_t{0}, Load::acquire, {});
        Clock& object = object_clocks_[cell.object_clock - 1];
        merge(self.seen, object);
        object = self.seen;
    }
    self.released = self.seen;
    if (is_weak || task.party == engine::Party::device) {
        return;
    }
    if (machine().image_of(step.call.site) >= 0) {
        merge(self.seen, unhooked_);
    }
    merge(unhooked_, self.seen);
    merge(observers_[device_slot].seen, self.seen);
    // A tree's glue goes on to read what its inline code shares, such as a task's state.
    if (verbsim::detail::glue_bytes != 0) {
        full_barrier(self);
    }
    self.barrier_due = true;
}

void WeakMemory::on_handover(const engine::Task* from, const engine::Task& to) {
    if (from != nullptr && has_log()) {
        make_room();
        const Clock clock = release_clock(observer_of(*from));
        merge(observer_of(to).seen, clock);
    }
}

void WeakMemory::on_exit(const engine::Task& task) {
    settle();
    if (task.context != engine::Context::process) {
        forget();
    }
}

void WeakMemory::load(const void* address, std::size_t bytes, Load how, bool may_signal, Call call) {
    const bool reordered = is_reordered(call.site);
    if (!heeds(reordered)) {
        return;
    }
    restore_values();
    Observer& self = accessor();
    const Origin origin = reordered ? engine::origin_of(call) : Origin{call};
    read(self, address, bytes, reordered ? how : Load::latest, may_signal, origin);
    self.last_load = origin;
    if (how == Load::acquire) {
        acquire(self, true);
    }
}

void WeakMemory::dma_read(const void* address, std::size_t bytes, const Origin& cause) {
    settle();
    make_room();
    read(observers_[device_slot], address, bytes, Load::dependent, false, cause);
}

void WeakMemory::read(Observer& self, const void* address, std::size_t bytes, Load how, bool may_signal,
                      const Origin& origin) {
    candidates_.clear();
    bool unhooked = may_signal;
    visit_cells(address, bytes, [&](Cell& cell, std::uint64_t mask) {
        if (std::find(unsettled_.begin(), unsettled_.end(), &cell) != unsettled_.end()) {
            note_values();
        }
        if (cell.latest_store != 0 && peek(cell.word) != cell.value) {
            cell.latest_store = 0;
            unhooked = true;
        } else if (cell.latest_store != 0 && (stores_[cell.latest_store - 1].mask & mask) == mask) {
            unhooked = false;
        }
        // A store that it must see hides those before it.
        std::uint64_t open = how == Load::latest || how == Load::unused ? 0 : mask;
        for (std::uint32_t index = cell.latest_store; index != 0 && open != 0; index = stores_[index - 1].previous) {
            const Store& store = stores_[index - 1];
            if (reaches_any(self.seen, store.seen_at) || (store.mask & mask & ~open) != 0) {
                open &= ~store.mask;
            } else if ((store.mask & mask) != 0 && candidates_.size() < most_missable) {
                candidates_.push_back({&cell, index, mask});
            }
        }
    });
    if (!candidates_.empty()) {
        std::sort(candidates_.begin(), candidates_.end(),
                  [](const Candidate& left, const Candidate& right) { return left.store > right.store; });
        const auto count = static_cast<std::uint32_t>(candidates_.size());
        if (const std::uint32_t choice = engine::get().deviate(engine::Deviation::Kind::stale_load, count + 1)) {
            const Candidate& chosen = candidates_[choice - 1];
            miss(self, chosen, origin);
            // The value that it gets was released by an earlier store, which may not be in the log.
            for (std::uint32_t index = stores_[chosen.store - 1].previous; index != 0;
                 index = stores_[index - 1].previous) {
                gain(self, stores_[index - 1], how);
            }
            merge(how == Load::relaxed ? self.pending : self.seen, unhooked_);
        }
    }
    // It now counts as having seen them all, so a loop that polls comes to an end.
    visit_cells(address, bytes, [&](const Cell& cell, std::uint64_t mask) { observe(self, cell, mask, how, origin); });
    if (unhooked) {
        merge(self.pending, unhooked_);
        if (how != Load::relaxed && how != Load::unused) {
            acquire(self, true);
        }
    }
}

void WeakMemory::observe(Observer& self, const Cell& cell, std::uint64_t mask, Load how, const Origin& origin) {
    if (cell.object_clock != 0 && origin.call.site != 0) {
        merge(self.seen, object_clocks_[cell.object_clock - 1]);
    }
    for (std::uint32_t index = cell.latest_store; index != 0 && mask != 0; index = stores_[index - 1].previous) {
        Store& store = stores_[index - 1];
        if ((store.mask & mask) == 0) {
            continue;
        }
        mask &= ~store.mask;
        if (store.slot == self.slot && store.dependent) {
            acquire(self, true);
        } else if (store.time() > self.seen[store.slot]) {
            if (store.seen_at[self.slot] == not_yet) {
                store.seen_at[self.slot] = now_;
                reads_.push_back({self.slot, index, origin});
            }
            gain(self, store, how);
        }
    }
}

void WeakMemory::gain(Observer& self, const Store& store, Load how) {
    // smp_wmb() orders nothing for a device, and the barriers that do have told it already.
    if (self.slot == device_slot) {
        return;
    }
    if (how != Load::relaxed && how != Load::unused) {
        merge(self.seen, store.released);
        merge(self.seen, fenced_);
        return;
    }
    // smp_rmb() does not order what a device has written.
    const Time of_devices = self.pending[device_slot];
    merge(self.pending, store.released);
    self.pending[device_slot] = store.slot == device_slot ? of_devices : self.pending[device_slot];
}

void WeakMemory::miss(const Observer& self, const Candidate& chosen, const Origin& origin) {
    const Store& missed = stores_[chosen.store - 1];
    const std::uint64_t latest = peek(chosen.cell->word);
    std::uint64_t shown = latest;
    for (std::uint32_t index = chosen.cell->latest_store; index >= chosen.store; index = stores_[index - 1].previous) {
        if (const Store& store = stores_[index - 1]; (store.mask & missed.mask) != 0) {
            shown ^= (shown ^ store.overwritten) & store.mask & chosen.mask;
        }
    }
    if (shown != latest) {
        patches_.push_back({chosen.cell->word, latest, shown});
        poke(chosen.cell->word, shown);
        note_reordering(explain(self, missed, origin));
    }
}

Reordering WeakMemory::explain(const Observer& self, const Store& missed, const Origin& origin) const {
    using Type = Reordering::Type;
    Reordering result{Type::device_read, origin, missed.origin, missed.origin, origin};
    if (self.slot == device_slot) {
        return result;
    }
    const Read* overtaking = nullptr;
    for (const Read& earlier : reads_) {
        const Store& store = stores_[earlier.store - 1];
        if (earlier.slot != self.slot || earlier.origin.call.site == 0) {
            continue;
        }
        if (reaches_any(store.released, missed.seen_at)) {
            const Type type = store.slot == device_slot ? Type::loads_of_dma : Type::loads;
            return {type, origin, missed.origin, earlier.origin, origin};
        }
        if (overtaking == nullptr && store.slot == missed.slot && store.time() > missed.time()) {
            overtaking = &earlier;
        }
    }
    const Observer& writer = observers_[missed.slot];
    if (missed.slot == device_slot) {
        return {Type::loads_of_dma, origin, missed.origin, self.last_load, origin};
    }
    if (overtaking != nullptr) {
        return {Type::stores, origin, missed.origin, missed.origin, stores_[overtaking->store - 1].origin};
    }
    if (!reaches_any(fenced_, missed.seen_at) && writer.last_load.step > missed.origin.step) {
        return {Type::store_and_load, origin, missed.origin, missed.origin, writer.last_load};
    }
    if (self.last_store.call.site != 0) {
        return {Type::store_and_load, origin, missed.origin, self.last_store, origin};
    }
    result.type = Type::unordered;
    return result;
}

void WeakMemory::store(const void* address, std::size_t bytes, bool releases, Call call) {
    const bool reordered = is_reordered(call.site);
    if (!heeds(reordered)) {
        return;
    }
    Observer& self = accessor();
    if (!reordered) {
        write_unlogged(self, address, bytes);
        return;
    }
    const Clock released = releases ? release_clock(self) : self.released;
    if (releases) {
        merge(observers_[device_slot].seen, released);
    }
    self.last_store = engine::origin_of(call);
    write(self, address, bytes, released, self.last_store);
}

void WeakMemory::store_at_once(const void* address, std::size_t bytes) {
    write_unlogged(accessor(), address, bytes);
}

void WeakMemory::update(const void* address, std::size_t bytes, bool releases, Call call) {
    store(address, bytes, releases, call);
    for (const Cell* cell : unsettled_) {
        if (Store& fresh = stores_[cell->latest_store - 1]; fresh.previous != 0) {
            merge(fresh.released, stores_[fresh.previous - 1].released);
        } else {
            merge(fresh.released, unhooked_);
        }
    }
}

void WeakMemory::dma_write(const void* address, std::size_t bytes, const Origin& cause) {
    settle();
    make_room();
    Observer& devices = observers_[device_slot];
    Clock released = devices.seen;
    merge(released, unhooked_);
    write(devices, address, bytes, released, cause);
}

void WeakMemory::write(Observer& self, const void* address, std::size_t bytes, const Clock& released,
                       const Origin& origin) {
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    const bool is_known = bytes <= word_bytes && start % word_bytes + bytes <= word_bytes &&
                          find_cell(start)->generation == generation_ && find_cell(start)->latest_store != 0;
    if (bytes > most_logged_bytes || !(is_known || is_surely_mapped(address, bytes))) {
        write_unlogged(self, address, bytes);
        return;
    }
    note_values();
    for (std::uintptr_t word = start / word_bytes * word_bytes; word < start + bytes; word += word_bytes) {
        Cell& cell = cell_at(word);
        if (!patches_.empty() && patches_.back().word == cell.word) {
            restore_values();
        }
        const std::uint64_t old = peek(cell.word);
        Store& fresh = stores_.emplace_back(Store{released,
                                                  {},
                                                  origin,
                                                  old,
                                                  mask_within(word, start, start + bytes),
                                                  old == cell.value ? cell.latest_store : 0,
                                                  self.slot,
                                                  false});
        fresh.seen_at.fill(not_yet);
        fresh.seen_at[self.slot] = now_;
        cell.latest_store = static_cast<std::uint32_t>(stores_.size());
        unsettled_.push_back(&cell);
    }
    Checkers::active().update_exemption();
}

void WeakMemory::write_unlogged(Observer& self, const void* address, std::size_t bytes) {
    note_values();
    visit_cells(address, bytes, [&](Cell& cell, std::uint64_t /*mask*/) {
        restore_values();
        cell.latest_store = 0;
    });
    merge(unhooked_, release_clock(self));
}

}  // namespace verbsim::check
