// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>

#include "core/abi/rdma/verbs.h"
#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/slab.hpp"
#include "core/rdma/device.hpp"
#include "core/rdma/verbs/contract.hpp"

/// What the verbs share: an object's memory, its use count, its restrack entry, and ib_core's warnings.
///
/// A verb that is handed a destroyed object reports the use after free and fails with -EINVAL, without calling the
/// driver.
namespace verbsim::rdma {

/// One for each WARN_ONCE of Linux's, since each fires once by itself.
enum class Once : std::uint8_t {
    destroy_pd,
    destroy_ah,
    destroy_srq,
    destroy_cq,
    destroy_shared_cq,
    disable_cq,
    free_cq,
    free_cq_in_use,
    free_cq_with_entries,
    completion_without_cqe,
    unsolicited_completion,
    pool_context,
    pool_put,
    integrity_mr,
    rdma_contexts_port,
    destroy_qp_with_mrs,
    drain_sq_modify,
    drain_sq_post,
    drain_rq_modify,
    drain_rq_post,
    drain_srq_modify,
};

/// ib_core's statics.
struct VerbsState {
    std::atomic<std::uint32_t> warned = 0;
    std::atomic<unsigned> any_vector = 0;
    std::atomic<unsigned> pool_vector = 0;
    lock_class_key cq_work_key{};
    lock_class_key mr_lock_key{};
};

/// A `warning` with Linux's message, or with ours where Linux has only a condition. `message` may have one "{}",
/// for `value`.
void warn_once(Once which, Call call, const char* message, int value = 0, const char* advice = "");

/// Zeroed memory of the size that the driver declared for `type`, in the caller's name. Null on failure.
void* allocate_object(const char* type, std::size_t declared_bytes, std::size_t least_bytes, gfp_t flags, Call call);

template <class Object>
Object* allocate_object(const char* type, std::size_t declared_bytes, Call call, gfp_t flags = GFP_KERNEL) {
    return static_cast<Object*>(allocate_object(type, declared_bytes, sizeof(Object), flags, call));
}

/// Adds to the use count of `object`, if there is one.
template <class Object>
void add_users(Object* object, int change, Call call) {
    if (object != nullptr) {
        engine::switch_point(engine::Action::write, &object->usecnt, call);
        if (check::use(&object->usecnt, call)) {
            std::atomic_ref(object->usecnt.counter) += change;
        }
    }
}

template <class Object>
bool has_users(Object* object, Call call) {
    engine::switch_point(engine::Action::read, &object->usecnt, call);
    return std::atomic_ref(object->usecnt.counter) != 0;
}

/// Takes the object out of restrack and runs `destroy`. If that gives an error, the object is tracked again.
template <class Destroy>
int destroy_tracked(rdma_restrack_entry& entry, Call call, Destroy destroy) {
    const char* owner = entry.kern_name;
    hide_resource(entry, call);
    const int error = destroy();
    if (error != 0) {
        rdma_restrack_new(&entry, entry.type);
        rdma_restrack_set_name(&entry, owner);
        rdma_restrack_add(&entry);
    }
    return error;
}

// Verbs on behalf of a caller, for the verbs that are made of others.

ib_ah* create_ah(ib_pd* pd, rdma_ah_attr* attr, u32 flags, ib_udata* udata, Call call);
int destroy_ah(ib_ah* ah, u32 flags, Call call);
int modify_qp(ib_qp* qp, ib_qp_attr* attr, int mask, ib_udata* udata, Call call);
int post_send(ib_qp* qp, const ib_send_wr* wr, const ib_send_wr** bad_wr, Call call);
int post_recv(ib_qp* qp, const ib_recv_wr* wr, const ib_recv_wr** bad_wr, Call call);
int process_cq_direct(ib_cq* cq, int budget, Call call);

}  // namespace verbsim::rdma
