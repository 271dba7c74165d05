// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>
#include <cstring>

#include "core/kernel/net/fabric.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/kernel/waiters.hpp"
#include "drivers/profile.hpp"
#include "drivers/transport/adapter_group.hpp"
#include "drivers/transport/counters.hpp"
#include "drivers/transport/queue_pair.hpp"
#include "drivers/transport/roles.hpp"

/// The hardware half of a RoCE device: queues, keys and the protocol, with nothing of ib_core but its enums.
///
/// An adapter works in a task of its own, so nothing happens inside a post and the search interleaves it with its
/// driver. It starts at the first doorbell. In one step it takes in a burst of packets and sends another. Only in an
/// `AdapterGroup` does a poster take those steps for it.
///
/// One Guard covers an adapter and all its objects; hold an `Adapter::Lock` to touch them. It is no simulated lock,
/// so every operation works in any context and adds nothing to the lock graph.
namespace verbsim::drivers::transport {

/// How an adapter tells its owner of things. They run under its Guard: they may wake and spawn, but call no module.
struct Hooks {
    void* context;
    /// An armed CQ has a new completion.
    void (*completion)(void* context, void* owner);
    /// `owner` is that of the QP, CQ or SRQ that the event is about.
    void (*event)(void* context, ib_event_type event, void* owner);
};

/// The object of every switch point on an adapter. All share one, since a step of one reaches the others.
const void* switch_object();

class Adapter {
public:
    /// A switch point, and then the Guard.
    class Lock : public Guard {
    public:
        Lock(Adapter& adapter, Call call, engine::Action action = engine::Action::write)
            : Guard((engine::switch_point(action, adapter.switch_object_, call), adapter.guard)) {}
    };

    /// A Lock that, in a group, ends by doing the work that it has caused. It must not wait.
    class DoorbellLock : public Lock {
    public:
        DoorbellLock(Adapter& adapter, Call call) : Lock(adapter, call), group_(adapter.group_) {
            if (group_ != nullptr) {
                group_->in_doorbell = true;
            }
        }
        DoorbellLock(const DoorbellLock&) = delete;
        DoorbellLock& operator=(const DoorbellLock&) = delete;
        ~DoorbellLock() {
            if (group_ != nullptr) {
                if (!group_->pending.empty()) {
                    run();
                }
                group_->in_doorbell = false;
            }
        }

    private:
        void run();

        AdapterGroup* group_;
    };

    Adapter(const Traits& traits, const net_device& interface, Hooks hooks, AdapterGroup* group = nullptr);

    /// Call these two with no Guard held, in a task that may sleep. Only between them does it move packets.
    void start(Call call);
    void stop(Call call);

    /// Gives it `number`, or the next free one for 0. Null if that is taken.
    QueuePair* create_queue_pair(QueuePair&& description, std::uint32_t number = 0);
    void destroy_queue_pair(QueuePair& queue_pair);
    [[nodiscard]] QueuePair* find_queue_pair(std::uint32_t number) const { return queue_pairs_.find(number); }

    /// 0, or a negative errno. Attaching twice is attaching once.
    int attach(QueuePair& queue_pair, const kernel::IpAddress& group);
    int detach(QueuePair& queue_pair, const kernel::IpAddress& group);

    // For the queues and the roles.
    /// The QP runs in a later step.
    void schedule(QueuePair& queue_pair);
    /// Replaces the QP's one timer. Setting its `deadline` to `never` stops it.
    void set_timer(QueuePair& queue_pair, engine::Nanoseconds delay);
    void send(kernel::FramePtr frame);
    void notify(void* owner) const { hooks_.completion(hooks_.context, owner); }
    void raise(ib_event_type event, void* owner) const { hooks_.event(hooks_.context, event, owner); }
    void raise_qp_error(ib_event_type event, const QueuePair& queue_pair) const;
    /// If this adapter, or the one at `peer`, has frames that it has yet to deal with: a count, never 0, of the steps
    /// that the latter has taken. Otherwise 0.
    [[nodiscard]] std::uint64_t steps_of_lagging_party(const kernel::MacAddress& peer) const;
    /// The adapter at that address, if what is sent there may bypass the fabric. The caller's Guard covers it.
    [[nodiscard]] Adapter* direct_receiver(const kernel::MacAddress& address) const;
    /// The same in two parts: who is there, and whether the way to it is open just now.
    [[nodiscard]] Adapter* member_at(const kernel::MacAddress& address) const;
    [[nodiscard]] bool can_bypass_fabric(const Adapter& other) const {
        return kernel::fabric::is_unobserved_and_faultless() && is_up() && (&other == this || other.is_up());
    }
    [[nodiscard]] bool has_address(const kernel::MacAddress& address) const {
        return std::memcmp(address.data(), interface_.dev_addr, address.size()) == 0;
    }
    /// iWARP travels in the same packets, in a partition of its own, so the two can share an interface.
    [[nodiscard]] std::uint16_t pkey() const {
        return traits.transport == Transport::iwarp ? iwarp_pkey : wire::default_pkey;
    }
    /// Null if it has none.
    [[nodiscard]] AdapterGroup* group() const { return group_; }
    void note_change() {
        if (group_ != nullptr) {
            ++group_->changes;
        }
    }

