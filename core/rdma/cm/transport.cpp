// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// How messages reach a device, and are sent again if nobody answers.
#include "core/abi/slab.h"
#include "core/abi/time.h"
#include "core/check/lockdep.hpp"
#include "core/kernel/deferred/workqueue.hpp"
#include "core/kernel/net/fabric_faults.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/kernel/task.hpp"
#include "core/rdma/addr.hpp"
#include "core/rdma/cm/internal.hpp"
#include "core/rdma/cm/request_hook.hpp"
#include "core/rdma/leaf_locks.hpp"

namespace verbsim::rdma::cm {
namespace {

Work& work_of(work_struct* item) {
    return *reinterpret_cast<Work*>(item);
}

Work& make_work(const Message& message) {
    return *new (kmalloc(sizeof(Work), GFP_ATOMIC)) Work{.message = message};
}

bool passes_traffic(const ib_gid& gid) {
    const net_device* interface = kernel::interface_with_address6(gid.raw);
    return interface != nullptr && kernel::passes_traffic(interface);
}

/// The GID that `path` leads to, with a reference, or null. Its device lasts until the calling work item returns.
const ib_gid_attr* find_destination(const sa_path_rec& path) {
    arena::Vector<ib_device*> devices;
    {
        const kernel::SpinlockIrqsaveGuard held(tables().device_lock);
        devices = tables().devices;
    }
    for (ib_device* device : devices) {
        for (u32 port = rdma_start_port(device); port <= rdma_end_port(device); ++port) {
            const ib_gid_attr* gid = rdma_find_gid_by_port(device, &path.dgid, gid_type_of(path), port, nullptr);
            if (!IS_ERR(gid)) {
                return gid;
            }
        }
    }
    return nullptr;
}

/// A message takes as long as a frame does, or it would overtake the data that was sent before it.
void await_arrival(const Work& work) {
    constexpr engine::Nanoseconds microsecond = 1000;
    if (const engine::Nanoseconds now = engine::get().now(); now < work.arrival) {
        const unsigned long microseconds = (work.arrival - now + microsecond - 1) / microsecond;
        usleep_range(microseconds, microseconds);
    }
}

[[gnu::noinline]] void cm_work_handler(work_struct* item) {
    Work& work = work_of(item);
    await_arrival(work);
    if (work.message.type != Type::req && work.message.type != Type::sidr_req) {
        receive(work);
    } else if (const ib_gid_attr* gid = find_destination(work.message.path)) {
        call_request_hook(work.arrival, [&] {
            const kernel::SpinlockIrqsaveGuard held(tables().lock);
            return tables().services.contains({gid->device->index, work.message.path.service_id});
        });
        cm_req_handler(work, *gid);
        rdma_put_gid_attr(gid);
    } else {
        kfree(&work);
    }
}

void enqueue(const Message& message, engine::Nanoseconds delay = 0) {
    Work& work = make_work(message);
    work.arrival = engine::get().now() + delay;
    __init_work_key(&work.item.work, cm_work_handler, "(work_completion)(&(&work->work)->work)", &tables().keys.work);
    queue_work_on(message.cpu, tables().queue, &work.item.work);
}

/// Needs the endpoint's lock. False once the retries are spent: then `work` has become the event that says so.
bool retry(Endpoint& endpoint, Work& work) {
    if (work.retries_left > 0) {
        --work.retries_left;
        post(work.message);
        queue_delayed_work(tables().mad_queue, &work.item, ticks_of(work.timeout_ms));
        return true;
    }
    endpoint.unanswered = nullptr;
    if (endpoint.state == State::dreq_sent) {
        enter_timewait(endpoint);
        work.message = {.type = Type::disconnect_unanswered};
    } else {
        become_idle(endpoint);
        work.message = {.type = Type::connect_unanswered};
    }
    return false;
}

[[gnu::noinline]] void timeout_sends(work_struct* item) {
    Work& work = work_of(item);
    Endpoint* endpoint = find_endpoint(work.message.sender, work.message.receiver);
    if (endpoint == nullptr) {
        kfree(&work);
        return;
    }
    bool handle = false;
    {
        const kernel::SpinlockIrqsaveGuard held(endpoint->lock);
        if (endpoint->unanswered != &work) {
            kfree(&work);
        } else if (!retry(*endpoint, work)) {
            handle = claim_handler(*endpoint, work);
        }
    }
    if (handle) {
        cm_process_work(*endpoint, work);
    } else {
        endpoint->users.put();
    }
}

int cm_add_one(ib_device* device) {
    if (!verbsim_port_has(device, rdma_start_port(device), RDMA_CORE_CAP_IB_CM)) {
        return -EOPNOTSUPP;
    }
    might_alloc(GFP_KERNEL);
    const kernel::SpinlockIrqsaveGuard held(tables().device_lock);
    tables().devices.push_back(device);
    return 0;
}

void cm_remove_one(ib_device* device, void* /*data*/) {
    {
        const kernel::SpinlockIrqsaveGuard held(tables().device_lock);
        std::erase(tables().devices, device);
    }
    flush_workqueue(tables().queue);
}

}  // namespace

Tables::Tables()
    : queue(kernel::make_permanent_queue("ib_cm", 0, 1)),
      mad_queue(kernel::make_permanent_queue("ib_mad1", WQ_UNBOUND | __WQ_ORDERED | WQ_MEM_RECLAIM, 1)),
      client{.name = "cm", .add = cm_add_one, .remove = cm_remove_one} {
    check::init_lock(lock.dep_map, "&cm.lock", &keys.table, LD_WAIT_CONFIG);
}

ib_client& client() {
    return tables().client;
}

void post(const Message& message) {
    if (passes_traffic(message.path.sgid) && passes_traffic(message.path.dgid)) {
        enqueue(message, kernel::fabric::longest_delay_ns());
    }
}

int find_way_back(sa_path_rec& path, const ib_gid_attr* gid) {
    rdma_dev_addr found;
    const int error = find_mac_address(path.sgid, gid, path.dgid, found, caller("ib_init_ah_attr_from_wc"));
    std::copy_n(found.dst_dev_addr, ETH_ALEN, path.roce.dmac);
    return error;
}

void post_answer(const Message& question, Type type, int status) {
    Message answer{.type = type, .sender = question.receiver, .receiver = question.sender, .status = status};
    answer.path.sgid = question.path.dgid;
    answer.path.dgid = question.path.sgid;
    answer.answers_request = question.type == Type::req;
    answer.cpu = question.cpu;
    if (find_way_back(answer.path, nullptr) == 0) {
        post(answer);
    }
}

void post_local(const Endpoint& endpoint, Type type, unsigned delay_ms) {
    const Message event{.type = type, .sender = endpoint.remote_id, .receiver = endpoint.local_id, .cpu = endpoint.cpu};
    if (delay_ms == 0) {
        enqueue(event);
        return;
    }
    Tables& all = tables();
    Work& work = make_work(event);
    __init_work_key(&work.item.work, cm_work_handler, "(work_completion)(&(&timewait_info->work.work)->work)",
                    &all.keys.timewait);
    init_timer_key(&work.item.timer, delayed_work_timer_fn, TIMER_IRQSAFE, "(&(&timewait_info->work.work)->timer)",
                   &all.keys.timewait_timer);
    queue_delayed_work(all.queue, &work.item, ticks_of(delay_ms));
}

void post_until_answered(Endpoint& endpoint, const Message& message, unsigned timeout_ms) {
    Tables& all = tables();
    Work& work = make_work(message);
    work.retries_left = most_retries;
    work.timeout_ms = timeout_ms;
    __init_work_key(&work.item.work, timeout_sends, "(work_completion)(&(&mad_agent_priv->timed_work)->work)",
                    &all.keys.resend);
    init_timer_key(&work.item.timer, delayed_work_timer_fn, TIMER_IRQSAFE, "(&(&mad_agent_priv->timed_work)->timer)",
                   &all.keys.resend_timer);
    endpoint.unanswered = &work;
    queue_delayed_work(all.mad_queue, &work.item, ticks_of(timeout_ms));
    post(message);
}

void extend_timeout(Endpoint& endpoint, unsigned timeout_ms) {
    Work& work = *endpoint.unanswered;
    if (std::exchange(work.timeout_ms, timeout_ms) != timeout_ms && cancel_delayed_work(&work.item)) {
        queue_delayed_work(tables().mad_queue, &work.item, ticks_of(timeout_ms));
    }
}

void stop_resending(Endpoint& endpoint) {
    // One that is running already frees itself, on finding that it is no longer the endpoint's.
    Work* work = std::exchange(endpoint.unanswered, nullptr);
    if (work != nullptr && cancel_delayed_work(&work->item)) {
        kfree(work);
    }
}

}  // namespace verbsim::rdma::cm
