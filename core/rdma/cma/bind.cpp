// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Port spaces, and who may share a port.
#include "core/base/export.hpp"
#include "core/engine/engine.hpp"
#include "core/rdma/cma/id.hpp"

namespace verbsim::rdma::cma {
namespace {

/// Linux's default ip_local_port_range.
constexpr unsigned first_ephemeral_port = 32768;
constexpr unsigned ephemeral_ports = 61000 - first_ephemeral_port;

/// Needs the global lock. 0 if all are taken.
u16 unused_port(rdma_ucm_port_space space) {
    const auto start = static_cast<unsigned>(engine::get().entropy() % ephemeral_ports);
    for (unsigned offset = 0; offset < ephemeral_ports; ++offset) {
        const auto port = static_cast<u16>(first_ephemeral_port + (start + offset) % ephemeral_ports);
        if (!globals().port_owners.contains(service_of(space, port))) {
            return port;
        }
    }
    return 0;
}

int take_port(Id& id) {
    if (id.ps != RDMA_PS_TCP && id.ps != RDMA_PS_UDP && id.ps != RDMA_PS_IPOIB && id.ps != RDMA_PS_IB) {
        return -EPROTONOSUPPORT;
    }
    const MutexHeld held(globals().lock);
    if (id.source().port() == 0) {
        id.source().set_port(unused_port(id.ps));
    }
    const int error = id.source().port() == 0 ? -EADDRNOTAVAIL : check_port(id, id.reuse_address);
    if (error == 0) {
        id.service = service_of(id.ps, id.source().port());
        globals().port_owners[id.service].push_back(&id);
    }
    return error;
}

int take_address(Id& id, const IpAddress& source, const IpAddress& destination) {
    if (source.is_link_local()) {
        if (source.v6.sin6_scope_id == 0) {
            return -EINVAL;
        }
        id.link().bound_dev_if = static_cast<int>(source.v6.sin6_scope_id);
    }
    id.source() = source;
    if (!source.is_wildcard()) {
        int error = rdma_translate_ip(&source.any, &id.link());
        error = error != 0 ? error : attach_by_source(id);
        if (error != 0) {
            return error;
        }
    }
    if (!id.family_only_is_set) {
        id.family_only = source.family() == AF_INET;
    }
    id.destination() = destination;
    id.destination().any.sa_family = source.family();
    const int error = take_port(id);
    if (id.bound_device != nullptr) {
        error != 0 ? detach(id) : track(id);
    }
    return error;
}

}  // namespace

int check_port(Id& id, bool reuse) {
    const auto owners = globals().port_owners.find(service_of(id.ps, id.source().port()));
    if (owners == globals().port_owners.end()) {
        return 0;
    }
    for (auto next = owners->second.rbegin(); next != owners->second.rend(); ++next) {
        Id& other = **next;
        const bool apart = id.family_only && other.family_only && id.source().family() != other.source().family();
        if (&other == &id || apart || (reuse && other.reuse_address)) {
            continue;
        }
        if (id.source().is_wildcard() || other.source().is_wildcard()) {
            return -EADDRNOTAVAIL;
        }
        if (id.source().same_host(other.source())) {
            return -EADDRINUSE;
        }
    }
    return 0;
}

void release_port(Id& id) {
    if (id.service == 0) {
        return;
    }
    const MutexHeld held(globals().lock);
    const auto owners = globals().port_owners.find(id.service);
    std::erase(owners->second, &id);
    if (owners->second.empty()) {
        globals().port_owners.erase(owners);
    }
}

int bind_address(Id& id, const IpAddress& source, const IpAddress& destination) {
    if (!source.is_ip()) {
        return -EAFNOSUPPORT;
    }
    if (!change_state(id, State::idle, State::addr_bound)) {
        return -EINVAL;
    }
    const int error = take_address(id, source, destination);
    if (error != 0) {
        change_state(id, State::addr_bound, State::idle);
    }
    return error;
}

extern "C" int rdma_bind_addr(rdma_cm_id* cm_id, sockaddr* address) {
    Id* id = live_id(cm_id, caller());
    return id != nullptr ? bind_address(*id, IpAddress::from(address), id->destination()) : -EINVAL;
}

VERBSIM_EXPORT(rdma_bind_addr);

}  // namespace verbsim::rdma::cma
