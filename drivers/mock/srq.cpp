// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/reasons.hpp"
#include "drivers/mock/objects.hpp"
#include "drivers/user/abi.hpp"

namespace verbsim::drivers::mock {
namespace {

using transport::ReceiveQueue;

int create_srq(ib_srq* srq, ib_srq_init_attr* init, ib_udata* udata) {
    Driver& driver = driver_of(srq->device);
    const Traits& traits = driver.adapter.traits;
    ib_srq_attr& size = init->attr;
    if (init->srq_type != IB_SRQT_BASIC) {
        return -EOPNOTSUPP;
    }
    if (size.max_wr == 0 || !kernel::is_within("max_wr", size.max_wr, traits.limits.max_srq_wr) ||
        !kernel::is_within("max_sge", size.max_sge, traits.limits.max_srq_sge)) {
        return kernel::refuse(-EINVAL, "max_wr is 0");
    }
    size.max_sge = std::max(size.max_sge, 1U);
    user::Owned<transport::SharedReceives> shared;
    if (const int error = udata != nullptr ? user::abi_of(traits).make_srq(size, *udata, shared) : 0; error != 0) {
        return error;
    }
    const AdapterLock lock(driver.adapter, module_call("ib_create_srq"));
    if (!admit(driver.census.srq, traits.limits.max_srq)) {
        return -ENOMEM;
    }
    size.max_wr = shared != nullptr ? shared->depth : queue_depth(traits, size.max_wr);
    as<Srq>(srq).queue = arena::create<ReceiveQueue>(srq, srq->pd, size.max_wr, size.max_sge);
    as<Srq>(srq).queue->shared = shared.release();
    return 0;
}

int check_resize(const Traits& traits, std::uint32_t max_wr) {
    if (!traits.capabilities.srq_resize) {
        return traits.transport == Transport::iwarp ? -EOPNOTSUPP : -EINVAL;
    }
    return max_wr == 0 || max_wr > traits.limits.max_srq_wr ? -EINVAL : 0;
}

int modify_srq(ib_srq* srq, ib_srq_attr* changes, ib_srq_attr_mask mask, ib_udata* udata) {
    transport::Adapter& adapter = driver_of(srq->device).adapter;
    const user::Abi& abi = user::abi_of(adapter.traits);
    const bool resizes = (mask & IB_SRQ_MAX_WR) != 0;
    user::Owned<transport::SharedReceives> spare;
    int error = resizes ? check_resize(adapter.traits, changes->max_wr) : 0;
    if (error == 0 && resizes && udata != nullptr) {
        error = abi.remake_srq({changes->max_wr, as<Srq>(srq).queue->max_sge, 0}, *udata, spare);
    }
    if (error != 0) {
        return error;
    }
    const AdapterLock lock(adapter, module_call("ib_modify_srq"));
    ReceiveQueue* queue = as<Srq>(srq).queue;
    if (queue == nullptr || (resizes && changes->max_wr < queue->requests.size())) {
        return -EINVAL;
    }
    const std::uint32_t depth = spare != nullptr ? spare->depth
                                : resizes        ? queue_depth(adapter.traits, changes->max_wr)
                                                 : queue->depth;
    const std::uint32_t limit = (mask & IB_SRQ_LIMIT) != 0 ? changes->srq_limit : queue->limit;
    if (limit > depth || (spare != nullptr && !abi.move_entries(*queue->shared, *spare, depth))) {
        return -EINVAL;
    }
    if (spare != nullptr) {
        spare.reset(std::exchange(queue->shared, spare.release()));
    }
    queue->depth = depth;
    queue->limit = limit;
    return 0;
}

int query_srq(ib_srq* srq, ib_srq_attr* attributes) {
    const AdapterLock lock(driver_of(srq->device).adapter, module_call("ib_query_srq"), engine::Action::read);
    const ReceiveQueue* queue = as<Srq>(srq).queue;
    if (queue == nullptr) {
        return -EINVAL;
    }
    *attributes = {queue->depth, queue->max_sge, queue->limit};
    return 0;
}

int destroy_srq(ib_srq* srq, ib_udata* /*udata*/) {
    Driver& driver = driver_of(srq->device);
    const Call call = module_call("ib_destroy_srq");
    user::Owned<transport::SharedReceives> shared;
    AdapterLock lock(driver.adapter, call);
    if (as<Srq>(srq).queue == nullptr || as<Srq>(srq).users != 0) {
        return -EINVAL;
    }
    shared.reset(as<Srq>(srq).queue->shared);
    arena::destroy(std::exchange(as<Srq>(srq).queue, nullptr));
    --driver.census.srq;
    driver.forget_events(lock, srq, call);
    return 0;
}

int post_srq_recv(ib_srq* srq, const ib_recv_wr* requests, const ib_recv_wr** bad_request) {
    const Call call = module_call("ib_post_srq_recv");
    const AdapterLock lock(driver_of(srq->device).adapter, call);
    ReceiveQueue* queue = check::use(srq, call) ? as<Srq>(srq).queue : nullptr;
    return post_each(requests, bad_request, call, [&](const ib_recv_wr& request) {
        if (queue == nullptr || static_cast<std::uint32_t>(request.num_sge) > queue->max_sge) {
            return -EINVAL;
        }
        if (queue->requests.size() >= queue->depth) {
            return -ENOMEM;
        }
        queue->post(request.wr_id, list_of(request, call), {"DMA for ib_post_srq_recv", call.site});
        return 0;
    });
}

}  // namespace

void add_srq_ops(ib_device_ops& ops, const Traits& traits) {
    if (traits.capabilities.srq) {
        ops.size_ib_srq = sizeof(Srq);
        ops.create_srq = create_srq;
        ops.modify_srq = modify_srq;
        ops.query_srq = query_srq;
        ops.destroy_srq = destroy_srq;
        ops.post_srq_recv = post_srq_recv;
    }
}

}  // namespace verbsim::drivers::mock
