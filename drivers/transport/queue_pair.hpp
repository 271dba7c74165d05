// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/types.h"
#include "core/engine/task.hpp"
#include "drivers/transport/completion_queue.hpp"
#include "drivers/transport/receive_queue.hpp"
#include "drivers/transport/wire.hpp"

namespace verbsim::drivers::transport {

/// What the requester and the completer share. The send queue holds started requests, then waiting ones.
struct SendState {
    std::size_t started = 0;
    /// The request, and the packet of it, to send next. A retransmission moves them back.
    std::size_t cursor = 0;
    std::uint32_t cursor_packet = 0;
    /// The oldest sequence number that is not acknowledged, the first that has never been sent, and the first that no
    /// request has been given.
    std::uint32_t unacknowledged_psn = 0;
    std::uint32_t unsent_psn = 0;
    std::uint32_t next_psn = 0;
    /// Started requests that count against `max_rd_atomic`.
    std::uint32_t awaiting_response = 0;

    // Since the last progress.
    std::uint32_t retries = 0;
    std::uint32_t rnr_retries = 0;
    /// It has gone back already, so further signs of the same loss are ignored.
    bool recovering = false;
    /// The timer is the RNR timer, and nothing is sent until it ends.
    bool waiting_for_receiver = false;
    /// The peer's count of steps when a time-out was first put down to the scheduler; 0 if none has been.
    std::uint64_t excused_since = 0;
};

struct ResponderState {
    struct AtomicResult {
        std::uint32_t psn;
        std::uint64_t original;
    };

    std::uint32_t expected_psn = 0;
    std::uint32_t msn = 0;
    /// A NAK has asked for `expected_psn`, so later packets are dropped in silence.
    bool nak_sent = false;
    bool heard_from_peer = false;

    /// The first packet's opcode, while a message is under way.
    const wire::Opcode* message = nullptr;
    std::uint64_t received_bytes = 0;
    /// The target of an RDMA WRITE.
    std::uint64_t address = 0;
    std::uint32_t rkey = 0;
    std::uint32_t length = 0;

    bool has_receive = false;
    ReceiveRequest receive;
    /// The latest, with which to answer duplicates.
    Ring<AtomicResult> atomic_results;
};

/// What an iWARP QP knows of its connection.
struct Stream {
    /// Its number; 0 if it has never had one.
    std::uintptr_t connection = 0;
    /// Called once, when the QP fails.
    void (*on_end)(QueuePair& queue_pair) = nullptr;
    /// The state that a consumer sees in place of ERR: SQD after an orderly close, SQE after a terminate.
    ib_qp_state ended_in = IB_QPS_ERR;
    /// The connection's and iw_cm's, and the task that waits for them to go.
    std::uint32_t references = 0;
    verbsim_waiters waiters{};
};

/// Use it under the adapter's Guard. The members that every message needs are inline, in adapter.hpp.
struct QueuePair {
    Adapter& adapter;
    /// What the adapter's hooks are given.
    void* owner = nullptr;
    const void* domain = nullptr;
    wire::Service service = wire::Service::rc;
    bool signal_all = false;
    CompletionQueue* send_completions = nullptr;
    CompletionQueue* receive_completions = nullptr;
    ReceiveQueue* shared_receives = nullptr;
    ib_qp_cap capacity{};

    std::uint32_t number = 0;
    /// As last set. The state and `sq_draining` are live; the sequence numbers are in `send` and `responder`.
    ib_qp_attr attributes{};
    kernel::UdpHeaders route;

    Ring<SendRequest> sends;
    ReceiveQueue receives;
    SendState send;
    ResponderState responder;
    Stream stream;
    /// If set, requests come from there, a few at a time, and not from `post_send`.
    SharedSends* shared_sends = nullptr;

    /// Finished requests whose completions have not been polled, and of the sends, those that have none yet.
    std::uint32_t unpolled_sends = 0;
    std::uint32_t unpolled_receives = 0;
    std::uint32_t unsignalled_sends = 0;
    bool last_wqe_reported = false;

    // The adapter's.
    bool scheduled = false;
    engine::Nanoseconds deadline = engine::never;
    engine::Nanoseconds listed_deadline = engine::never;
    std::uint32_t groups = 0;
    /// The QP in the adapter's group that this one is connected to both ways, if any, as of that count of `changes`.
    QueuePair* partner = nullptr;
    std::uint64_t partner_as_of = 0;

    [[nodiscard]] ib_qp_state state() const { return attributes.qp_state; }
    [[nodiscard]] bool is_sending() const { return state() == IB_QPS_RTS || state() == IB_QPS_SQD; }
    [[nodiscard]] bool is_receiving() const { return is_sending() || state() == IB_QPS_RTR || state() == IB_QPS_SQE; }
    [[nodiscard]] Accessor accessor() const { return {domain, number}; }
    [[nodiscard]] Accessor receive_accessor() const {
        return {shared_receives != nullptr ? shared_receives->domain : domain, number};
    }
    [[nodiscard]] inline std::uint32_t mtu() const;
    [[nodiscard]] bool has_unfetched_send() const { return shared_sends != nullptr && shared_sends->has_request(); }

    /// Applies what `mask` names, with no check. A path comes as `route`, which the caller sets.
    void modify(const ib_qp_attr& changes, int mask);
    /// Moves to ERR. The queues are flushed in a later step.
    void fail();

    [[nodiscard]] inline bool send_queue_full() const;
    [[nodiscard]] inline bool receive_queue_full() const;
    /// Adds a request, whose list, inline data or layout the caller fills in before it drops the Guard.
    SendRequest& post_send(const SendOrder& order);
    inline void post_receive(std::uint64_t id, std::span<const ib_sge> list, Call call);

    /// Adds the next request of `shared_sends` to `sends`. False if there is none, or `sends` holds enough.
    bool fetch_send();

    /// Does the work for which it was scheduled, sending at most `budget` packets, which it counts down.
    void run(unsigned& budget);

    /// Moves the next receive request to `responder.receive`, unless one is there. False if there is none.
    inline bool take_receive();
    /// Ends `responder.receive`. It supplies the completion's id and QP.
    inline void complete_receive(const Completion& completion);
    /// Ends the oldest send request.
    void complete_send(ib_wc_status status);
    /// The same for one that the caller takes off the queue, or never put there.
    inline void report_send(const SendOrder& request, ib_wc_status status);
    /// For a completion that has been polled.
    void release_slots(const Completion& completion) {
        unpolled_sends -= completion.send_slots;
        unpolled_receives -= completion.is_receive() ? 1 : 0;
    }
    /// Removes its completions from its CQs.
    void purge_completions();

private:
    void enter(ib_qp_state next);
    void reset();
    void flush();
    void on_overrun();
    template <class Make>
    void deliver(CompletionQueue& queue, Make make) {
        if (!queue.push_made(make)) {
            on_overrun();
        }
    }
};

inline void CompletionQueue::pop() {
    front().queue_pair->release_slots(front());
    entries_.pop();
}

inline bool CompletionQueue::pop(Completion& completion) {
    if (entries_.empty()) {
        return false;
    }
    completion = front();
    pop();
    return true;
}

}  // namespace verbsim::drivers::transport
