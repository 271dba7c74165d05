// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Completion queues: those that the consumer polls, and those that the core polls for it.
#include <algorithm>

#include "core/base/call_as.hpp"
#include "core/kernel/reasons.hpp"
#include "core/rdma/device.hpp"
#include "core/rdma/verbs/objects.hpp"
#include "core/rdma/verbs/user.hpp"

namespace verbsim::rdma {
namespace {

constexpr int batch_entries = 16;
constexpr int direct_batch_entries = 8;
constexpr int softirq_budget = 256;
constexpr int workqueue_budget = 65536;
constexpr int no_budget = -1;
constexpr const char* still_used_advice = "A QP or an SRQ still uses the CQ. Destroy it first.";

int poll_cq(ib_cq* cq, int entries, ib_wc* completions, Call call) {
    return check::use(cq, call) ? call_op(atomic_op, "poll_cq", cq->device->ops.poll_cq, call, cq, entries, completions)
                                : -EINVAL;
}

int req_notify_cq(ib_cq* cq, int flags, Call call) {
    return check::use(cq, call) ? call_op(atomic_op, "req_notify_cq", cq->device->ops.req_notify_cq, call, cq,
                                          static_cast<ib_cq_notify_flags>(flags))
                                : -EINVAL;
}

/// Arms the CQ, and says whether completions arrived before it was armed.
bool rearm(ib_cq* cq, Call call) {
    return req_notify_cq(cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS, call) > 0;
}

void deliver(ib_cq* cq, ib_wc& completion, Call call) {
    if (completion.wr_cqe == nullptr) {
        if (completion.status == IB_WC_SUCCESS) {
            warn_once(Once::completion_without_cqe, call,
                      "a request completed on a CQ from ib_alloc_cq() with no wr_cqe.");
        }
    } else if (check::use(completion.wr_cqe, sizeof(ib_cqe), check::Access::read, call)) {
        completion.wr_cqe->done(cq, &completion);
    }
}

int process_cq(ib_cq* cq, int budget, std::span<ib_wc> batch, Call call) {
    const int room = static_cast<int>(batch.size());
    int done = 0;
    int polled = 0;
    do {
        polled = std::max(poll_cq(cq, budget < 0 ? room : std::min(room, budget - done), batch.data(), call), 0);
        for (int index = 0; index < std::min(polled, room); ++index) {
            deliver(cq, batch[static_cast<std::size_t>(index)], call);
        }
        done += polled;
    } while (polled == room && (budget == no_budget || done < budget));
    return done;
}

ib_cq* cq_around(void* poller) {
    return reinterpret_cast<ib_cq*>(static_cast<char*>(poller) - offsetof(ib_cq, work));
}

[[gnu::noinline]] int ib_poll_handler(irq_poll* poller, int budget) {
    const Call call = caller();
    ib_cq* cq = cq_around(poller);
    const int done = process_cq(cq, budget, {cq->wc, batch_entries}, call);
    if (done < budget) {
        irq_poll_complete(poller);
        if (rearm(cq, call)) {
            irq_poll_sched(poller);
        }
    }
    return done;
}

[[gnu::noinline]] void ib_cq_poll_work(work_struct* work) {
    const Call call = caller();
    ib_cq* cq = cq_around(work);
    if (process_cq(cq, workqueue_budget, {cq->wc, batch_entries}, call) >= workqueue_budget || rearm(cq, call)) {
        queue_work(cq->comp_wq, work);
    }
}

void ib_cq_completion_direct(ib_cq* /*cq*/, void* /*context*/) {
    warn_once(Once::unsolicited_completion, caller(), "got unsolicited completion for CQ", 0,
              "An IB_POLL_DIRECT CQ must never be armed, and a driver may notify only a CQ that is.");
}

void ib_cq_completion_softirq(ib_cq* cq, void* /*context*/) {
    irq_poll_sched(&cq->iop);
}

void ib_cq_completion_workqueue(ib_cq* cq, void* /*context*/) {
    queue_work(cq->comp_wq, &cq->work);
}

/// False for a context that does not exist.
bool start_polling(ib_cq* cq, Call call) {
    switch (cq->poll_ctx) {
        case IB_POLL_DIRECT:
            set_cq_handlers(*cq, ib_cq_completion_direct, nullptr);
            return true;
        case IB_POLL_SOFTIRQ:
            set_cq_handlers(*cq, ib_cq_completion_softirq, nullptr);
            irq_poll_init(&cq->iop, softirq_budget, ib_poll_handler);
            break;
        case IB_POLL_WORKQUEUE:
        case IB_POLL_UNBOUND_WORKQUEUE:
            set_cq_handlers(*cq, ib_cq_completion_workqueue, nullptr);
            __init_work_key(&cq->work, ib_cq_poll_work, "(work_completion)(&cq->work)",
                            &arena::part<VerbsState>().cq_work_key);
            cq->comp_wq = completion_queue(cq->poll_ctx == IB_POLL_UNBOUND_WORKQUEUE);
            break;
        default:
            return false;
    }
    req_notify_cq(cq, IB_CQ_NEXT_COMP, call);
    return true;
}

ib_cq* new_cq(ib_device* device, void* context, const char* module_name, Call call) {
    if (!check::use(device, call)) {
        return ERR_PTR<ib_cq>(-EINVAL);
    }
    auto* cq = allocate_object<ib_cq>("ib_cq", device->ops.size_ib_cq, call);
    if (cq == nullptr) {
        return ERR_PTR<ib_cq>(-ENOMEM);
    }
    cq->device = device;
    cq->cq_context = context;
    rdma_restrack_new(&cq->res, RDMA_RESTRACK_CQ);
    rdma_restrack_set_name(&cq->res, module_name);
    return cq;
}

void free_memory(ib_cq* cq, Call call) {
    kernel::release(cq->wc, call);
    kernel::release(cq, call);
}

void free_destroyed(ib_cq* cq, bool in_two_steps, Call call) {
    const ib_device_ops& ops = cq->device->ops;
    expect_handler_ended(*cq, in_two_steps ? "post_destroy_cq" : "destroy_cq",
                         in_two_steps ? kernel::call_into(call.function, ops.post_destroy_cq)
                                      : kernel::call_into(call.function, ops.destroy_cq));
    free_memory(cq, call);
}

/// Ends the creation of a CQ, one way or the other.
ib_cq* publish(ib_cq* cq, int error, Call call) {
    if (error == 0) {
        rdma_restrack_add(&cq->res);
        return cq;
    }
    rdma_restrack_put(&cq->res);
    free_memory(cq, call);
    return ERR_PTR<ib_cq>(error);
}

ib_cq* alloc_cq(ib_device* device, void* context, int entries, int vector, ib_poll_context poll_context,
                const char* module_name, Call call) {
    ib_cq* cq = new_cq(device, context, module_name, call);
    if (IS_ERR(cq)) {
        return cq;
    }
    const ib_cq_init_attr attr{.cqe = static_cast<unsigned>(entries), .comp_vector = static_cast<u32>(vector)};
    cq->poll_ctx = poll_context;
    cq->comp_vector = attr.comp_vector;
    cq->wc = static_cast<ib_wc*>(kmalloc(batch_entries * sizeof(ib_wc), GFP_KERNEL));
    int error = cq->wc != nullptr ? call_op(sleeping_op, "create_cq", device->ops.create_cq, call, cq, &attr, nullptr)
                                  : -ENOMEM;
    if (error == 0 && !start_polling(cq, call)) {
        call_op(sleeping_op, "destroy_cq", device->ops.destroy_cq, call, cq, nullptr);
        error = -EINVAL;
    }
    return publish(cq, error, call);
}

int destroy_cq(ib_cq* cq, ib_udata* udata, Call call) {
    if (!check::use(cq, call)) {
        return 0;
    }
    if (cq->shared != 0) {
        warn_once(Once::destroy_shared_cq, call, "the CQ belongs to the device's pool.", 0,
                  "Give it back with ib_cq_pool_put().");
        return -EOPNOTSUPP;
    }
    if (has_users(cq, call)) {
        return kernel::refuse(-EBUSY, "a QP still uses it");
    }
    const int error = destroy_tracked(
        cq->res, call, [&] { return call_op(sleeping_op, "destroy_cq", cq->device->ops.destroy_cq, call, cq, udata); });
    if (error == 0) {
        free_destroyed(cq, false, call);
    }
    return error;
}

}  // namespace

ib_cq* create_user_cq(ib_ucq_object* uobject, const UserCqHandlers& handlers, const ib_cq_init_attr& attr,
                      uverbs_attr_bundle& bundle, Call call) {
    ib_device* device = bundle.context->device;
    ib_cq* cq = new_cq(device, handlers.context, nullptr, call);
    if (IS_ERR(cq)) {
        return cq;
    }
    cq->uobject = uobject;
    set_cq_handlers(*cq, handlers.completion, handlers.event);
    return publish(cq, call_op(sleeping_op, "create_cq", device->ops.create_cq, call, cq, &attr, &bundle), call);
}

int process_cq_direct(ib_cq* cq, int budget, Call call) {
    std::array<ib_wc, direct_batch_entries> batch{};
    return process_cq(cq, budget, batch, call);
}

extern "C" {

ib_cq* ib_create_cq(ib_device* device, ib_comp_handler comp_handler, void (*event_handler)(ib_event*, void*),
                    void* cq_context, const ib_cq_init_attr* attr, const char* module_name) {
    const Call call = caller();
    ib_cq* cq = new_cq(device, cq_context, module_name, call);
    if (IS_ERR(cq)) {
        return cq;
    }
    set_cq_handlers(*cq, comp_handler, event_handler);
    return publish(cq, call_op(sleeping_op, "create_cq", device->ops.create_cq, call, cq, attr, nullptr), call);
}

int ib_destroy_cq_user(ib_cq* cq, ib_udata* udata) {
    return destroy_cq(cq, udata, caller());
}

void ib_destroy_cq(ib_cq* cq) {
    const Call call = caller();
    if (const int error = call_as(call, ib_destroy_cq_user, cq, nullptr)) {
        warn_once(Once::destroy_cq, call, "Destroy of kernel CQ shouldn't fail", 0,
                  error == -EBUSY ? still_used_advice : "");
    }
}

int ib_resize_cq(ib_cq* cq, int cqe) {
    const Call call = caller();
    if (!check::use(cq, call)) {
        return -EINVAL;
    }
    auto* const op = cq->device->ops.resize_cq;
    return cq->shared == 0 && op != nullptr ? call_op(sleeping_op, "resize_cq", op, call, cq, cqe, nullptr)
                                            : -EOPNOTSUPP;
}

int rdma_set_cq_moderation(ib_cq* cq, u16 count, u16 period) {
    const Call call = caller();
    if (!check::use(cq, call)) {
        return -EINVAL;
    }
    auto* const op = cq->device->ops.modify_cq;
    return cq->shared == 0 && op != nullptr ? call_op(sleeping_op, "modify_cq", op, call, cq, count, period)
                                            : -EOPNOTSUPP;
}

int ib_poll_cq(ib_cq* cq, int num_entries, ib_wc* wc) {
    return call_data_path<poll_cq, &ib_device_ops::poll_cq>(caller(), cq, num_entries, wc);
}

int ib_req_notify_cq(ib_cq* cq, int flags) {
    return req_notify_cq(cq, flags, caller());
}

ib_cq* ib_alloc_cq(ib_device* device, void* cq_context, int nr_cqe, int comp_vector, ib_poll_context poll_ctx,
                   const char* module_name) {
    return alloc_cq(device, cq_context, nr_cqe, comp_vector, poll_ctx, module_name, caller());
}

ib_cq* ib_alloc_cq_any(ib_device* device, void* cq_context, int nr_cqe, ib_poll_context poll_ctx,
                       const char* module_name) {
    const auto vectors = static_cast<unsigned>(std::clamp(device->num_comp_vectors, 1, machine().cpu_count));
    const unsigned vector = vectors > 1 ? ++arena::part<VerbsState>().any_vector % vectors : 0;
    return call_as(caller(), ib_alloc_cq, device, cq_context, nr_cqe, static_cast<int>(vector), poll_ctx, module_name);
}

void ib_free_cq(ib_cq* cq) {
    const Call call = caller();
    if (!check::use(cq, call)) {
        return;
    }
    if (has_users(cq, call)) {
        warn_once(Once::free_cq_in_use, call, "the CQ's use count is not zero, so it is not freed.", 0,
                  still_used_advice);
        return;
    }
    if (cq->cqe_used != 0) {
        warn_once(Once::free_cq_with_entries, call,
                  "{} entries of the CQ are still taken from the pool, so it is not freed.",
                  static_cast<int>(cq->cqe_used));
        return;
    }
    rdma_restrack_del(&cq->res);
    const ib_device_ops& ops = cq->device->ops;
    int error =
        ops.pre_destroy_cq != nullptr ? call_op(sleeping_op, "pre_destroy_cq", ops.pre_destroy_cq, call, cq) : 0;
    if (error != 0) {
        warn_once(Once::disable_cq, call, "Disable of kernel CQ shouldn't fail");
    }
    if (cq->poll_ctx == IB_POLL_SOFTIRQ) {
        irq_poll_disable(&cq->iop);
    } else if (cq->poll_ctx != IB_POLL_DIRECT && ops.pre_destroy_cq != nullptr) {
        cancel_work_sync(&cq->work);
    } else if (cq->poll_ctx != IB_POLL_DIRECT) {
        // Linux only cancels it, and loses a race with a late interrupt that neither consumer nor driver can avoid.
        disable_work_sync(&cq->work);
    }
    if (ops.post_destroy_cq != nullptr) {
        call_op(sleeping_op, "post_destroy_cq", ops.post_destroy_cq, call, cq);
    } else {
        error = call_op(sleeping_op, "destroy_cq", ops.destroy_cq, call, cq, nullptr);
    }
    if (error != 0) {
        warn_once(Once::free_cq, call, "Destroy of kernel CQ shouldn't fail");
    }
    free_destroyed(cq, ops.post_destroy_cq != nullptr, call);
}

int ib_process_cq_direct(ib_cq* cq, int budget) {
    return process_cq_direct(cq, budget, caller());
}

}  // extern "C"

VERBSIM_EXPORT(ib_create_cq);
VERBSIM_EXPORT(ib_destroy_cq_user);
VERBSIM_EXPORT(ib_destroy_cq);
VERBSIM_EXPORT(ib_resize_cq);
VERBSIM_EXPORT(rdma_set_cq_moderation);
VERBSIM_EXPORT(ib_poll_cq);
VERBSIM_EXPORT(ib_req_notify_cq);
VERBSIM_EXPORT(ib_alloc_cq);
VERBSIM_EXPORT(ib_alloc_cq_any);
VERBSIM_EXPORT(ib_free_cq);
VERBSIM_EXPORT(ib_process_cq_direct);

}  // namespace verbsim::rdma
