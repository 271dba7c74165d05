// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>

#include "core/base/arena_containers.hpp"
#include "core/kernel/named_locks.hpp"
#include "core/rdma/cm/cm.hpp"

namespace verbsim::rdma::cm {

/// A message on its way, one that waits to be sent again, or a local event.
struct Work {
    delayed_work item;
    Message message;
    unsigned retries_left;
    unsigned timeout_ms;
    /// When the fabric's delay is over.
    std::uint64_t arrival = 0;
};

struct Service {
    Handler handler;
    unsigned listeners;
};

struct Tables {
    Tables();

    workqueue_struct* queue;
    /// Time-outs are noticed here, as by Linux's MAD layer.
    workqueue_struct* mad_queue;
    ib_client client{};
    struct {
        lock_class_key table, endpoint, work, timewait, timewait_timer, resend, resend_timer;
    } keys{};

    /// Guards `devices`.
    kernel::NamedSpinlock device_lock{"&cm.device_lock"};
    arena::Vector<ib_device*> devices;

    /// Guards all that follows. It nests inside an endpoint's.
    spinlock_t lock{};
    arena::Map<std::pair<u32, __be64>, Service> services;
    u32 last_id = 0;
    arena::Map<u32, Endpoint*> by_local_id;
    /// The peers of live connections, which tell a copy of a request, and a QP that is used twice.
    arena::Map<u32, Endpoint*> by_remote_id;
    arena::Map<std::pair<__be64, u32>, Endpoint*> by_remote_qp;
};

inline Tables& tables() {
    return arena::part<Tables>();
}

/// Times in messages are exponents: 4.096 microseconds times two to that power, which Linux rounds like this.
constexpr unsigned milliseconds_of(int exponent) {
    return 1U << static_cast<unsigned>(std::max(exponent - 8, 0));
}

inline constexpr int response_time = 20;
/// How much longer an MRA asks for.
inline constexpr int service_time = 24;
inline constexpr unsigned most_retries = 15;

// endpoint.cpp

/// With a reference, or null if there is none with both ids.
Endpoint* find_endpoint(u32 local_id, u32 remote_id);
/// Takes the address vector from `path`.
int set_path(Endpoint& endpoint, const sa_path_rec& path, const ib_gid_attr* gid);
/// The longest wait for an acknowledgement: a round trip, plus the time that the adapter takes.
u8 ack_timeout(int adapter_delay, int packet_life_time);

// These need the endpoint's lock.
void become_idle(Endpoint& endpoint);
void enter_timewait(Endpoint& endpoint);
/// True if the caller is to call `cm_process_work`. Otherwise the task that is in the handler has taken the work.
bool claim_handler(Endpoint& endpoint, Work& work);

/// Hands `work` and the backlog to the handler, frees them, and drops the caller's reference.
void cm_process_work(Endpoint& endpoint, Work& work);

// send.cpp. These need the endpoint's lock.

Message message_from(const Endpoint& endpoint, Type type, Bytes private_data = {});
/// Says goodbye as the state requires, and leaves the endpoint idle.
void abandon(Endpoint& endpoint);

// transport.cpp

void post(const Message& message);
/// Fills in the MAC address of the path's far end, for which it waits on `ib_addr`. `gid` is the near end's, or null.
int find_way_back(sa_path_rec& path, const ib_gid_attr* gid);
/// Answers a message for which there is no endpoint. It may sleep.
void post_answer(const Message& question, Type type, int status = 0);
/// Has the endpoint with this id hear of `type` after a while.
void post_local(const Endpoint& endpoint, Type type, unsigned delay_ms);

// These need the endpoint's lock.
void post_until_answered(Endpoint& endpoint, const Message& message, unsigned timeout_ms);
void extend_timeout(Endpoint& endpoint, unsigned timeout_ms);
void stop_resending(Endpoint& endpoint);

// receive.cpp. Both take over `work`.

/// `gid` is the local one that the request was sent to.
void cm_req_handler(Work& work, const ib_gid_attr& gid);
/// For every other type.
void receive(Work& work);

}  // namespace verbsim::rdma::cm
