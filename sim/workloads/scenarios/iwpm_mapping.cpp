// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/scenarios/iwpm_mapping.hpp"

#include <fcntl.h>

#include "core/abi/kthread.h"
#include "core/abi/rdma/iw_cm.h"
#include "core/abi/rdma/rdma_cm.h"
#include "core/abi/rdma/verbs.h"
#include "core/abi/time.h"
#include "core/check/report.hpp"
#include "core/kernel/core.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/device.hpp"
#include "core/rdma/iwpm/iwpm.hpp"
#include "sim/workloads/clients/connections.hpp"
#include "sim/workloads/clients/verbs.hpp"
#include "sim/workloads/iwpmd/daemon.hpp"

namespace verbsim::sim {
namespace {

constexpr const char* owner = "iwpm_mapping";
constexpr u16 server_port = 7174;
constexpr u16 client_port = 40000;

struct End {
    ib_qp* qp = nullptr;
    iw_cm_id* id = nullptr;
    int status = 0;
    /// Once for the connection's start or failure, and once for its close.
    completion changed{};
};

[[gnu::noinline]] void expect(bool holds, const char* failure) {
    if (!holds) {
        check::report(Kind::warning, failure, caller("WARN"));
    }
}

sockaddr_storage address_on(const net_device& interface, u16 port) {
    sockaddr_storage address{};
    reinterpret_cast<sockaddr_in&>(address) = {AF_INET, htons(port), {kernel::address_of(&interface)}};
    return address;
}

ib_qp* create_qp(ib_pd* pd, ib_cq* cq) {
    ib_qp_init_attr attributes{};
    attributes.send_cq = attributes.recv_cq = cq;
    attributes.cap.max_send_wr = attributes.cap.max_recv_wr = 1;
    attributes.qp_type = IB_QPT_RC;
    return ib_create_qp(pd, &attributes, owner);
}

int on_event(iw_cm_id* id, iw_cm_event* event) {
    End& end = *static_cast<End*>(id->context);
    if (event->event == IW_CM_EVENT_CONNECT_REQUEST) {
        end.id = id;
        iw_cm_conn_param parameters{.qpn = end.qp->qp_num};
        const int error = iw_cm_accept(id, &parameters);
        expect(error == 0 || error == -ECONNRESET, "The server cannot accept, though the client still waits.");
    } else {
        end.status = event->status;
        complete(&end.changed);
    }
    return 0;
}

[[gnu::noinline]] void listen_connect_and_close(ib_device* device, const net_device& interface, End& server,
                                                End& client) {
    iw_cm_id* listener = iw_create_cm_id(device, on_event, &server);
    listener->local_addr = address_on(interface, server_port);
    expect(iw_cm_listen(listener, 1) == 0, "The server cannot listen.");

    client.id = iw_create_cm_id(device, on_event, &client);
    client.id->local_addr = address_on(interface, client_port);
    client.id->remote_addr = listener->local_addr;
    iw_cm_conn_param parameters{.qpn = client.qp->qp_num};
    if (const int error = iw_cm_connect(client.id, &parameters); error != 0) {
        // With no daemon to ask, the client calls the server's own port, and the server is on its mapped one.
        expect(error == -ECONNREFUSED && !rdma::same_endpoint(client.id->m_remote_addr, listener->m_local_addr),
               "The client cannot connect, though it has the server's mapped address.");
    } else {
        wait_for_completion(&client.changed);
        expect(client.status == 0 || client.status == -ETIMEDOUT, "The server's accept does not reach the client.");
        if (client.status == 0) {
            wait_for_completion(&server.changed);
            iw_cm_disconnect(client.id, 0);
            wait_for_completion(&client.changed);
            wait_for_completion(&server.changed);
        }
    }
    iw_destroy_cm_id(client.id);
    iw_destroy_cm_id(listener);
    if (server.id != nullptr) {
        iw_destroy_cm_id(server.id);
    }
}

int restart_daemon(void* finished) {
    restart_iwpmd();
    complete(static_cast<completion*>(finished));
    return 0;
}

/// Whether the next event, within a second, is of that type.
bool next_is(Connections& cm, rdma_cm_event_type type, CmEvent& event) {
    constexpr int most_tries = 20;
    constexpr unsigned period_ms = 50;
    int error = cm.next_event(event);
    for (int tries = 0; error == -EAGAIN && tries < most_tries; ++tries) {
        msleep(period_ms);
        error = cm.next_event(event);
    }
    return error == 0 && event.type == type;
}

/// It stops at the first call that fails, as one may while there is no daemon, and leaves the rest to the exit.
void connect_from_process(uapi::SimulatedProcess& process, const verbsim_device& device) {
    Caller thread(process);
    thread.nonblocking = true;
    const auto open = [&](const char* path) { return process.adopt(kernel::open_node(path, O_RDWR)); };
    Verbs verbs(thread, {open(device.node), device.driver_id});
    Connections server(thread, open("/dev/infiniband/rdma_cm"));
    Connections client(thread, open("/dev/infiniband/rdma_cm"));
    UserCq cq;
    UserQp server_qp;
    UserQp client_qp;
    const int pd = verbs.make_context() == 0 && verbs.open_async_file() >= 0 ? verbs.alloc_pd() : -1;
    const int listener = server.create_id();
    const int id = client.create_id();
    CmEvent event{};
    if (verbs.create_cq(-1, 0, cq) == 0 && verbs.create_qp(IB_QPT_RC, pd, cq.handle, -1, 0, server_qp) == 0 &&
        verbs.create_qp(IB_QPT_RC, pd, cq.handle, -1, 0, client_qp) == 0 &&
        server.bind(listener, device.address, server_port) == 0 && server.listen(listener) == 0 &&
        client.resolve_address(id, device.address, server_port) == 0 &&
        next_is(client, RDMA_CM_EVENT_ADDR_RESOLVED, event) && client.resolve_route(id) == 0 &&
        next_is(client, RDMA_CM_EVENT_ROUTE_RESOLVED, event) && client.connect(id, client_qp.number, {}) == 0 &&
        next_is(server, RDMA_CM_EVENT_CONNECT_REQUEST, event) && server.accept(event.id, server_qp.number, {}) == 0 &&
        next_is(client, RDMA_CM_EVENT_ESTABLISHED, event)) {
        client.disconnect(id);
    }
}

int run_from_process() {
    const auto devices = kernel::list_devices();
    if (devices.empty() || devices.front().is_roce != 0) {
        return devices.empty() ? -ENODEV : -EPROTONOSUPPORT;
    }
    if (!iwpmd_is_running()) {
        start_iwpmd(IwpmdMode::normal);
    }
    completion restarted{};
    kthread_run(restart_daemon, &restarted, "systemctl");
    uapi::SimulatedProcess process(101, "rping");
    connect_from_process(process, devices.front());
    process.exit();
    wait_for_completion(&restarted);
    stop_iwpmd();
    return kernel::core().unload_module("iw_cm");
}

}  // namespace

int run_iwpm_mapping() {
    // What follows calls the built-in core itself. A tree's is reached through rdma_cm.
    if (rdma::registered_devices().empty()) {
        return run_from_process();
    }
    const net_device* interface = kernel::ethernet(0);
    ib_device* device =
        interface != nullptr ? ib_device_get_by_netdev(kernel::ethernet(0), RDMA_DRIVER_UNKNOWN) : nullptr;
    if (device == nullptr) {
        return -ENODEV;
    }
    if (device->node_type != RDMA_NODE_RNIC) {
        ib_device_put(device);
        return -EPROTONOSUPPORT;
    }
    ib_pd* pd = ib_alloc_pd(device, 0, owner);
    const ib_cq_init_attr depth{.cqe = 4};
    ib_cq* cq = ib_create_cq(device, nullptr, nullptr, nullptr, &depth, owner);
    End server{create_qp(pd, cq)};
    End client{create_qp(pd, cq)};

    if (!iwpmd_is_running()) {
        start_iwpmd(IwpmdMode::normal);
    }
    completion restarted{};
    kthread_run(restart_daemon, &restarted, "systemctl");
    listen_connect_and_close(device, *interface, server, client);
    wait_for_completion(&restarted);
    stop_iwpmd();

    ib_destroy_qp(client.qp);
    ib_destroy_qp(server.qp);
    ib_destroy_cq(cq);
    ib_dealloc_pd(pd);
    ib_device_put(device);
    rdma::iw_cm_cleanup();
    return 0;
}

}  // namespace verbsim::sim
