// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Resolves IP addresses to interfaces and MAC addresses.
#include "core/rdma/addr.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/abi/rcu.h"
#include "core/abi/rdma/verbs.h"
#include "core/abi/slab.h"
#include "core/abi/workqueue.h"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/deferred/workqueue.hpp"
#include "core/kernel/named_locks.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/kernel/net/route.hpp"
#include "core/kernel/sched/completion.hpp"

namespace verbsim::rdma {
namespace {

constexpr int default_hop_limit = 64;

struct Request {
    delayed_work work;
    IpAddress source;
    IpAddress destination;
    rdma_dev_addr* link;
    rdma_resolve_ip_callback callback;
    void* context;
    bool by_gid;
    /// -ENODATA while the neighbour has not answered.
    int status;
};

struct Resolver {
    workqueue_struct* queue = kernel::make_permanent_queue("ib_addr", WQ_UNBOUND | __WQ_ORDERED, 1);
    lock_class_key work_key{};
    lock_class_key timer_key{};
    /// Guards `pending`. Whoever takes a request out of that frees it.
    kernel::NamedSpinlock lock{"lock"};
    arena::Vector<Request*> pending;
};

net_device* owner_of(const IpAddress& address) {
    return address.is_ip() ? kernel::interface_with_address6(address.gid().raw) : nullptr;
}

kernel::IpAddress bytes_of(const IpAddress& address) {
    return std::bit_cast<kernel::IpAddress>(address.gid());
}

/// Under RCU. The interface through which `destination` is reached, or null.
net_device* find_route(const IpAddress& destination, int bound_index) {
    const kernel::IpAddress bytes = bytes_of(destination);
    return destination.family() == AF_INET6 && kernel::is_ipv4(bytes) ? nullptr
                                                                      : kernel::interface_towards(bytes, bound_index);
}

/// Under RCU.
void choose_source(IpAddress& source, const IpAddress& destination, const net_device& interface) {
    const auto chosen = std::bit_cast<in6_addr>(kernel::source_towards(bytes_of(destination), interface));
    if (source.family() == AF_INET6) {
        source.v6.sin6_addr = chosen;
    } else {
        source.v4.sin_addr.s_addr = chosen.s6_addr32[3];
    }
}

bool find_neighbour(const IpAddress& destination, const net_device& interface, unsigned char* mac) {
    const auto found = kernel::neighbour_of(bytes_of(destination), interface);
    if (found) {
        std::copy(found->begin(), found->end(), mac);
    }
    return found.has_value();
}

/// Under RCU.
int look_up(Request& request) {
    rdma_dev_addr& link = *request.link;
    int bound_index = link.bound_dev_if;
    if (request.by_gid) {
        const net_device* own =
            link.sgid_attr != nullptr ? rdma_read_gid_attr_ndev_rcu(link.sgid_attr) : ERR_PTR<net_device>(-EINVAL);
        if (IS_ERR(own)) {
            return PTR_ERR(own);
        }
        bound_index = own->ifindex;
    }
    if (request.source.family() == AF_INET && request.source.is_wildcard() && request.source.v4.sin_addr.s_addr != 0) {
        return -EINVAL;
    }
    if (request.source.family() == AF_INET && !request.source.is_zero() && owner_of(request.source) == nullptr) {
        return -ENETUNREACH;
    }
    const net_device* interface = find_route(request.destination, bound_index);
    if (interface == nullptr) {
        return -ENETUNREACH;
    }
    if (request.source.is_zero()) {
        choose_source(request.source, request.destination, *interface);
    }
    copy_interface(link, *interface);
    link.hoplimit = default_hop_limit;
    link.network = RDMA_NETWORK_IB;
    return find_neighbour(request.destination, *interface, link.dst_dev_addr) ? 0 : -ENODATA;
}

int addr_resolve(Request& request) {
    rcu_read_lock();
    const int status = look_up(request);
    rcu_read_unlock();
    if (request.by_gid) {
        // The GID's interface is only borrowed for the look-up.
        request.link->bound_dev_if = 0;
    }
    return status;
}

template <class Predicate>
Request* take_request(Predicate wanted) {
    auto& resolver = arena::part<Resolver>();
    spin_lock_bh(&resolver.lock);
    const auto found = std::find_if(resolver.pending.begin(), resolver.pending.end(), wanted);
    Request* request = found != resolver.pending.end() ? *found : nullptr;
    if (request != nullptr) {
        resolver.pending.erase(found);
    }
    spin_unlock_bh(&resolver.lock);
    return request;
}

[[gnu::noinline]] void process_one_req(work_struct* work) {
    Request& request = *reinterpret_cast<Request*>(work);
    if (request.status != 0) {
        request.status = addr_resolve(request) == 0 ? 0 : -ETIMEDOUT;
    }
    request.callback(request.status, &request.source.any, request.link, request.context);
    kfree(take_request([&](const Request* other) { return other == &request; }));
}

IpAddress address_of_gid(const ib_gid& gid) {
    IpAddress address{};
    if (verbsim_gid_is_ipv4(&gid)) {
        address.v4.sin_family = AF_INET;
        std::memcpy(&address.v4.sin_addr, &gid.raw[12], sizeof(address.v4.sin_addr));
    } else {
        address.v6.sin6_family = AF_INET6;
        std::memcpy(&address.v6.sin6_addr, gid.raw, sizeof(gid));
    }
    return address;
}

bool has_16_bytes(sa_family_t family) {
    return family == AF_INET6 || family == AF_IB;
}

std::size_t size_of_family(sa_family_t family) {
    if (family == AF_IB) {
        return sizeof(IbAddress);
    }
    return family == AF_INET ? sizeof(sockaddr_in) : family == AF_INET6 ? sizeof(sockaddr_in6) : 0;
}

}  // namespace

IpAddress IpAddress::from(const sockaddr* address) {
    IpAddress copy{};
    copy.any.sa_family = address->sa_family;
    std::memcpy(&copy, address, size_of_family(address->sa_family));
    return copy;
}

u16 IpAddress::port() const {
    if (family() == AF_IB) {
        return static_cast<u16>(be64toh(ib.service_id & ib.service_id_mask));
    }
    return is_ip() ? ntohs(v4.sin_port) : 0;
}

void IpAddress::set_port(u16 port) {
    if (family() == AF_IB) {
        ib.service_id = (ib.service_id & ib.service_id_mask) | htobe64(port);
        ib.service_id_mask = ~u64{0};
    } else {
        v4.sin_port = htons(port);
    }
}

bool IpAddress::is_zero() const {
    return family() == AF_INET ? v4.sin_addr.s_addr == 0
                               : has_16_bytes(family()) && IN6_IS_ADDR_UNSPECIFIED(&v6.sin6_addr);
}

bool IpAddress::is_wildcard() const {
    return is_zero() || (family() == AF_INET ? ntohl(v4.sin_addr.s_addr) >> 24U == IN_LOOPBACKNET
                                             : has_16_bytes(family()) && IN6_IS_ADDR_LOOPBACK(&v6.sin6_addr));
}

bool IpAddress::is_link_local() const {
    return family() == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&v6.sin6_addr);
}

