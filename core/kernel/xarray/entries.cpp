// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/xarray/entries.hpp"

#include "core/check/memory.hpp"
#include "core/check/memory/heap.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::kernel {
namespace {

using Index = Entries::Index;
using Table = arena::Map<Index, void*>;
/// The first and last index of each unbroken run of used indices.
using Runs = arena::Map<Index, Index>;

constexpr std::size_t xa_node_bytes = 576;
constexpr std::size_t ida_bitmap_bytes = 128;
/// An IDA keeps this many IDs in its head.
constexpr Index inline_ids = 63;
constexpr char node_family = 'x';

Runs::iterator run_holding(Runs& runs, Index index) {
    auto run = runs.upper_bound(index);
    return run != runs.begin() && (--run)->second >= index ? run : runs.end();
}

void occupy(Runs& runs, Index index) {
    Index last = index;
    if (const auto after = runs.upper_bound(index); after != runs.end() && after->first == index + 1) {
        last = after->second;
        runs.erase(after);
    }
    const auto before = index == 0 ? runs.end() : run_holding(runs, index - 1);
    runs[before != runs.end() ? before->first : index] = last;
}

void vacate(Runs& runs, Index index) {
    const auto run = run_holding(runs, index);
    if (run->second != index) {
        runs.emplace(index + 1, run->second);
    }
    if (run->first == index) {
        runs.erase(run);
    } else {
        run->second = index - 1;
    }
}

/// Such an array holds the zero entry at index 0 for as long as it holds anything else.
bool reserves_zero(const xarray& array) {
    return (array.xa_flags & XA_FLAGS_ZERO_BUSY) != 0;
}

xarray& after_step(const xarray* array, engine::Action action, Call call) {
    engine::switch_point(action, array, call);
    check::use(array, sizeof(*array), action == engine::Action::read ? check::Access::read : check::Access::write,
               call);
    return *const_cast<xarray*>(array);
}

}  // namespace

struct Entries::Contents {
    Table entries;
    Runs runs;
    std::array<Table, XA_MARK_2 + 1> marked;
    void* node = nullptr;
};

Entries::Entries(const xarray* array, engine::Action action, Call call)
    : array_(after_step(array, action, call)), call_(call), guard_(array_.guard) {}

void* Entries::get(Index index) const {
    if (empty()) {
        return nullptr;
    }
    const auto found = contents()->entries.find(index);
    return found != contents()->entries.end() ? found->second : nullptr;
}

void Entries::keep_node(std::size_t bytes) {
    if (contents()->node == nullptr && machine().owner_of(call_.site) == Owner::user) {
        contents()->node = check::allocate_block(bytes, &node_family, call_);
    }
}

void Entries::drop_node() {
    if (void* node = std::exchange(contents()->node, nullptr)) {
        check::free_block(node, call_);
    }
}

void* Entries::set(Index index, void* entry) {
    void* old = store(index, entry);
    if (entry != nullptr && index != 0) {
        keep_node(xa_node_bytes);
    } else if (entry == nullptr && !empty() && contents()->entries.rbegin()->first == 0) {
        drop_node();
    }
    return old;
}

void* Entries::set_id(Index id, void* entry, IdAllocator allocator) {
    void* old = store(id, entry);
    if (entry != nullptr && (allocator == IdAllocator::idr || id >= inline_ids)) {
        keep_node(allocator == IdAllocator::idr ? xa_node_bytes : ida_bitmap_bytes);
    }
    return old;
}

void* Entries::store(Index index, void* entry) {
    void* old = get(index);
    if (entry != nullptr) {
        if (empty()) {
            array_.xa_head = arena::create<Contents>();
            if (reserves_zero(array_) && index != 0) {
                store(0, zero_entry());
            }
        }
        contents()->entries[index] = entry;
        if (old == nullptr) {
            occupy(contents()->runs, index);
        }
    } else if (old != nullptr) {
        contents()->entries.erase(index);
        vacate(contents()->runs, index);
        for (Table& table : contents()->marked) {
            table.erase(index);
        }
        const std::size_t left = contents()->entries.size();
        if (left == 0 || (left == 1 && reserves_zero(array_) && get(0) == zero_entry())) {
            clear();
        }
    }
    return old;
}

void Entries::clear() {
    if (!empty()) {
        drop_node();
        arena::destroy(contents());
        array_.xa_head = nullptr;
    }
}

std::optional<Index> Entries::first_used(Index least, Index most, xa_mark_t mark) const {
    if (empty()) {
        return {};
    }
    const Table& table = mark <= XA_MARK_2 ? contents()->marked[mark] : contents()->entries;
    const auto found = table.lower_bound(least);
    return found != table.end() && found->first <= most ? std::optional(found->first) : std::nullopt;
}

std::optional<Index> Entries::first_free(Index least, Index most) const {
    if (least == 0 && empty() && reserves_zero(array_)) {
        least = 1;
    }
    if (!empty()) {
        if (const auto run = run_holding(contents()->runs, least); run != contents()->runs.end()) {
            return run->second < most ? std::optional(run->second + 1) : std::nullopt;
        }
    }
    return least <= most ? std::optional(least) : std::nullopt;
}

void Entries::set_mark(Index index, xa_mark_t mark, bool marked) {
    if (mark > XA_MARK_2 || get(index) == nullptr) {
        return;
    }
    if (marked) {
        contents()->marked[mark].emplace(index, nullptr);
    } else {
        contents()->marked[mark].erase(index);
    }
}

bool Entries::needs_node(Index index) const {
    constexpr Index slot_mask = 63;
    return index != 0 && !first_used(index & ~slot_mask, index | slot_mask, XA_PRESENT);
}

}  // namespace verbsim::kernel
