// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An endpoint's life, and the order of its events.
#include "core/abi/rdma/ib_sa.h"
#include "core/abi/slab.h"
#include "core/check/lockdep.hpp"
#include "core/engine/engine.hpp"
#include "core/rdma/cm/internal.hpp"
#include "core/rdma/leaf_locks.hpp"

namespace verbsim::rdma::cm {
namespace {

template <class Map>
void erase_if_own(Map& map, const typename Map::key_type& key, const Endpoint& endpoint) {
    const auto found = map.find(key);
    if (found != map.end() && found->second == &endpoint) {
        map.erase(found);
    }
}

/// Needs the table's lock.
void forget_peer(const Endpoint& endpoint) {
    erase_if_own(tables().by_remote_id, endpoint.remote_id, endpoint);
    erase_if_own(tables().by_remote_qp, {endpoint.remote_guid, endpoint.remote.qp_num}, endpoint);
}

Work* next_event(Endpoint& endpoint) {
    const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
    if (endpoint.backlog.empty()) {
        endpoint.handling = false;
        return nullptr;
    }
    Work* next = endpoint.backlog.front();
    endpoint.backlog.erase(endpoint.backlog.begin());
    return next;
}

}  // namespace

void listen(ib_device& device, __be64 service_id, Handler handler) {
    might_alloc(GFP_KERNEL);
    pass_through(LeafLock::cm_ids);
    const kernel::SpinlockIrqsaveGuard held(tables().lock);
    Service& service = tables().services[{device.index, service_id}];
    service = {handler, service.listeners + 1};
}

void stop_listening(ib_device& device, __be64 service_id) {
    const kernel::SpinlockIrqsaveGuard held(tables().lock);
    const auto service = tables().services.find({device.index, service_id});
    if (--service->second.listeners == 0) {
        tables().services.erase(service);
    }
}

Endpoint& create_endpoint(ib_device& device, u32 port, Handler handler, void* context) {
    Tables& all = tables();
    auto* endpoint = new (kmalloc(sizeof(Endpoint), GFP_KERNEL))
        Endpoint{.device = &device, .port = port, .handler = handler, .context = context};
    const bool shares_a_cpu = engine::get().choose(2) != 0;
    pass_through(LeafLock::cm_ids);
    endpoint->patience_ms = milliseconds_of(response_time);
    check::init_lock(endpoint->lock.dep_map, "&cm_id_priv->lock", &all.keys.endpoint, LD_WAIT_CONFIG);
    const kernel::SpinlockIrqsaveGuard held(all.lock);
    endpoint->local_id = ++all.last_id;
    endpoint->cpu = shares_a_cpu ? 0 : static_cast<int>(endpoint->local_id % static_cast<u32>(machine().cpu_count));
    all.by_local_id.emplace(endpoint->local_id, endpoint);
    return *endpoint;
}

[[gnu::noinline]] void ib_destroy_cm_id(Endpoint& endpoint) {
    {
        const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
        abandon(endpoint);
        pass_through(LeafLock::cm_ids);
        const kernel::SpinlockIrqsaveGuard table_held(tables().lock);
        forget_peer(endpoint);
        tables().by_local_id.erase(endpoint.local_id);
    }
    endpoint.users.put_and_wait();
    for (Work* work : endpoint.backlog) {
        kfree(work);
    }
    rdma_destroy_ah_attr(&endpoint.address);
    endpoint.~Endpoint();
    kfree(&endpoint);
}

Endpoint* find_endpoint(u32 local_id, u32 remote_id) {
    const kernel::SpinlockIrqsaveGuard held(tables().lock);
    const auto found = tables().by_local_id.find(local_id);
    if (found == tables().by_local_id.end() || found->second->remote_id != remote_id) {
        return nullptr;
    }
    found->second->users.get();
    return found->second;
}

int set_path(Endpoint& endpoint, const sa_path_rec& path, const ib_gid_attr* gid) {
    pass_through(tables().device_lock.dep_map, true);
    endpoint.path = path;
    endpoint.ack_timeout = static_cast<u8>(path.packet_life_time + 1);
    const int error = ib_find_cached_pkey(endpoint.device, endpoint.port, ntohs(path.pkey), &endpoint.pkey_index);
    return error != 0
               ? error
               : ib_init_ah_attr_from_path(endpoint.device, endpoint.port, &endpoint.path, &endpoint.address, gid);
}

u8 ack_timeout(int adapter_delay, int packet_life_time) {
    // Both are logarithms, so the sum is the larger, or one more if they are close.
    const int round_trip = packet_life_time + 1;
    const int sum = std::max(round_trip, adapter_delay) + (std::abs(round_trip - adapter_delay) <= 1 ? 1 : 0);
    return static_cast<u8>(std::min(sum, 31));
}

void become_idle(Endpoint& endpoint) {
    stop_resending(endpoint);
    endpoint.state = State::idle;
    const kernel::SpinlockIrqsaveGuard held(tables().lock);
    forget_peer(endpoint);
}

void enter_timewait(Endpoint& endpoint) {
    become_idle(endpoint);
    endpoint.state = State::timewait;
    post_local(endpoint, Type::timewait_exit, milliseconds_of(endpoint.ack_timeout));
}

bool claim_handler(Endpoint& endpoint, Work& work) {
    if (endpoint.handling) {
        endpoint.backlog.push_back(&work);
    }
    return !std::exchange(endpoint.handling, true);
}

[[gnu::noinline]] void cm_process_work(Endpoint& endpoint, Work& work) {
    int verdict = 0;
    for (Work* next = &work; next != nullptr; next = verdict == 0 ? next_event(endpoint) : nullptr) {
        verdict = endpoint.handler(endpoint, next->message);
        kfree(next);
    }
    if (verdict == -ENOMEM) {
        // A request that found no memory gets no REJ, so that its sender tries again.
        const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
        if (endpoint.state == State::req_received) {
            become_idle(endpoint);
        }
    }
    endpoint.users.put();
    if (verdict != 0) {
        ib_destroy_cm_id(endpoint);
    }
}

}  // namespace verbsim::rdma::cm
