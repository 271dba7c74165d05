// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "drivers/transport/ring.hpp"
#include "drivers/transport/shared_queue.hpp"

namespace verbsim::drivers::transport {

/// A QP's own receive queue, or an SRQ. Use it under the adapter's Guard.
struct ReceiveQueue {
    /// What the adapter's hooks are given for an SRQ.
    void* owner = nullptr;
    /// The protection domain of its buffers.
    const void* domain = nullptr;
    std::uint32_t depth = 0;
    std::uint32_t max_sge = 0;
    /// IB_EVENT_SRQ_LIMIT_REACHED is raised, once, when a message leaves fewer requests than this.
    std::uint32_t limit = 0;
    Ring<ReceiveRequest> requests;
    /// If set, requests come from there and not from `post`.
    SharedReceives* shared = nullptr;

    /// Whether at least so many requests wait. `count` is not 0.
    [[nodiscard]] bool holds(std::uint32_t count) const {
        return shared != nullptr ? shared->holds(count) : requests.size() >= count;
    }

    /// Moves the oldest, of which there is one, to `request`.
    void take(ReceiveRequest& request) {
        if (shared != nullptr) {
            shared->fetch(request);
            request.length = length_of(request.list);
        } else {
            ReceiveRequest& oldest = requests.front();
            request.id = oldest.id;
            request.length = oldest.length;
            request.call = oldest.call;
            request.list.swap(oldest.list);
            requests.pop();
        }
    }

    /// The caller has checked that there is room.
    void post(std::uint64_t id, std::span<const ib_sge> list, Call call) {
        ReceiveRequest& request = requests.push();
        request.id = id;
        copy_list(request.list, list);
        request.length = length_of(list);
        request.call = call;
    }
};

}  // namespace verbsim::drivers::transport
