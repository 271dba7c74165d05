// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What iw_cm and ib_core ask of an iWARP device.
#include <algorithm>
#include <cstring>

#include "core/abi/time.h"
#include "core/check/lockdep.hpp"
#include "core/kernel/net/fabric_faults.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/cm/request_hook.hpp"
#include "core/rdma/iwpm/iwpm.hpp"
#include "drivers/iwarp/connection.hpp"
#include "drivers/iwarp/iwarp.hpp"

namespace verbsim::drivers::iwarp {
namespace {

using mock::AdapterLock;
using mock::driver_of;
using mock::module_call;
using transport::QueuePair;
using Phase = Connection::Phase;

constexpr engine::Nanoseconds mpa_timeout_ns = 10'000'000'000;
constexpr unsigned first_ephemeral_port = 49152;
constexpr unsigned ephemeral_ports = 8192;

/// Every op but the three on a QP's references may sleep.
Call sleeping_call(const char* function) {
    const Call call = module_call(function);
    check::might_sleep(call);
    return call;
}

bool is_internet(const sockaddr_storage& address) {
    return address.ss_family == AF_INET || address.ss_family == AF_INET6;
}

bool is_loopback(const sockaddr_storage& address) {
    constexpr kernel::IpAddress ipv6_loopback{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
    const kernel::IpAddress host = host_of(address);
    return host == ipv6_loopback || (kernel::is_ipv4(host) && host[12] == IN_LOOPBACKNET);
}

/// The interface that has the address; null if none does.
const net_device* interface_at(const sockaddr_storage& address, const net_device& own) {
    return is_loopback(address) ? &own : kernel::interface_with_address6(host_of(address).data());
}

/// Fills in what TCP would choose for a socket that is not fully bound.
sockaddr_storage complete_source(sockaddr_storage address, const net_device& interface, std::uintptr_t connection) {
    auto& ipv4 = reinterpret_cast<sockaddr_in&>(address);
    if (rdma::is_wildcard(address) && address.ss_family == AF_INET) {
        ipv4.sin_addr.s_addr = kernel::address_of(&interface);
    } else if (rdma::is_wildcard(address)) {
        const auto host = kernel::link_local_address_of(&interface);
        std::copy(host.begin(), host.end(), reinterpret_cast<sockaddr_in6&>(address).sin6_addr.s6_addr);
    }
    if (ipv4.sin_port == 0) {
        ipv4.sin_port = htons(static_cast<u16>(first_ephemeral_port + connection % ephemeral_ports));
    }
    return address;
}

bool has_allowed_depths(const Limits& limits, const iw_cm_conn_param& parameters) {
    return parameters.ird <= limits.max_qp_rd_atom && parameters.ord <= limits.max_qp_init_rd_atom;
}

void store_private_data(Connection& connection, const void* data, std::size_t bytes, Call call) {
    connection.private_data_len = static_cast<std::uint8_t>(bytes);
    if (bytes != 0) {
        check::use(data, bytes, check::Access::read, call);
        std::memcpy(connection.private_data.data(), data, bytes);
    }
}

int create_listen(iw_cm_id* id, int /*backlog*/) {
    const Call call = sleeping_call("iw_cm_listen");
    const sockaddr_storage& address = id->m_local_addr;
    const net_device& interface = driver_of(id->device).netdev;
    if (!is_internet(address)) {
        return -EAFNOSUPPORT;
    }
    if (!rdma::is_wildcard(address) && interface_at(address, interface) == nullptr) {
        return -EADDRNOTAVAIL;
    }
    id->add_ref(id);
    engine::switch_point(engine::Action::write, transport::switch_object(), call);
    Network& net = network();
    {
        const Guard held(net.guard);
        const Listener* rival = net.find_listener(&interface, address);
        // Each device has a wildcard of its own.
        if (rival == nullptr || (rival->interface != &interface && rdma::is_wildcard(address))) {
            net.listeners.push_back({id, &interface, address});
            return 0;
        }
    }
    id->rem_ref(id);
    return -EADDRINUSE;
}

int destroy_listen(iw_cm_id* id) {
    const Call call = sleeping_call("iw_destroy_cm_id");
    engine::switch_point(engine::Action::write, transport::switch_object(), call);
    Network& net = network();
    bool listened = false;
    {
        Guard held(net.guard);
        listened = std::erase_if(net.listeners, [id](const Listener& listener) { return listener.id == id; }) != 0;
        kernel::wait_until(net.listener_waiters, held,
                           {.call = call, .object = transport::switch_object(), .what = "a request to be queued"},
                           [&] { return net.busy_listener != id; });
    }
    if (listened) {
        id->rem_ref(id);
    }
    return 0;
}

/// TCP's handshake takes a round trip. Without it a connect would overtake the data that was sent before it.
void await_handshake() {
    constexpr engine::Nanoseconds microsecond = 1000;
    if (const unsigned long round_trip_us = 2 * kernel::fabric::longest_delay_ns() / microsecond; round_trip_us != 0) {
        usleep_range(round_trip_us, round_trip_us);
    }
}

/// As with siw's blocking TCP connect, a missing listener is an error at once.
int send_request(iw_cm_id* id, const iw_cm_conn_param& parameters, Call call) {
    mock::Driver& driver = driver_of(id->device);
    const AdapterLock lock(driver.adapter, call);
    QueuePair* queue_pair = driver.adapter.find_queue_pair(parameters.qpn);
    if (queue_pair == nullptr || (queue_pair->state() == IB_QPS_INIT && !is_idle(*queue_pair)) ||
        queue_pair->state() == IB_QPS_RTS) {
        return -EINVAL;
    }
    const net_device* target = interface_at(id->m_remote_addr, driver.netdev);
    if (!kernel::passes_traffic(&driver.netdev)) {
        return -ENETUNREACH;
    }
    if (target == nullptr || !kernel::passes_traffic(target)) {
        return -EHOSTUNREACH;
    }
    Network& net = network();
    const Guard held(net.guard);
    if (net.find_listener(target, id->m_remote_addr) == nullptr) {
        return -ECONNREFUSED;
    }
    const std::uintptr_t number = ++net.connections_made;
    Connection& connection =
        net.connections[number] = {.number = number,
                                   .active = {.id = id,
                                              .queue_pair = queue_pair,
                                              .interface = &driver.netdev,
                                              .address = complete_source(id->m_local_addr, driver.netdev, number),
                                              .qpn = queue_pair->number,
                                              .ird = static_cast<std::uint8_t>(parameters.ird),
                                              .ord = static_cast<std::uint8_t>(parameters.ord)},
                                   .passive = {.interface = target, .address = id->m_remote_addr},
                                   .mtu = driver.adapter.active_mtu,
                                   .deadline = engine::get().now() + mpa_timeout_ns};
    store_private_data(connection, parameters.private_data, parameters.private_data_len, call);
    bind_qp(*queue_pair, connection);
    net.attend_to(connection);
    return 0;
}

int connect(iw_cm_id* id, iw_cm_conn_param* parameters) {
    const Call call = sleeping_call("iw_cm_connect");
    if (parameters->private_data_len > UINT8_MAX) {
        return -EINVAL;
    }
    if (!has_allowed_depths(driver_of(id->device).adapter.traits.limits, *parameters)) {
        return -ENOMEM;
    }
    if (!is_internet(id->m_local_addr) || id->m_remote_addr.ss_family != id->m_local_addr.ss_family) {
        return -EAFNOSUPPORT;
    }
    await_handshake();
    rdma::call_request_hook(engine::get().now(), [id] {
        const net_device* target = interface_at(id->m_remote_addr, driver_of(id->device).netdev);
        const Guard held(network().guard);
        return target == nullptr || network().find_listener(target, id->m_remote_addr) != nullptr;
    });
    id->add_ref(id);
    const int error = send_request(id, *parameters, call);
    if (error != 0) {
        id->rem_ref(id);
    }
    return error;
}

/// Null if the peer has given up.
Connection* offer_to(const iw_cm_id* id) {
    Connection* connection = network().find(reinterpret_cast<std::uintptr_t>(id->provider_data));
    return connection != nullptr && connection->phase == Phase::offered ? connection : nullptr;
}

int send_reply(iw_cm_id* id, iw_cm_conn_param& parameters, Call call) {
    mock::Driver& driver = driver_of(id->device);
    const Limits& limits = driver.adapter.traits.limits;
    const AdapterLock lock(driver.adapter, call);
    Network& net = network();
    const Guard held(net.guard);
    Connection* connection = offer_to(id);
    if (connection == nullptr) {
        return -ECONNRESET;
    }
    net.attend_to(*connection);
    Side& active = connection->active;
    QueuePair* queue_pair = driver.adapter.find_queue_pair(parameters.qpn);
    const bool usable = queue_pair != nullptr && is_idle(*queue_pair) && has_allowed_depths(limits, parameters) &&
                        parameters.private_data_len <= UINT8_MAX;
    if (!usable || active.ord > limits.max_qp_rd_atom) {
        connection->phase = Phase::rejected;
        connection->private_data_len = 0;
        return usable ? -ENOMEM : -EINVAL;
    }
    // The depths are bent to fit the peer's, and the peer takes over the result.
    parameters.ord = std::min<u32>(parameters.ord, active.ird);
    parameters.ird = std::max<u32>(parameters.ird, active.ord);
    Side& passive = connection->passive;
    passive.id = id;
    passive.queue_pair = queue_pair;
    passive.interface = &driver.netdev;
    passive.qpn = queue_pair->number;
    passive.ird = active.ord = static_cast<std::uint8_t>(parameters.ird);
    passive.ord = active.ird = static_cast<std::uint8_t>(parameters.ord);
    connection->mtu = std::min(connection->mtu, driver.adapter.active_mtu);
    connection->phase = Phase::accepted;
    store_private_data(*connection, parameters.private_data, parameters.private_data_len, call);
    bind_qp(*queue_pair, *connection);
    start_qp(*connection, passive, active);
    return 0;
}

int accept(iw_cm_id* id, iw_cm_conn_param* parameters) {
    const Call call = sleeping_call("iw_cm_accept");
    id->add_ref(id);
    const int error = send_reply(id, *parameters, call);
    if (error != 0) {
        id->rem_ref(id);
    }
    return error;
}

int reject(iw_cm_id* id, const void* private_data, u8 bytes) {
    const Call call = sleeping_call("iw_cm_reject");
    engine::switch_point(engine::Action::write, transport::switch_object(), call);
    Network& net = network();
    const Guard held(net.guard);
    Connection* connection = offer_to(id);
    if (connection == nullptr) {
        return -ECONNRESET;
    }
    connection->phase = Phase::rejected;
    store_private_data(*connection, private_data, bytes, call);
    net.attend_to(*connection);
    return 0;
}

ib_qp* get_qp(ib_device* device, int number) {
    transport::Adapter& adapter = driver_of(device).adapter;
    const AdapterLock lock(adapter, module_call("iw_get_qp"), engine::Action::read);
    const QueuePair* queue_pair = adapter.find_queue_pair(static_cast<std::uint32_t>(number));
    return queue_pair != nullptr ? static_cast<ib_qp*>(queue_pair->owner) : nullptr;
}

template <class Change>
void change_references(ib_qp* qp, Call call, Change change) {
    const AdapterLock lock(driver_of(qp->device).adapter, call);
    if (QueuePair* queue_pair = mock::as<mock::Qp>(qp).queue_pair; check::use(qp, call) && queue_pair != nullptr) {
        change(*queue_pair);
    }
}

void add_ref(ib_qp* qp) {
    change_references(qp, module_call("iw_add_ref"), [](QueuePair& queue_pair) { ++queue_pair.stream.references; });
}

void rem_ref(ib_qp* qp) {
    change_references(qp, module_call("iw_rem_ref"), put_qp);
}

}  // namespace

void describe(ib_device& device, const mock::Driver& driver, ib_device_ops& ops) {
    rdma::iw_cm_init();
    std::string_view(driver.netdev.name).copy(device.iw_ifname, sizeof(device.iw_ifname) - 1);
    device.iw_driver_flags = driver.adapter.traits.port_mapping ? 0 : IW_F_NO_PORT_MAP;
    ops.iw_create_listen = create_listen;
    ops.iw_destroy_listen = destroy_listen;
    ops.iw_connect = connect;
    ops.iw_accept = accept;
    ops.iw_reject = reject;
    ops.iw_get_qp = get_qp;
    ops.iw_add_ref = add_ref;
    ops.iw_rem_ref = rem_ref;
}

/// Only a connection takes a QP to RTS, and nothing brings one back from ERR. SQD stands for CLOSING and SQE for
/// TERMINATE. Any other change, and every attribute but the state, is accepted and ignored.
int modify_qp(QueuePair& queue_pair, const ib_qp_attr& changes, int mask) {
    if ((mask & IB_QP_STATE) == 0) {
        return 0;
    }
    const ib_qp_state next = changes.qp_state;
    if (static_cast<unsigned>(next) > IB_QPS_ERR || (next == IB_QPS_RTS && queue_pair.state() == IB_QPS_INIT)) {
        return -EINVAL;
    }
    if (next == IB_QPS_ERR || (next > IB_QPS_RTS && queue_pair.state() == IB_QPS_RTS)) {
        const bool cuts_a_send = next == IB_QPS_SQD && !queue_pair.sends.empty();
        queue_pair.stream.ended_in = cuts_a_send ? IB_QPS_ERR : next;
        queue_pair.fail();
    }
    return 0;
}

void retire_qp(QueuePair& queue_pair, Guard& held, Call call) {
    if (queue_pair.stream.references == 0) {
        return;
    }
    queue_pair.fail();
    kernel::wait_until(queue_pair.stream.waiters, held,
                       {.call = call,
                        .object = transport::switch_object(),
                        .what = "iw_cm to let go of the QP, which it does on iw_cm_wq when the connection has closed"},
                       [&] { return queue_pair.stream.references == 0; });
}

}  // namespace verbsim::drivers::iwarp
