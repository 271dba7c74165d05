// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Port spaces, and who may share a port.
#include <optional>

#include "core/abi/slab.h"
#include "core/base/export.hpp"
#include "core/engine/engine.hpp"
#include "core/rdma/cma/id.hpp"
#include "core/rdma/leaf_locks.hpp"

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

/// An InfiniBand address names its port space in its service id, which this completes.
std::optional<rdma_ucm_port_space> port_space_of(Id& id) {
    if (id.source().family() != AF_IB) {
        const bool known =
            id.ps == RDMA_PS_TCP || id.ps == RDMA_PS_UDP || id.ps == RDMA_PS_IPOIB || id.ps == RDMA_PS_IB;
        return known ? std::optional(id.ps) : std::nullopt;
    }
    constexpr u64 space_bits = ~u64{0xffff};
    IbAddress& address = id.source().ib;
    const u64 mask = be64toh(address.service_id_mask) & space_bits;
    for (const rdma_ucm_port_space space : {RDMA_PS_IB, RDMA_PS_TCP, RDMA_PS_UDP}) {
        if ((id.ps == RDMA_PS_IB || id.ps == space) &&
            (be64toh(address.service_id) & mask) == (service_of(space, 0) & mask)) {
            address.service_id = htobe64(service_of(space, id.source().port()));
            address.service_id_mask |= htobe64(space_bits);
            return space;
        }
    }
    return std::nullopt;
}

u64 source_service(Id& id) {
    const IpAddress& source = id.source();
    return source.family() == AF_IB ? be64toh(source.ib.service_id) : service_of(id.ps, source.port());
}

int take_port(Id& id) {
    constexpr u16 first_unprivileged_port = 1024;
    const auto space = port_space_of(id);
    if (!space) {
        return -EPROTONOSUPPORT;
    }
    if (id.is_unprivileged && id.source().port() != 0 && id.source().port() < first_unprivileged_port) {
        return -EACCES;
    }
    const MutexGuard held(globals().lock);
    if (id.source().port() == 0) {
        id.source().set_port(unused_port(*space));
    }
    const int error = id.source().port() == 0 ? -EADDRNOTAVAIL : check_port(id, id.reuse_address);
    if (error == 0) {
        id.service = source_service(id);
        if (!globals().port_owners.contains(id.service)) {
            might_alloc(GFP_KERNEL);
            pass_through(LeafLock::ports);
        }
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
        // A GID could only be that of an InfiniBand port, and there is none.
        int error = source.is_ip() ? rdma_translate_ip(&source.any, &id.link()) : -ENODEV;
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
    const auto owners = globals().port_owners.find(source_service(id));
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
    const MutexGuard held(globals().lock);
    const auto owners = globals().port_owners.find(id.service);
    std::erase(owners->second, &id);
    if (owners->second.empty()) {
        pass_through(LeafLock::ports);
        globals().port_owners.erase(owners);
    }
}

int bind_address(Id& id, const IpAddress& source, const IpAddress& destination) {
    if (rdma_addr_size(&source.any) == 0) {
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

void allow_low_ports(rdma_cm_id& id, bool allowed) {
    static_cast<Id&>(id).is_unprivileged = !allowed;
}

extern "C" int rdma_bind_addr(rdma_cm_id* cm_id, sockaddr* address) {
    Id* id = live_id(cm_id, caller());
    return id != nullptr ? bind_address(*id, IpAddress::from(address), id->destination()) : -EINVAL;
}

VERBSIM_EXPORT(rdma_bind_addr);

}  // namespace verbsim::rdma::cma
