// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Listeners, on one device or on all.
#include "core/base/export.hpp"
#include "core/rdma/cma/id.hpp"

namespace verbsim::rdma::cma {
namespace {

int start_listening(Id& id) {
    if (!id.uses_ib_cm()) {
        return listen_on_iwarp(id);
    }
    listen_on_roce(id);
    return 0;
}

/// Needs the global lock. Afterwards neither a removal nor a request can find the hidden ids, which are the caller's.
arena::Vector<Id*> withdraw(Id& wildcard) {
    std::erase(globals().wildcard_listeners, &wildcard);
    for (Id* hidden : wildcard.per_device) {
        std::erase(hidden->bound_device->ids, hidden);
    }
    return std::exchange(wildcard.per_device, {});
}

[[gnu::noinline]] int cma_listen_on_all(Id& wildcard) {
    int error = 0;
    arena::Vector<Id*> failed;
    {
        const MutexGuard held(globals().lock);
        globals().wildcard_listeners.push_back(&wildcard);
        for (Device* device : globals().devices) {
            error = error != 0 ? error : listen_on_device(wildcard, *device);
        }
        if (error != 0) {
            failed = withdraw(wildcard);
        }
    }
    for (Id* hidden : failed) {
        rdma_destroy_id(hidden);
    }
    return error;
}

/// A listener shares its port with nobody.
int stop_reusing(Id& id) {
    if (!id.reuse_address) {
        return 0;
    }
    const MutexGuard held(globals().lock);
    const int error = check_port(id, false);
    id.reuse_address = error != 0;
    return error;
}

bool takes_requests_for(Id& id, IpAddress address) {
    if (id.source().family() == AF_IB) {
        return false;
    }
    if (id.source().is_wildcard()) {
        return !id.family_only || id.source().family() == address.family();
    }
    if (address.is_link_local()) {
        // A request names no scope: the device that it came to is what counts.
        address.v6.sin6_scope_id = id.source().v6.sin6_scope_id;
    }
    return id.source().same_host(address);
}

}  // namespace

int listen_on_device(Id& wildcard, Device& device) {
    if (wildcard.source().family() == AF_IB && !verbsim_port_has(device.device, 1, RDMA_CORE_CAP_IB_CM)) {
        return 0;
    }
    Id& hidden = create_id(wildcard.link().net, nullptr, nullptr, wildcard.ps, wildcard.qp_type, &wildcard, caller());
    wildcard.users.get();
    wildcard.per_device.push_back(&hidden);
    hidden.wildcard = &wildcard;
    hidden.state = State::listen;
    hidden.source() = wildcard.source();
    hidden.family_only = wildcard.family_only;
    hidden.backlog = wildcard.backlog;
    hidden.options.tos = options_of(wildcard).tos;
    attach(hidden, device, 0);
    track(hidden);
    return start_listening(hidden);
}

void cancel_listens(Id& wildcard) {
    arena::Vector<Id*> hidden_ids;
    {
        const MutexGuard held(globals().lock);
        hidden_ids = withdraw(wildcard);
    }
    for (Id* hidden : hidden_ids) {
        rdma_destroy_id(hidden);
    }
}

Id* find_listener(const ib_device& device, u64 service, const IpAddress& address) {
    const MutexGuard held(globals().lock);
    const auto owners = globals().port_owners.find(service);
    if (owners == globals().port_owners.end()) {
        return nullptr;
    }
    for (auto next = owners->second.rbegin(); next != owners->second.rend(); ++next) {
        if (!takes_requests_for(**next, address)) {
            continue;
        }
        Id* found = (*next)->device == &device ? *next : nullptr;
        for (Id* hidden : (*next)->per_device) {
            found = hidden->device == &device ? hidden : found;
        }
        if (found != nullptr) {
            found->users.get();
            return found;
        }
    }
    return nullptr;
}

extern "C" int rdma_listen(rdma_cm_id* cm_id, int backlog) {
    Id* id = live_id(cm_id, caller());
    if (id == nullptr) {
        return -EINVAL;
    }
    if (!change_state(*id, State::addr_bound, State::listen)) {
        IpAddress any{};
        any.v4.sin_family = AF_INET;
        if (const int error = bind_address(*id, any, id->destination())) {
            return error;
        }
        if (!change_state(*id, State::addr_bound, State::listen)) {
            return -EINVAL;
        }
    }
    id->backlog = backlog;
    int error = stop_reusing(*id);
    if (error == 0) {
        error = id->bound_device != nullptr ? start_listening(*id) : cma_listen_on_all(*id);
    }
    if (error != 0) {
        change_state(*id, State::listen, State::addr_bound);
    }
    return error;
}

VERBSIM_EXPORT(rdma_listen);

}  // namespace verbsim::rdma::cma