bool IpAddress::same_host(const IpAddress& other) const {
    return family() == other.family() && std::memcmp(gid().raw, other.gid().raw, sizeof(ib_gid)) == 0 &&
           (!is_link_local() || v6.sin6_scope_id == other.v6.sin6_scope_id);
}

ib_gid IpAddress::gid() const {
    ib_gid gid{};
    if (has_16_bytes(family())) {
        std::memcpy(gid.raw, &v6.sin6_addr, sizeof(gid));
    } else if (family() == AF_INET) {
        gid.raw[10] = gid.raw[11] = 0xff;
        std::memcpy(&gid.raw[12], &v4.sin_addr, sizeof(v4.sin_addr));
    }
    return gid;
}

void copy_interface(rdma_dev_addr& link, const net_device& interface) {
    link.dev_type = interface.type;
    link.bound_dev_if = interface.ifindex;
    std::memcpy(link.src_dev_addr, interface.dev_addr, interface.addr_len);
    std::memcpy(link.broadcast, interface.broadcast, interface.addr_len);
}

int find_mac_address(const ib_gid& source, const ib_gid_attr* own, const ib_gid& target, rdma_dev_addr& found,
                     Call call) {
    constexpr unsigned long timeout_ms = 1000;
    struct Answer {
        completion given{};
        int status = 0;
    } answer;
    const auto resolve_cb = [](int status, sockaddr* /*source*/, rdma_dev_addr* /*link*/, void* context) {
        static_cast<Answer*>(context)->status = status;
        complete(&static_cast<Answer*>(context)->given);
    };
    IpAddress from = address_of_gid(source);
    const IpAddress to = address_of_gid(target);
    found = {};
    found.net = kernel::initial_net();
    found.sgid_attr = own;
    if (const int error =
            rdma_resolve_ip(&from.any, &to.any, &found, timeout_ms, resolve_cb, own != nullptr, &answer)) {
        return error;
    }
    kernel::wait_for_one(answer.given, "the ordered workqueue ib_addr to look up a MAC address", call);
    return answer.status;
}

