// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/reordering.hpp"

#include "core/check/premise.hpp"

namespace verbsim::check {
namespace {

struct ReorderingWords {
    const char* what;
    const char* first;
    const char* second;
    const char* advice;
};

ReorderingWords words_for(Reordering::Type type) {
    using Type = Reordering::Type;
    switch (type) {
        case Type::loads:
            return {"two loads have been reordered", "The first of the two loads",
                    "The second load is done before it, and reads an old value",
                    "Put smp_rmb() between the two loads, or make the first smp_load_acquire()."};
        case Type::loads_of_dma:
            return {"two loads of what a device writes have been reordered", "The first of the two loads",
                    "The second load is done before it, and misses what the device has written",
                    "Put dma_rmb() between the two loads; smp_rmb() orders nothing for a device. If a register says "
                    "that the data is there, read it with readl() and not readl_relaxed()."};
        case Type::stores:
            return {"two stores have been reordered", "The first of the two stores",
                    "The second store becomes visible before it",
                    "Put smp_wmb() between the two stores, or make the second smp_store_release() or "
                    "rcu_assign_pointer(). The reader needs smp_rmb(), smp_load_acquire() or rcu_dereference()."};
        case Type::store_and_load:
            return {"a store and a later load have been reordered", "The store",
                    "The load is done before that store is visible",
                    "Put smp_mb() between the store and the load. The other task needs one between its own."};
        case Type::device_read:
            return {"a device has read memory before a store had reached it", "The store that the device misses",
                    "The device was set going",
                    "Ring the doorbell with writel(), or put wmb() before writel_relaxed(). Before a store that hands "
                    "a descriptor over, put dma_wmb(); smp_wmb() orders nothing for a device."};
        default:
            return {"a store has become visible late", "The store", "A load in another task still reads the old value",
                    "Nothing orders the load after the store. Pair smp_store_release() with smp_load_acquire() all "
                    "the way from one to the other, or use smp_mb()."};
    }
}

}  // namespace

void note_reordering(const Reordering& reordering) {
    const auto& [type, load, missed_store, first, second] = reordering;
    const ReorderingWords words = words_for(type);
    Premise premise{words.what, words.advice, {{words.first, first}, {words.second, second}}};
    if (second.call.site != load.call.site) {
        premise.evidence.push_back({"So this load reads an old value", load});
    } else if (first.call.site != missed_store.call.site && type != Reordering::Type::loads_of_dma) {
        premise.evidence.push_back({"The store that it misses", missed_store});
    }
    note_premise(std::move(premise));
}

}  // namespace verbsim::check
