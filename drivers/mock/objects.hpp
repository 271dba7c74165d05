// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cerrno>

#include "core/abi/notifier.h"
#include "core/abi/rdma/umem.h"
#include "drivers/mock/interrupt.hpp"
#include "drivers/transport/adapter.hpp"

/// The driver of the mock devices: ib_core's ops, over a `transport::Adapter`.
///
/// Each structure here starts with ib_core's own, and is kmalloc memory that a consumer's bug can free or overwrite.
/// What the adapter works on is therefore kept apart, in the arena, and the pointer to it is cleared at the end.
///
/// An op that is given an `ib_udata` acts for a process. It makes the same object as for the kernel, and then gives
/// that the shared queues of drivers/user/, which the object owns.
namespace verbsim::drivers::mock {

using engine::module_call;
using AdapterLock = transport::Adapter::Lock;
using DoorbellLock = transport::Adapter::DoorbellLock;

inline constexpr std::uint32_t only_port = 1;

/// How many objects of each kind exist.
struct Census {
    std::uint32_t pd = 0;
    std::uint32_t ah = 0;
    std::uint32_t cq = 0;
    std::uint32_t qp = 0;
    std::uint32_t srq = 0;
    std::uint32_t mr = 0;
    std::uint32_t mw = 0;

    friend bool operator==(const Census&, const Census&) = default;
};

struct Ah;

/// The adapter's Guard covers all of it.
struct Driver {
    struct Event {
        ib_event_type type;
        void* object;
    };

    Driver(const Traits& traits, net_device& netdev, ib_device& device);

    /// Drops the events about an object, and waits for a handler that may have taken one already.
    void forget_events(Guard& held, const void* object, Call call);

    /// First, so that the notifier finds its way back.
    notifier_block notifier{};
    ib_device& device;
    net_device& netdev;
    transport::Adapter adapter;
    /// Unless the profile has `virtual_dma`, the device is its own `dma_device`, with these.
    kernel::iommu::Translator bus{device.dev};
    u64 dma_mask = UINT64_MAX;
    device_dma_parameters dma_limits{.max_segment_size = UINT32_MAX};
    Census census;
    /// By the numbers that processes put in their requests.
    transport::Table<Ah> user_ahs{1};
    bool port_active = false;
    transport::Ring<Event> events;
    Interrupt event_interrupt;
};

struct Device {
    ib_device base;
    Driver* driver;
};

struct CompletionState {
    CompletionState(transport::Adapter& adapter, ib_cq& owner, std::uint32_t depth, void (*handler)(void* cq))
        : cq(&owner), queue(adapter, this, depth), interrupt("CQ interrupt", adapter.guard, handler, &owner) {}

    ib_cq* cq;
    transport::CompletionQueue queue;
    Interrupt interrupt;
    /// How many work queues complete here.
    std::uint32_t users = 0;
    /// Since it last gave a completion or was armed.
    std::uint32_t empty_polls = 0;
};

struct Cq {
    ib_cq base;
    CompletionState* state;
};

struct Qp {
    ib_qp base;
    transport::QueuePair* queue_pair;
};

struct Srq {
    ib_srq base;
    transport::ReceiveQueue* queue;
    std::uint32_t users;
};

struct Ah {
    ib_ah base;
    rdma_ah_attr attributes;
    kernel::UdpHeaders route;
    /// 0 for the kernel's.
    std::uint32_t user_number;
};

struct Mr {
    ib_mr base;
    transport::Region* region;
    ib_umem* umem;
    /// What `ib_map_mr_sg` left for the next IB_WR_REG_MR.
    arena::Vector<std::uint64_t> pages;
    std::uint32_t max_pages;
};

struct Mw {
    ib_mw base;
    transport::Region* region;
};

/// Ours around ib_core's.
template <class Outer>
Outer& as(decltype(Outer::base)* object) {
    return *reinterpret_cast<Outer*>(object);
}

inline Driver& driver_of(ib_device* device) {
    return *as<Device>(device).driver;
}

/// Counts one more object, unless there are `limit` already.
inline bool admit(std::uint32_t& count, std::uint32_t limit) {
    return count < limit && ++count != 0;
}

/// The depth that a queue gets.
std::uint32_t queue_depth(const Traits& traits, std::uint32_t asked);

/// Whether an address vector is one that a RoCE port can use.
bool is_routable(const rdma_ah_attr& attributes);
kernel::UdpHeaders route_of(const Driver& driver, const rdma_ah_attr& attributes);

/// Fills in what the specification defines, and treats the other fields as the quirks say.
void describe_completion(ib_wc& wc, const transport::Completion& completion, const Quirks& quirks);

// Each adds its file's ops.
void add_ah_ops(ib_device_ops& ops, const Traits& traits);
void add_counter_ops(ib_device_ops& ops, const Traits& traits);
void add_cq_ops(ib_device_ops& ops, const Traits& traits);
void add_drain_ops(ib_device_ops& ops, const Traits& traits);
void add_mr_ops(ib_device_ops& ops, const Traits& traits);
void add_post_ops(ib_device_ops& ops, const Traits& traits);
void add_qp_ops(ib_device_ops& ops, const Traits& traits);
void add_query_ops(ib_device_ops& ops, const Traits& traits);
void add_srq_ops(ib_device_ops& ops, const Traits& traits);

/// From the interface's MTU.
ib_mtu active_mtu_of(const Driver& driver);

/// Posts each request of a list with `post`, until one fails.
template <class Request, class Post>
int post_each(const Request* request, const Request** bad_request, Call call, Post post) {
    for (; request != nullptr; request = request->next) {
        check::use(request, sizeof(Request), check::Access::read, call);
        if (const int error = post(*request); error != 0) {
            *bad_request = request;
            return error;
        }
    }
    return 0;
}

/// A request's list, once `num_sge` is known to be in range.
template <class Request>
std::span<const ib_sge> list_of(const Request& request, Call call) {
    const std::span<const ib_sge> list(request.sg_list, static_cast<std::size_t>(request.num_sge));
    check::use(list.data(), list.size_bytes(), check::Access::read, call);
    return list;
}

}  // namespace verbsim::drivers::mock
