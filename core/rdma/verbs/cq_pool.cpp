// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// CQs that consumers share. A device's pool grows by one CQ for each completion vector, and never shrinks.
#include <fmt/core.h>

#include <algorithm>

#include "core/check/report.hpp"
#include "core/rdma/verbs/objects.hpp"

namespace verbsim::rdma {
namespace {

constexpr unsigned least_shared_entries = 4096;

ib_cq* cq_of(list_head* entry) {
    return reinterpret_cast<ib_cq*>(reinterpret_cast<char*>(entry) - offsetof(ib_cq, pool_entry));
}

void push_front(list_head& list, list_head& entry) {
    entry = {list.next, &list};
    list.next->prev = &entry;
    list.next = &entry;
}

ib_cq* pop_front(list_head& list) {
    list_head* entry = list.next;
    if (entry == &list) {
        return nullptr;
    }
    list.next = entry->next;
    list.next->prev = &list;
    return cq_of(entry);
}

void free_all(list_head& list, Call call) {
    while (ib_cq* cq = pop_front(list)) {
        if (cq->cqe_used != 0) {
            check::report(
                Kind::warning,
                fmt::format(
                    "WARN_ON fired: {} goes away while {} entries from ib_cq_pool_get() have not been given back.",
                    cq->device->name, cq->cqe_used),
                call);
        }
        cq->shared = 0;
        ib_free_cq(cq);
    }
}

unsigned vector_count(const ib_device* device) {
    return static_cast<unsigned>(std::min(device->num_comp_vectors, machine().cpu_count));
}

int grow(ib_device* device, unsigned entries, ib_poll_context context, Call call) {
    entries = std::min(std::max(entries, least_shared_entries), static_cast<unsigned>(device->attrs.max_cqe));
    list_head fresh{&fresh, &fresh};
    for (unsigned vector = 0; vector < vector_count(device); ++vector) {
        ib_cq* cq =
            ib_alloc_cq(device, nullptr, static_cast<int>(entries), static_cast<int>(vector), context, "ib_core");
        if (IS_ERR(cq)) {
            free_all(fresh, call);
            return PTR_ERR(cq);
        }
        cq->shared = 1;
        push_front(fresh, cq->pool_entry);
    }
    spin_lock_irq(&device->cq_pools_lock);
    while (ib_cq* cq = pop_front(fresh)) {
        push_front(device->cq_pools[context], cq->pool_entry);
    }
    spin_unlock_irq(&device->cq_pools_lock);
    return 0;
}

ib_cq* take(ib_device* device, unsigned entries, unsigned vector, ib_poll_context context) {
    ib_cq* taken = nullptr;
    spin_lock_irq(&device->cq_pools_lock);
    const list_head& pool = device->cq_pools[context];
    for (list_head* entry = pool.next; entry != &pool && taken == nullptr; entry = entry->next) {
        ib_cq* cq = cq_of(entry);
        if (cq->comp_vector == vector && cq->cqe_used + entries <= static_cast<unsigned>(cq->cqe)) {
            cq->cqe_used += entries;
            taken = cq;
        }
    }
    spin_unlock_irq(&device->cq_pools_lock);
    return taken;
}

}  // namespace

extern "C" {

ib_cq* ib_cq_pool_get(ib_device* device, unsigned nr_cqe, int comp_vector_hint, ib_poll_context poll_ctx) {
    const Call call = caller();
    if (poll_ctx > IB_POLL_LAST_POOL_TYPE) {
        warn_once(Once::pool_context, call, "there is no pool of IB_POLL_DIRECT CQs.");
        return ERR_PTR<ib_cq>(-EINVAL);
    }
    const unsigned wanted =
        comp_vector_hint >= 0 ? static_cast<unsigned>(comp_vector_hint) : ++arena::part<VerbsState>().pool_vector;
    const unsigned vector = wanted % vector_count(device);
    for (;;) {
        if (ib_cq* cq = take(device, nr_cqe, vector, poll_ctx)) {
            return cq;
        }
        if (const int error = grow(device, nr_cqe, poll_ctx, call)) {
            return ERR_PTR<ib_cq>(error);
        }
    }
}

void ib_cq_pool_put(ib_cq* cq, unsigned nr_cqe) {
    const Call call = caller();
    if (!check::use(cq, call)) {
        return;
    }
    spin_lock_irq(&cq->device->cq_pools_lock);
    if (nr_cqe <= cq->cqe_used) {
        cq->cqe_used -= nr_cqe;
    } else {
        warn_once(Once::pool_put, call, "more entries are given back than the {} that are taken.",
                  static_cast<int>(cq->cqe_used));
    }
    spin_unlock_irq(&cq->device->cq_pools_lock);
}

void ib_cq_pool_cleanup(ib_device* device) {
    const Call call = caller();
    for (list_head& pool : device->cq_pools) {
        free_all(pool, call);
    }
}

}  // extern "C"

VERBSIM_EXPORT(ib_cq_pool_get);
VERBSIM_EXPORT(ib_cq_pool_put);

}  // namespace verbsim::rdma
