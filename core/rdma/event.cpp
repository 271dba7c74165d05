// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Asynchronous events of a device or a port. A driver raises one in any context; handlers get it from `ib_wq`, after
/// the caches have caught up with it.
#include <algorithm>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/slab.hpp"
#include "core/rdma/registry.hpp"

namespace verbsim::rdma {
namespace {

struct EventWork : work_struct {
    ib_event event;
    Call raised_by;
};

bool changes_cache(ib_event_type type) {
    return type == IB_EVENT_PORT_ACTIVE || type == IB_EVENT_PORT_ERR || type == IB_EVENT_LID_CHANGE ||
           type == IB_EVENT_PKEY_CHANGE || type == IB_EVENT_CLIENT_REREGISTER || type == IB_EVENT_GID_CHANGE;
}

void deliver(work_struct* work) {
    const ib_event event = static_cast<EventWork*>(work)->event;
    state_of(event.device, static_cast<EventWork*>(work)->raised_by);
    const bool gids = event.event == IB_EVENT_GID_CHANGE || event.event == IB_EVENT_CLIENT_REREGISTER;
    const bool known = !changes_cache(event.event) || refresh_cache(*event.device, event.element.port_num, gids,
                                                                    event.event == IB_EVENT_PKEY_CHANGE) == 0;
    // Handlers hear of GIDs only from the table itself.
    if (known && event.event != IB_EVENT_GID_CHANGE) {
        tell_event_handlers(event);
    }
    kfree(work);
}

}  // namespace

void tell_event_handlers(ib_event event) {
    ib_device* device = event.device;
    down_read(&device->event_handler_rwsem);
    const auto handlers = state_of(device, caller("ib_dispatch_event")).event_handlers;
    for (ib_event_handler* handler : handlers) {
        if (!check::is_gone(handler) && !check::is_gone(reinterpret_cast<const void*>(handler->handler))) {
            handler->handler(handler, &event);
        }
    }
    up_read(&device->event_handler_rwsem);
}

extern "C" {

void ib_register_event_handler(ib_event_handler* handler) {
    const Call call = caller();
    check::use(handler, call);
    auto& handlers = state_of(handler->device, call).event_handlers;
    down_write(&handler->device->event_handler_rwsem);
    if (std::find(handlers.begin(), handlers.end(), handler) != handlers.end()) {
        check::report(Kind::warning, "This event handler is registered already.", call);
    } else {
        handlers.push_back(handler);
        check::activate(handler, "a registered RDMA event handler", reinterpret_cast<const void*>(handler->handler),
                        call);
    }
    up_write(&handler->device->event_handler_rwsem);
}

void ib_unregister_event_handler(ib_event_handler* handler) {
    const Call call = caller();
    check::use(handler, call);
    auto& handlers = state_of(handler->device, call).event_handlers;
    down_write(&handler->device->event_handler_rwsem);
    std::erase(handlers, handler);
    check::deactivate(handler);
    up_write(&handler->device->event_handler_rwsem);
}

void ib_dispatch_event(const ib_event* event) {
    const Call call = caller();
    state_of(event->device, call);
    Registry::Keys& keys = registry().keys;
    auto* work = new (kmalloc(sizeof(EventWork), GFP_ATOMIC)) EventWork{{}, *event, call};
    __init_work_key(work, deliver, "(work_completion)(&work->work)",
                    changes_cache(event->event) ? &keys.cache_event : &keys.other_event);
    queue_work(core_queue(), work);
}

}  // extern "C"

VERBSIM_EXPORT(ib_register_event_handler);
VERBSIM_EXPORT(ib_unregister_event_handler);
VERBSIM_EXPORT(ib_dispatch_event);

}  // namespace verbsim::rdma
