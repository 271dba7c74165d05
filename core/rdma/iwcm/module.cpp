// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Loading and unloading iw_cm.
#include "core/rdma/iwcm/module.hpp"

#include <atomic>

#include "core/abi/completion.h"
#include "core/rdma/iwpm/internal.hpp"

namespace verbsim::rdma {
namespace {

struct Module {
    std::atomic<bool> loaded = false;
    /// Whoever sets this makes the workqueue, and the others wait for `started`.
    std::atomic<bool> starting = false;
    completion started{};
    std::atomic<workqueue_struct*> workqueue = nullptr;
};

}  // namespace

workqueue_struct* iwcm::workqueue() {
    Module& module = arena::part<Module>();
    if (module.workqueue == nullptr) {
        engine::switch_point(engine::Action::write, &module, caller());
        if (module.starting.exchange(true)) {
            wait_for_completion(&module.started);
        } else {
            iw_cm_init();
            module.workqueue = alloc_workqueue("iw_cm_wq", WQ_UNBOUND | __WQ_ORDERED | WQ_MEM_RECLAIM, 1);
            complete_all(&module.started);
        }
    }
    return module.workqueue;
}

[[gnu::noinline]] void iw_cm_init() {
    if (!arena::part<Module>().loaded.exchange(true)) {
        rdma_nl_register(RDMA_NL_IWCM, iwpm::operations());
    }
}

[[gnu::noinline]] void iw_cm_cleanup() {
    Module& module = arena::part<Module>();
    rdma_nl_unregister(RDMA_NL_IWCM);
    if (workqueue_struct* queue = module.workqueue) {
        destroy_workqueue(queue);
        reinit_completion(&module.started);
        module.workqueue = nullptr;
        module.starting = false;
    }
    iwpm::iwpm_exit();
    module.loaded = false;
}

}  // namespace verbsim::rdma