    const Traits traits;
    unsigned& guard;
    Keys keys;
    Counters counters;
    /// The longest datagram, in bytes.
    std::uint32_t active_mtu = 1024;
    std::uint32_t qkey_violations = 0;
    std::uint32_t pkey_violations = 0;

private:
    /// QPs 0 and 1 are special, and the next few are kept free by custom.
    static constexpr std::uint32_t first_qpn = 16;
    static constexpr std::uint16_t iwarp_pkey = 0xfffe;

    static void on_frames(void* adapter);
    static void run(void* adapter);

    void ring();
    [[nodiscard]] bool has_work() const {
        return frames_waiting_ || !inbox_.empty() || !scheduled_.empty() || !outbox_.empty();
    }
    [[nodiscard]] bool is_up() const { return kernel::passes_traffic(&interface_); }
    bool wait_for_work(Guard& held);
    void step();
    void dispatch(const kernel::Frame& frame);
    engine::Nanoseconds next_deadline();
    void list_timer(QueuePair& queue_pair, engine::Nanoseconds deadline);

    const net_device& interface_;
    const void* switch_object_ = switch_object();
    Hooks hooks_;
    AdapterGroup* group_;
    /// It is in its group's `pending`.
    bool pending_ = false;
    unsigned own_guard_ = 0;
    kernel::fabric::Receiver* receiver_ = nullptr;

    Table<QueuePair> queue_pairs_{first_qpn};
    arena::Map<kernel::IpAddress, arena::Vector<QueuePair*>> groups_;
    Ring<std::uint32_t> scheduled_;
    /// By `listed_deadline` and number. A QP's true deadline may be later, so that moving it on costs nothing.
    arena::Map<std::pair<engine::Nanoseconds, std::uint32_t>, QueuePair*> timers_;
    kernel::FrameQueue inbox_;
    kernel::FrameQueue outbox_;
    bool frames_waiting_ = false;

    engine::Task* task_ = nullptr;
    /// When the task last meant to wake by itself.
    engine::Nanoseconds sleeps_until_ = engine::never;
    bool stopping_ = false;
    verbsim_waiters stop_waiters_{};
    // Other adapters read these two without the Guard.
    std::atomic<bool> awake_ = false;
    std::atomic<std::uint64_t> steps_ = 1;
};

inline std::uint32_t QueuePair::mtu() const {
    if (service == wire::Service::ud) {
        return adapter.active_mtu;
    }
    return 128U << std::max<unsigned>(attributes.path_mtu, IB_MTU_256);
}

inline bool QueuePair::send_queue_full() const {
    return sends.size() + (adapter.traits.quirks.slots_held_until_polled ? unpolled_sends : 0) >= capacity.max_send_wr;
}

inline bool QueuePair::receive_queue_full() const {
    const std::size_t held = adapter.traits.quirks.slots_held_until_polled ? unpolled_receives : 0;
    return receives.requests.size() + (responder.has_receive ? 1 : 0) + held >= capacity.max_recv_wr;
}

inline void QueuePair::post_receive(std::uint64_t id, std::span<const ib_sge> list, Call call) {
    receives.post(id, list, call);
    if (state() == IB_QPS_ERR) {
        adapter.schedule(*this);
    }
}

inline bool QueuePair::take_receive() {
    if (responder.has_receive) {
        return true;
    }
    ReceiveQueue& queue = shared_receives != nullptr ? *shared_receives : receives;
    if (!queue.holds(1)) {
        return false;
    }
    queue.take(responder.receive);
    responder.has_receive = true;
    if (queue.limit != 0 && !queue.holds(queue.limit)) {
        queue.limit = 0;
        adapter.raise(IB_EVENT_SRQ_LIMIT_REACHED, queue.owner);
    }
    return true;
}

inline void QueuePair::complete_receive(const Completion& completion) {
    responder.has_receive = false;
    ++unpolled_receives;
    adapter.counters.receives_completed += completion.status == IB_WC_SUCCESS ? 1 : 0;
    deliver(*receive_completions, [&] {
        return Completion{.id = responder.receive.id,
                          .queue_pair = this,
                          .status = completion.status,
                          .opcode = completion.opcode,
                          .length = completion.length,
                          .flags = completion.flags,
                          .immediate_or_key = completion.immediate_or_key,
                          .source_qpn = completion.source_qpn,
                          .source_mac = completion.source_mac,
                          .ipv4 = completion.ipv4,
                          .solicited = completion.solicited};
    });
}

inline void QueuePair::report_send(const SendOrder& request, ib_wc_status status) {
    ++unpolled_sends;
    ++unsignalled_sends;
    adapter.counters.sends_completed += status == IB_WC_SUCCESS && is_send(request.opcode) ? 1 : 0;
    if (shared_sends != nullptr) {
        shared_sends->retire();
    }
    if (status != IB_WC_SUCCESS || signal_all || (request.flags & IB_SEND_SIGNALED) != 0) {
        const bool immediate = request.opcode == IB_WR_SEND_WITH_IMM || request.opcode == IB_WR_RDMA_WRITE_WITH_IMM;
        deliver(*send_completions, [&] {
            return Completion{.id = request.id,
                              .queue_pair = this,
                              .status = status,
                              .opcode = completion_opcode(request.opcode),
                              .length = static_cast<std::uint32_t>(request.length),
                              .flags = immediate ? IB_WC_WITH_IMM : 0,
                              .send_slots = std::exchange(unsignalled_sends, 0)};
        });
    }
}

}  // namespace verbsim::drivers::transport
