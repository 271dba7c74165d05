// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <list>

#include "core/abi/wait.h"
#include "core/rdma/user_verbs.hpp"
#include "uapi/services.hpp"
#include "uapi/uverbs/objects.hpp"

namespace verbsim::uapi::uverbs {

/// A completion channel, or a file of asynchronous events. The file holds a reference to the object, and so does each
/// CQ, QP or SRQ that reports to it.
class EventFile final : public File, public Object {
public:
    EventFile();

    long read(UserAddress buffer, std::size_t bytes, bool nonblocking) override;
    long write(UserAddress buffer, std::size_t bytes, bool nonblocking) override;

    /// For any context. `reported`, if there is one, counts the event when the process reads it.
    void push(u64 element, u32 type, u32* reported);
    /// Drops the unread events that `reported` would count.
    void forget(const u32& reported);
    /// Drops all unread events. Reads fail from now on.
    void close_queue();

    /// Makes this an async file that hears of the device's own events.
    void listen_to_device();
    void stop_listening();

    /// False until the command that makes it has succeeded.
    std::atomic<bool> published = false;

private:
    struct Event {
        /// A completion event is the first member alone.
        ib_uverbs_async_event_desc description;
        u32* reported;
    };

    struct Listener : ib_event_handler {
        EventFile* file;
    };

    void release() override;
    /// Returns with `lock_` held and an event in the queue, or fails.
    int wait_for_event(bool nonblocking);
    bool has_news();
    void update_readiness();

    /// Guards the queue, `closed_`, and the counts of reported events.
    spinlock_t lock_{};
    std::list<Event, arena::Allocator<Event>> queue_;
    bool closed_ = false;
    wait_queue_head poll_wait_{};
    Listener listener_{};
};

/// Where an object sends one kind of event.
class EventTarget {
public:
    EventTarget() = default;
    EventTarget(const EventTarget&) = delete;
    EventTarget& operator=(const EventTarget&) = delete;
    ~EventTarget() { disconnect(); }

    /// With null, events are dropped.
    void connect(EventFile* file);
    /// Takes back the events that have not been read. The driver must have stopped sending more.
    void disconnect();
    void send(u64 element, u32 type);
    /// How many the process has read. It is final after `disconnect`.
    [[nodiscard]] u32 reported() const { return reported_; }

private:
    EventFile* file_ = nullptr;
    u32 reported_ = 0;
};

/// A CQ, a QP or an SRQ.
struct EventSource : Object {
    /// Events go to `file`, or with null to the default async file.
    void report_to(EventFile* file, u64 element);
    void report(const ib_event& event) { async_events.send(user_handle, event.event); }

    EventTarget async_events;
};

}  // namespace verbsim::uapi::uverbs
