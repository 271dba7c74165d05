// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <climits>

#include "core/abi/slab.h"
#include "core/base/export.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/lock_guards.hpp"
#include "core/kernel/preempt.hpp"
#include "core/kernel/slab.hpp"
#include "core/kernel/xarray/entries.hpp"

namespace verbsim::kernel {
namespace {

using engine::Action;
using Index = Entries::Index;

bool tracks_free(const xarray* array) {
    return (array->xa_flags & XA_FLAGS_TRACK_FREE) != 0;
}

void* error_entry(long error) {
    return ERR_PTR(error * 4 + 2);
}

bool storable(const void* entry, Call call) {
    const auto bits = reinterpret_cast<std::uintptr_t>(entry);
    const bool internal = (bits & 3U) == 2 && bits < VERBSIM_XA_ZERO;
    if (internal) {
        check::report(Kind::warning, "An xarray cannot hold this value: it looks like an internal entry.", call);
    }
    return !internal;
}

void expect_locked(const xarray* array, Call call) {
    if (!check::holds(array->xa_lock.dep_map)) {
        check::suspicious_rcu("This changes an xarray without holding its xa_lock.", call);
    }
}

/// What `might_alloc` checks.
void touch_allocator(gfp_t gfp, Call call) {
    if ((gfp & __GFP_DIRECT_RECLAIM) != 0) {
        release(allocate(0, gfp, call), call);
    }
}

/// Linux first tries for a node without sleeping. When that fails, which is the search's choice here, it drops the
/// lock to allocate. `target(entries)` gives the index to be filled, if there is one.
template <class Target>
void prepare_node(xarray* array, gfp_t gfp, Call call, Target target) {
    expect_locked(array, call);
    if ((gfp & __GFP_DIRECT_RECLAIM) == 0 || !check::holds(array->xa_lock.dep_map)) {
        return;
    }
    {
        const Entries entries(array, Action::read, call);
        const std::optional<Index> index = target(entries);
        if (!index || !entries.needs_node(*index)) {
            return;
        }
    }
    if (engine::get().choose(2) == 0) {
        return;
    }
    const Mask mask = (array->xa_flags & XA_FLAGS_LOCK_IRQ) != 0  ? Mask::interrupts
                      : (array->xa_flags & XA_FLAGS_LOCK_BH) != 0 ? Mask::bottom_halves
                                                                  : Mask::none;
    // The flags may name a stronger lock type than this caller used; only what it masked can be unmasked.
    const engine::Task& task = engine::current();
    const bool masked = mask == Mask::interrupts ? task.irqs_off : task.bh_depth != 0;
    unlock_spinning(&array->xa_lock, check::Mode::exclusive, masked ? mask : Mask::none, irqs_enabled_flag, call);
    touch_allocator(gfp, call);
    lock_spinning(&array->xa_lock, {}, masked ? mask : Mask::none, call);
}

void prepare_node_at(xarray* array, Index index, const void* entry, gfp_t gfp, Call call) {
    prepare_node(array, entry != nullptr ? gfp : 0, call, [&](const Entries& /*entries*/) { return index; });
}

/// Under `--faults`. Linux allocates only for an index that no node covers yet.
bool lacks_memory_at(xarray* array, Index index, const void* entry, gfp_t gfp, Call call) {
    return faults::plan != nullptr && entry != nullptr && Entries(array, Action::read, call).needs_node(index) &&
           module_call_fails(gfp, call);
}

void* store(xarray* array, Index index, void* entry, gfp_t gfp, Call call) {
    if (!storable(entry, call)) {
        return error_entry(-EINVAL);
    }
    if (entry == nullptr && tracks_free(array)) {
        entry = zero_entry();
    }
    if (lacks_memory_at(array, index, entry, gfp, call)) {
        return error_entry(-ENOMEM);
    }
    prepare_node_at(array, index, entry, gfp, call);
    return visible(Entries(array, Action::write, call).set(index, entry));
}

void* erase(xarray* array, Index index, Call call) {
    expect_locked(array, call);
    return visible(Entries(array, Action::write, call).set(index, nullptr));
}

void* exchange(xarray* array, Index index, const void* expected, void* entry, gfp_t gfp, Call call) {
    if (!storable(entry, call)) {
        return error_entry(-EINVAL);
    }
    if (lacks_memory_at(array, index, expected == nullptr ? entry : nullptr, gfp, call)) {
        return error_entry(-ENOMEM);
    }
    prepare_node_at(array, index, expected == nullptr ? entry : nullptr, gfp, call);
    Entries entries(array, Action::write, call);
    void* found = entries.get(index);
    if (found == expected) {
        entries.set(index, entry);
    }
    return found;
}

int insert(xarray* array, Index index, void* entry, gfp_t gfp, Call call) {
    const void* found = exchange(array, index, nullptr, entry != nullptr ? entry : zero_entry(), gfp, call);
    for (const int error : {-EINVAL, -ENOMEM}) {
        if (found == error_entry(error)) {
            return error;
        }
    }
    return found == nullptr ? 0 : -EBUSY;
}

int claim(xarray* array, u32* id, void* entry, xa_limit limit, gfp_t gfp, Call call) {
    if (!storable(entry, call)) {
        return -EINVAL;
    }
    if (!tracks_free(array)) {
        check::report(Kind::warning, "This allocates an ID in an xarray that lacks XA_FLAGS_ALLOC.", call);
        return -EINVAL;
    }
    if (module_call_fails(gfp, call)) {
        return -ENOMEM;
    }
    const auto lowest = [&](const Entries& entries) { return entries.first_free(limit.min, limit.max); };
    prepare_node(array, gfp, call, lowest);
    Entries entries(array, Action::write, call);
    const std::optional<Index> index = lowest(entries);
    if (!index) {
        return -EBUSY;
    }
    *id = static_cast<u32>(*index);
    entries.set(*index, entry != nullptr ? entry : zero_entry());
    return 0;
}

int claim_cyclic(xarray* array, u32* id, void* entry, xa_limit limit, u32* next, gfp_t gfp, Call call) {
    const u32 start = std::max(limit.min, *next);
    int result = claim(array, id, entry, {limit.max, start}, gfp, call);
    bool wrapped = result == 0 && (array->xa_flags & XA_FLAGS_ALLOC_WRAPPED) != 0;
    if (result < 0 && result != -ENOMEM && start > limit.min) {
        result = claim(array, id, entry, limit, gfp, call);
        wrapped = true;
    }
    if (result < 0) {
        return result;
    }
    *next = *id + 1;
    const Guard guard(array->guard);
    array->xa_flags = (array->xa_flags & ~gfp_t{XA_FLAGS_ALLOC_WRAPPED}) | (*next == 0 ? XA_FLAGS_ALLOC_WRAPPED : 0);
    return wrapped ? 1 : 0;
}

void mark(xarray* array, Index index, xa_mark_t which, bool marked, Call call) {
    expect_locked(array, call);
    Entries(array, Action::write, call).set_mark(index, which, marked);
}

void* find(xarray* array, Index least, Index* index, Index most, xa_mark_t filter, Call call) {
    const Entries entries(array, Action::read, call);
    while (const std::optional<Index> found = entries.first_used(least, most, filter)) {
        if (void* entry = visible(entries.get(*found))) {
            *index = *found;
            return entry;
        }
        if (*found == most) {
            break;
        }
        least = *found + 1;
    }
    return nullptr;
}

void expect_protected(const xarray* array, Call call) {
    if (!engine::current().atomic() && !check::holds(array->xa_lock.dep_map)) {
        check::suspicious_rcu("This walks an xarray with neither rcu_read_lock() nor its xa_lock.", call);
    }
}

}  // namespace

extern "C" {

void* xa_load(xarray* array, Index index) {
    return visible(Entries(array, Action::read, caller()).get(index));
}

void* xa_find(xarray* array, Index* index, Index most, xa_mark_t filter) {
    return find(array, *index, index, most, filter, caller());
}

void* xa_find_after(xarray* array, Index* index, Index most, xa_mark_t filter) {
    return *index != ULONG_MAX ? find(array, *index + 1, index, most, filter, caller()) : nullptr;
}

bool xa_empty(const xarray* array) {
    return Entries(array, Action::read, caller()).empty();
}

bool xa_marked(const xarray* array, xa_mark_t which) {
    return Entries(array, Action::read, caller()).first_used(0, ULONG_MAX, which).has_value();
}

bool xa_get_mark(xarray* array, Index index, xa_mark_t which) {
    return Entries(array, Action::read, caller()).first_used(index, index, which).has_value();
}

void* xa_store(xarray* array, Index index, void* entry, gfp_t gfp) {
    const Call call = caller();
    const CallerGuard locked(array->xa_lock, call);
    return store(array, index, entry, gfp, call);
}

void* xa_erase(xarray* array, Index index) {
    const Call call = caller();
    const CallerGuard locked(array->xa_lock, call);
    return erase(array, index, call);
}

void* xa_cmpxchg(xarray* array, Index index, void* old, void* entry, gfp_t gfp) {
    const Call call = caller();
    touch_allocator(gfp, call);
    const CallerGuard locked(array->xa_lock, call);
    return visible(exchange(array, index, old, entry, gfp, call));
}

int xa_insert(xarray* array, Index index, void* entry, gfp_t gfp) {
    const Call call = caller();
    touch_allocator(gfp, call);
    const CallerGuard locked(array->xa_lock, call);
    return insert(array, index, entry, gfp, call);
}

int xa_alloc(xarray* array, u32* id, void* entry, xa_limit limit, gfp_t gfp) {
    const Call call = caller();
    touch_allocator(gfp, call);
    const CallerGuard locked(array->xa_lock, call);
    return claim(array, id, entry, limit, gfp, call);
}

int xa_alloc_cyclic(xarray* array, u32* id, void* entry, xa_limit limit, u32* next, gfp_t gfp) {
    const Call call = caller();
    touch_allocator(gfp, call);
    const CallerGuard locked(array->xa_lock, call);
    return claim_cyclic(array, id, entry, limit, next, gfp, call);
}

void xa_set_mark(xarray* array, Index index, xa_mark_t which) {
    const Call call = caller();
    const CallerGuard locked(array->xa_lock, call);
    mark(array, index, which, true, call);
}

void xa_clear_mark(xarray* array, Index index, xa_mark_t which) {
    const Call call = caller();
    const CallerGuard locked(array->xa_lock, call);
    mark(array, index, which, false, call);
}

void xa_destroy(xarray* array) {
    const Call call = caller();
    const CallerGuard locked(array->xa_lock, call, Mask::interrupts);
    Entries(array, Action::write, call).clear();
}

void* __xa_store(xarray* array, Index index, void* entry, gfp_t gfp) {
    return store(array, index, entry, gfp, caller());
}

void* __xa_erase(xarray* array, Index index) {
    return erase(array, index, caller());
}

void* __xa_cmpxchg(xarray* array, Index index, void* old, void* entry, gfp_t gfp) {
    return visible(exchange(array, index, old, entry, gfp, caller()));
}

int __xa_insert(xarray* array, Index index, void* entry, gfp_t gfp) {
    return insert(array, index, entry, gfp, caller());
}

int __xa_alloc(xarray* array, u32* id, void* entry, xa_limit limit, gfp_t gfp) {
    return claim(array, id, entry, limit, gfp, caller());
}

int __xa_alloc_cyclic(xarray* array, u32* id, void* entry, xa_limit limit, u32* next, gfp_t gfp) {
    return claim_cyclic(array, id, entry, limit, next, gfp, caller());
}

void __xa_set_mark(xarray* array, Index index, xa_mark_t which) {
    mark(array, index, which, true, caller());
}

void __xa_clear_mark(xarray* array, Index index, xa_mark_t which) {
    mark(array, index, which, false, caller());
}

void* xas_load(xa_state* cursor) {
    const Call call = caller();
    expect_protected(cursor->xa, call);
    cursor->visited = true;
    return cursor->error == 0 ? Entries(cursor->xa, Action::read, call).get(cursor->xa_index) : nullptr;
}

void* xas_store(xa_state* cursor, void* entry) {
    const Call call = caller();
    expect_locked(cursor->xa, call);
    cursor->visited = true;
    return cursor->error == 0 ? Entries(cursor->xa, Action::write, call).set(cursor->xa_index, entry) : nullptr;
}

void* xas_find_marked(xa_state* cursor, Index most, xa_mark_t which) {
    const Call call = caller();
    expect_protected(cursor->xa, call);
    if (cursor->error != 0 || (cursor->visited && cursor->xa_index >= most)) {
        return nullptr;
    }
    const Index least = cursor->xa_index + (cursor->visited ? 1 : 0);
    const Entries entries(cursor->xa, Action::read, call);
    // In an allocating array, the first mark means "free".
    const bool wants_free = which == XA_MARK_0 && tracks_free(cursor->xa);
    const auto found = wants_free ? entries.first_free(least, most) : entries.first_used(least, most, which);
    cursor->visited = true;
    cursor->xa_index = found.value_or(std::max(most, cursor->xa_index));
    return found ? entries.get(*found) : nullptr;
}

int ida_alloc_range(ida* ids, unsigned least, unsigned most, gfp_t gfp) {
    const Call call = caller();
    if (least > INT_MAX) {
        return -ENOSPC;
    }
    if (module_call_fails(gfp, call)) {
        return -ENOMEM;
    }
    // Linux keeps the lowest IDs in the array's head. Beyond them it allocates a bitmap now and then, and may sleep
    // for that with the lock dropped.
    const auto needs_bitmap = [&] {
        const Entries entries(&ids->xa, Action::read, call);
        const std::optional<Index> id = entries.first_free(least, most);
        return id && entries.needs_node(*id) && *id >= CHAR_BIT * sizeof(long);
    };
    if ((gfp & __GFP_DIRECT_RECLAIM) != 0 && needs_bitmap() && engine::get().choose(2) != 0) {
        touch_allocator(gfp, call);
    }
    const CallerGuard locked(ids->xa.xa_lock, call, Mask::interrupts);
    Entries entries(&ids->xa, Action::write, call);
    const std::optional<Index> id = entries.first_free(least, std::min<unsigned>(most, INT_MAX));
    if (!id) {
        return -ENOSPC;
    }
    entries.set_id(*id, zero_entry(), IdAllocator::ida);
    return static_cast<int>(*id);
}

void ida_free(ida* ids, unsigned id) {
    const Call call = caller();
    if (id > INT_MAX) {
        return;
    }
    const CallerGuard locked(ids->xa.xa_lock, call, Mask::interrupts);
    if (Entries(&ids->xa, Action::write, call).set_id(id, nullptr, IdAllocator::ida) == nullptr) {
        check::report(Kind::warning, "This frees ID " + std::to_string(id) + ", which is not allocated.", call);
    }
}

}  // extern "C"

VERBSIM_EXPORT(xa_load);
VERBSIM_EXPORT(xa_find);
VERBSIM_EXPORT(xa_find_after);
VERBSIM_EXPORT(xa_empty);
VERBSIM_EXPORT(xa_marked);
VERBSIM_EXPORT(xa_get_mark);
VERBSIM_EXPORT(xa_store);
VERBSIM_EXPORT(xa_erase);
VERBSIM_EXPORT(xa_cmpxchg);
VERBSIM_EXPORT(xa_insert);
VERBSIM_EXPORT(xa_alloc);
VERBSIM_EXPORT(xa_alloc_cyclic);
VERBSIM_EXPORT(xa_set_mark);
VERBSIM_EXPORT(xa_clear_mark);
VERBSIM_EXPORT(xa_destroy);
VERBSIM_EXPORT(__xa_store);
VERBSIM_EXPORT(__xa_erase);
VERBSIM_EXPORT(__xa_cmpxchg);
VERBSIM_EXPORT(__xa_insert);
VERBSIM_EXPORT(__xa_alloc);
VERBSIM_EXPORT(__xa_alloc_cyclic);
VERBSIM_EXPORT(__xa_set_mark);
VERBSIM_EXPORT(__xa_clear_mark);
VERBSIM_EXPORT(xas_load);
VERBSIM_EXPORT(xas_store);
VERBSIM_EXPORT(xas_find_marked);
VERBSIM_EXPORT(ida_alloc_range);
VERBSIM_EXPORT(ida_free);

}  // namespace verbsim::kernel
