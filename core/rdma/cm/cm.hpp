// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <span>

#include "core/abi/rdma/ib_cm.h"
#include "core/abi/rdma/rdma_cm.h"
#include "core/abi/rdma/verbs.h"
#include "core/base/arena.hpp"
#include "core/kernel/lock_guards.hpp"
#include "core/rdma/cm/users.hpp"

/// The InfiniBand connection manager, over which rdma_cm runs on RoCE.
///
/// It has the states, time-outs, retries, locks and workqueues of Linux's ib_cm. Its messages are structures that go
/// from work item to work item: they are no MADs, and pass through neither a driver nor the fabric. They are lost
/// only if an interface at either end passes no traffic, and those from one endpoint arrive in order.
namespace verbsim::rdma::cm {

enum class Type : u8 {
    req,
    mra,
    rej,
    rep,
    rtu,
    dreq,
    drep,
    sidr_req,
    sidr_rep,
    // The rest are not sent: they arise at the endpoint that hears of them.
    user_established,
    timewait_exit,
    connect_unanswered,
    disconnect_unanswered,
};

/// What one side says of its QP, from its own point of view.
struct ConnectionParameters {
    u32 qp_num;
    u32 psn;
    u32 qkey;
    u8 responder_resources;
    u8 initiator_depth;
    u8 retry_count;
    u8 rnr_retry_count;
    bool flow_control;
    bool srq;
    rdma_ucm_ece ece;
};

struct Message {
    Type type;
    /// Communication ids. 0 is no endpoint's.
    u32 sender;
    u32 receiver;
    /// Where it is handled. `ib_cm` runs one item at a time on each CPU.
    int cpu;
    /// From the sender's point of view. A handler gets a request's from its own.
    sa_path_rec path;
    __be64 guid;
    u8 ack_delay;
    ib_qp_type qp_type;
    ConnectionParameters params;
    /// A REJ's reason, or a SIDR_REP's status.
    int status;
    /// A REJ or an MRA that answers a REQ, whose sender does not know the other's id.
    bool answers_request;
    /// Padded with zeroes.
    std::array<u8, IB_CM_RTU_PRIVATE_DATA_SIZE> private_data;
};

using Bytes = std::span<const u8>;

enum class State : u8 {
    idle,
    req_sent,
    req_received,
    /// The handler has seen the request, so a copy of it is answered with an MRA.
    req_held,
    rep_sent,
    rep_received,
    established,
    dreq_sent,
    dreq_received,
    timewait,
    sidr_req_sent,
    sidr_req_received,
};

struct Endpoint;
struct Work;

/// One endpoint's events are handled one at a time. Any result but 0 destroys the endpoint.
using Handler = int (*)(Endpoint& endpoint, const Message& event);

/// One end of a connection: Linux's `ib_cm_id`. Its owner may read the first three and change the next two, in the
/// handler; the rest is the connection manager's.
struct Endpoint {
    ib_device* device;
    u32 port;
    /// Holds a reference to the local GID.
    rdma_ah_attr address;
    Handler handler;
    void* context;

    Users users;
    u32 local_id;
    /// The CPU to which the adapter's interrupt brings its messages: the first, or one of its own.
    int cpu;
    /// Guards all that follows. A change to the three about the peer needs the table's lock too.
    spinlock_t lock;
    u32 remote_id;
    __be64 remote_guid;
    ConnectionParameters remote;
    ConnectionParameters local;
    State state;
    ib_qp_type qp_type;
    sa_path_rec path;
    u16 pkey_index;
    u8 ack_timeout;
    /// How long it waits for each answer.
    unsigned patience_ms;
    /// The message that is sent again until it is answered.
    Work* unanswered;
    bool handling;
    arena::Vector<Work*> backlog;
};

/// The ib_core client, which has to be registered before rdma_cm's.
ib_client& client();

/// Requests for the service go to `handler`, each with a new endpoint. Several listeners may share a service.
void listen(ib_device& device, __be64 service_id, Handler handler);
void stop_listening(ib_device& device, __be64 service_id);

Endpoint& create_endpoint(ib_device& device, u32 port, Handler handler, void* context);
/// Rejects or disconnects, as the state requires, and waits for a handler that is running.
void ib_destroy_cm_id(Endpoint& endpoint);

// These give 0, or -EINVAL in the wrong state or for too much private data.

/// A REQ, or for IB_QPT_UD a SIDR_REQ. It may sleep, unlike the others.
int send_request(Endpoint& endpoint, const sa_path_rec& path, const ib_gid_attr* gid, ib_qp_type qp_type,
                 const ConnectionParameters& params, Bytes private_data);
int send_rep(Endpoint& endpoint, const ConnectionParameters& params, Bytes private_data);
int send_rtu(Endpoint& endpoint);
int send_rej(Endpoint& endpoint, int reason, Bytes private_data);
int send_sidr_rep(Endpoint& endpoint, ib_cm_sidr_status status, const ConnectionParameters& params, Bytes private_data);
/// A DREQ, or the DREP that answers one.
int disconnect(Endpoint& endpoint);
/// The owner has the request and will answer in its own time.
void hold_request(Endpoint& endpoint);
/// Data has overtaken the RTU. -EISCONN if that has arrived too.
int establish(Endpoint& endpoint);

int init_qp_attr(Endpoint& endpoint, ib_qp_attr& attr, int& mask);

}  // namespace verbsim::rdma::cm