extern "C" {

int rdma_addr_size(const sockaddr* address) {
    return static_cast<int>(size_of_family(address->sa_family));
}

int rdma_translate_ip(const sockaddr* address, rdma_dev_addr* link) {
    const bool bound = link->bound_dev_if != 0;
    rcu_read_lock();
    const net_device* interface =
        bound ? dev_get_by_index_rcu(kernel::initial_net(), link->bound_dev_if) : owner_of(IpAddress::from(address));
    if (interface != nullptr) {
        copy_interface(*link, *interface);
    }
    rcu_read_unlock();
    if (interface == nullptr) {
        return bound ? -ENODEV : -EADDRNOTAVAIL;
    }
    return 0;
}

int rdma_resolve_ip(sockaddr* source, const sockaddr* destination, rdma_dev_addr* link, unsigned long timeout_ms,
                    rdma_resolve_ip_callback callback, bool resolve_by_gid_attr, void* context) {
    const Call call = caller();
    check::might_sleep(call);
    if (!check::use(link, call) || link->net == nullptr ||
        (source != nullptr && source->sa_family != destination->sa_family)) {
        return -EINVAL;
    }
    auto& resolver = arena::part<Resolver>();
    auto* request =
        new (kmalloc(sizeof(Request), GFP_KERNEL)) Request{{},
                                                           source != nullptr ? IpAddress::from(source) : IpAddress{},
                                                           IpAddress::from(destination),
                                                           link,
                                                           callback,
                                                           context,
                                                           resolve_by_gid_attr};
    request->source.any.sa_family = destination->sa_family;
    const int status = request->status = addr_resolve(*request);
    if (status != 0 && status != -ENODATA) {
        kfree(request);
        return status;
    }
    __init_work_key(&request->work.work, process_one_req, "(work_completion)(&(&req->work)->work)", &resolver.work_key);
    init_timer_key(&request->work.timer, delayed_work_timer_fn, TIMER_IRQSAFE, "(&(&req->work)->timer)",
                   &resolver.timer_key);
    spin_lock_bh(&resolver.lock);
    resolver.pending.push_back(request);
    queue_delayed_work(resolver.queue, &request->work, status == 0 ? 0 : ticks_of(static_cast<unsigned>(timeout_ms)));
    spin_unlock_bh(&resolver.lock);
    return 0;
}

void rdma_addr_cancel(rdma_dev_addr* link) {
    if (Request* request = take_request([link](const Request* other) { return other->link == link; })) {
        cancel_delayed_work_sync(&request->work);
        kfree(request);
    }
}

int ib_init_ah_attr_from_path(ib_device* device, u32 port, sa_path_rec* path, rdma_ah_attr* attr,
                              const ib_gid_attr* sgid_attr) {
    check::might_sleep(caller());
    *attr = {.sl = path->sl, .static_rate = path->rate, .port_num = port, .type = rdma_ah_find_type(device, port)};
    if (attr->type == RDMA_AH_ATTR_TYPE_ROCE) {
        std::memcpy(attr->roce.dmac, path->roce.dmac, ETH_ALEN);
    } else {
        rdma_ah_set_dlid(attr, ntohs(path->ib.dlid));
        if (path->hop_limit == 0) {
            return 0;
        }
    }
    if (sgid_attr != nullptr) {
        rdma_hold_gid_attr(sgid_attr);
    } else {
        sgid_attr = rdma_find_gid_by_port(device, &path->sgid, gid_type_of(*path), port, nullptr);
        if (IS_ERR(sgid_attr)) {
            return PTR_ERR(sgid_attr);
        }
    }
    rdma_move_grh_sgid_attr(attr, &path->dgid, ntohl(path->flow_label), path->hop_limit, path->traffic_class,
                            sgid_attr);
    return 0;
}

}  // extern "C"

VERBSIM_EXPORT(rdma_addr_size);
VERBSIM_EXPORT(rdma_translate_ip);
VERBSIM_EXPORT(rdma_resolve_ip);
VERBSIM_EXPORT(rdma_addr_cancel);
VERBSIM_EXPORT(ib_init_ah_attr_from_path);

}  // namespace verbsim::rdma
