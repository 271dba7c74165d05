// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// ib_core's workqueues for devices. Like the system's, they exist from the start and are never destroyed.
#include "core/base/export.hpp"
#include "core/kernel/deferred/work_pool.hpp"
#include "core/rdma/registry.hpp"

namespace verbsim::rdma {
namespace {

constexpr unsigned completion_flags = WQ_HIGHPRI | WQ_MEM_RECLAIM | WQ_SYSFS;

struct DeviceQueues {
    workqueue_struct* core = arena::create<workqueue_struct>("infiniband", 0U, 0);
    workqueue_struct* completion = arena::create<workqueue_struct>("ib-comp-wq", completion_flags, 0);
    workqueue_struct* unbound_completion =
        arena::create<workqueue_struct>("ib-comp-unb-wq", completion_flags | WQ_UNBOUND, WQ_UNBOUND_MAX_ACTIVE);
    workqueue_struct unregistration{"ib-unreg-wq", WQ_UNBOUND, WQ_UNBOUND_MAX_ACTIVE};
    workqueue_struct gids{"gid-cache-wq", WQ_UNBOUND | __WQ_ORDERED, 1};
};

}  // namespace

workqueue_struct* const& core_queue() {
    return arena::part<DeviceQueues>().core;
}

workqueue_struct* const& completion_queue(bool unbound) {
    const auto& queues = arena::part<DeviceQueues>();
    return unbound ? queues.unbound_completion : queues.completion;
}

workqueue_struct* unregistration_queue() {
    return &arena::part<DeviceQueues>().unregistration;
}

workqueue_struct* gid_queue() {
    return &arena::part<DeviceQueues>().gids;
}

VERBSIM_EXPORT_VARIABLE(ib_wq, core_queue());
VERBSIM_EXPORT_VARIABLE(ib_comp_wq, completion_queue(false));
VERBSIM_EXPORT_VARIABLE(ib_comp_unbound_wq, completion_queue(true));

}  // namespace verbsim::rdma
