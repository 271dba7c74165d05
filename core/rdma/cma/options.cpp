// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a consumer can set on an id.
#include "core/base/export.hpp"
#include "core/check/report.hpp"
#include "core/rdma/cma/id.hpp"

namespace verbsim::rdma::cma {
namespace {

int set_option(Id& id, int Options::*option, u8 value) {
    const MutexGuard held(id.qp_mutex);
    id.options.*option = value;
    return 0;
}

}  // namespace

Options options_of(Id& id) {
    const MutexGuard held(id.qp_mutex);
    return id.options;
}

extern "C" {

void rdma_set_service_type(rdma_cm_id* cm_id, int tos) {
    if (Id* id = live_id(cm_id, caller())) {
        set_option(*id, &Options::tos, static_cast<u8>(tos));
    }
}

int rdma_set_ack_timeout(rdma_cm_id* cm_id, u8 timeout) {
    Id* id = live_id(cm_id, caller());
    if (id == nullptr || (id->qp_type != IB_QPT_RC && id->qp_type != IB_QPT_XRC_INI)) {
        return -EINVAL;
    }
    return set_option(*id, &Options::ack_timeout, timeout);
}

int rdma_set_min_rnr_timer(rdma_cm_id* cm_id, u8 min_rnr_timer) {
    constexpr u8 largest_code = 31;
    const Call call = caller();
    Id* id = live_id(cm_id, call);
    if (id == nullptr || min_rnr_timer > largest_code) {
        return -EINVAL;
    }
    if (id->qp_type != IB_QPT_RC && id->qp_type != IB_QPT_XRC_TGT) {
        check::report(Kind::warning, "Only an id for an RC or XRC target QP has an RNR timer.", call);
        return -EINVAL;
    }
    return set_option(*id, &Options::min_rnr_timer, min_rnr_timer);
}

int rdma_set_reuseaddr(rdma_cm_id* cm_id, int reuse) {
    Id* id = live_id(cm_id, caller());
    if (id == nullptr) {
        return -EINVAL;
    }
    const SpinlockIrqsaveGuard held(id->lock);
    if (reuse != 0 ? id->state == State::listen : id->state != State::idle) {
        return -EINVAL;
    }
    id->reuse_address = reuse != 0;
    return 0;
}

int rdma_set_afonly(rdma_cm_id* cm_id, int afonly) {
    Id* id = live_id(cm_id, caller());
    if (id == nullptr) {
        return -EINVAL;
    }
    const SpinlockIrqsaveGuard held(id->lock);
    if (id->state != State::idle && id->state != State::addr_bound) {
        return -EINVAL;
    }
    id->family_only = afonly != 0;
    id->family_only_is_set = true;
    return 0;
}

}  // extern "C"

VERBSIM_EXPORT(rdma_set_service_type);
VERBSIM_EXPORT(rdma_set_ack_timeout);
VERBSIM_EXPORT(rdma_set_min_rnr_timer);
VERBSIM_EXPORT(rdma_set_reuseaddr);
VERBSIM_EXPORT(rdma_set_afonly);

}  // namespace verbsim::rdma::cma
