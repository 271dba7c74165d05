// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/slab.hpp"
#include "core/kernel/xarray/entries.hpp"

namespace verbsim::kernel {
namespace {

using engine::Action;
using Index = Entries::Index;

/// A change to an IDR, which has no lock of its own. In Linux it is many plain writes to the tree, so two at once
/// corrupt it, while readers under RCU are safe. Here it spans two steps, and the race detector sees a plain write.
class IdrChange {
public:
    IdrChange(idr* ids, Call call) : writers_(ids->writers) {
        if (!check::module_access(&ids->writers, check::Access::write, call)) {
            ++writers_;
            return;
        }
        engine::switch_point(Action::write, &ids->idr_rt, call);
        if (writers_++ != 0) {
            check::report(Kind::data_race,
                          fmt::format("{} calls {}() while another task is changing the same IDR, which corrupts it. "
                                      "An IDR has no lock of its own.",
                                      engine::current().name.data(), call.function),
                          call);
        }
    }
    IdrChange(const IdrChange&) = delete;
    IdrChange& operator=(const IdrChange&) = delete;
    ~IdrChange() { --writers_; }

private:
    std::atomic_ref<unsigned> writers_;
};

/// The ID, or a negative errno.
long claim(idr* ids, void* entry, Index least, Index most, gfp_t gfp, Call call) {
    const IdrChange change(ids, call);
    if (module_call_fails(gfp, call)) {
        return -ENOMEM;
    }
    least = std::max<Index>(least, ids->idr_base);
    const auto needs_node = [&] {
        const Entries entries(&ids->idr_rt, Action::read, call);
        const std::optional<Index> id = entries.first_free(least, most);
        return id && entries.needs_node(*id);
    };
    if ((gfp & __GFP_DIRECT_RECLAIM) != 0 && needs_node()) {
        release(allocate(0, gfp, call), call);
    }
    Entries entries(&ids->idr_rt, Action::write, call);
    const std::optional<Index> id = entries.first_free(least, most);
    if (!id) {
        return -ENOSPC;
    }
    entries.set_id(*id, entry != nullptr ? entry : zero_entry(), IdAllocator::idr);
    return static_cast<long>(*id);
}

Index last_before(int end) {
    return end > 0 ? end - 1 : INT_MAX;
}

}  // namespace

extern "C" {

int idr_alloc(idr* ids, void* entry, int start, int end, gfp_t gfp) {
    const Call call = caller();
    if (start < 0) {
        check::report(Kind::warning, "An IDR has no negative IDs.", call);
        return -EINVAL;
    }
    return static_cast<int>(claim(ids, entry, start, last_before(end), gfp, call));
}

int idr_alloc_u32(idr* ids, void* entry, u32* id, Index most, gfp_t gfp) {
    const long result = claim(ids, entry, *id, most, gfp, caller());
    if (result < 0) {
        return static_cast<int>(result);
    }
    *id = static_cast<u32>(result);
    return 0;
}

int idr_alloc_cyclic(idr* ids, void* entry, int start, int end, gfp_t gfp) {
    const Call call = caller();
    const int resume = std::max(static_cast<int>(ids->idr_next), start);
    long id = claim(ids, entry, resume, last_before(end), gfp, call);
    if (id == -ENOSPC && resume > start) {
        id = claim(ids, entry, start, last_before(end), gfp, call);
    }
    if (id >= 0) {
        ids->idr_next = static_cast<unsigned>(id + 1);
    }
    return static_cast<int>(id);
}

void* idr_find(const idr* ids, Index id) {
    return visible(Entries(&ids->idr_rt, Action::read, caller()).get(id));
}

void* idr_remove(idr* ids, Index id) {
    const Call call = caller();
    const IdrChange change(ids, call);
    return visible(Entries(&ids->idr_rt, Action::write, call).set_id(id, nullptr, IdAllocator::idr));
}

void* idr_replace(idr* ids, void* entry, Index id) {
    Entries entries(&ids->idr_rt, Action::write, caller());
    if (entries.get(id) == nullptr) {
        return ERR_PTR(-ENOENT);
    }
    return visible(entries.set_id(id, entry != nullptr ? entry : zero_entry(), IdAllocator::idr));
}

void idr_destroy(idr* ids) {
    const Call call = caller();
    const IdrChange change(ids, call);
    Entries(&ids->idr_rt, Action::write, call).clear();
}

}  // extern "C"

VERBSIM_EXPORT(idr_alloc);
VERBSIM_EXPORT(idr_alloc_u32);
VERBSIM_EXPORT(idr_alloc_cyclic);
VERBSIM_EXPORT(idr_find);
VERBSIM_EXPORT(idr_remove);
VERBSIM_EXPORT(idr_replace);
VERBSIM_EXPORT(idr_destroy);

}  // namespace verbsim::kernel
