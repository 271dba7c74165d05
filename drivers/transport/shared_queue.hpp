// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "drivers/transport/work.hpp"

/// Queues whose entries lie in a process's memory, in a format that the transport need not know.
///
/// The process may write anything there at any time. So an implementation reads each field once, keeps its own copy of
/// every size and position, and turns nonsense into a request that fails. The adapter calls them under its Guard.
namespace verbsim::drivers::transport {

class SharedQueue {
public:
    explicit SharedQueue(std::uint32_t depth) : depth(depth) {}
    SharedQueue(const SharedQueue&) = delete;
    SharedQueue& operator=(const SharedQueue&) = delete;
    virtual ~SharedQueue() = default;

    // NOLINTNEXTLINE(misc-new-delete-overloads,cert-dcl54-cpp): the arena needs the size.
    static void* operator new(std::size_t bytes) { return arena::allocate(bytes); }
    static void operator delete(void* memory, std::size_t bytes) { arena::release(memory, bytes); }

    const std::uint32_t depth;
};

class SharedSends : public SharedQueue {
public:
    using SharedQueue::SharedQueue;

    [[nodiscard]] virtual bool has_request() const = 0;
    /// Takes the next request. `request` comes with default values and empty lists.
    virtual void fetch(const QueuePair& queue_pair, SendRequest& request) = 0;
    /// The oldest that was fetched has finished; its completion follows.
    virtual void retire() = 0;
    /// Forgets all requests, fetched or not.
    virtual void discard() = 0;
};

class SharedReceives : public SharedQueue {
public:
    using SharedQueue::SharedQueue;

    /// Whether at least so many requests wait. `count` is not 0.
    [[nodiscard]] virtual bool holds(std::uint32_t count) const = 0;
    /// Takes the next request's id and list.
    virtual void fetch(ReceiveRequest& request) = 0;
    virtual void discard() = 0;
};

class SharedCompletions : public SharedQueue {
public:
    using SharedQueue::SharedQueue;

    [[nodiscard]] virtual bool has_room() const = 0;
    /// True if the process has asked, in the queue itself, to be notified of this one.
    virtual bool push(const Completion& completion) = 0;
};

}  // namespace verbsim::drivers::transport
