// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/adapter.hpp"

#include <cerrno>

#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::transport {
namespace {

/// How many packets one step takes in, and how many requests' packets it sends.
constexpr unsigned burst_packets = 32;
constexpr std::uint16_t partition_bits = 0x7fff;
/// With no site, the task is left out of the story of a hang.
constexpr Call own_call{"the adapter", 0};

struct Adapters {
    /// Taken inside an adapter's.
    unsigned guard = 0;
    arena::Vector<const Adapter*> all;
};

}  // namespace

const void* switch_object() {
    return &arena::part<Adapters>();
}

Adapter::Adapter(const Traits& traits, const net_device& interface, Hooks hooks, AdapterGroup* group)
    : traits(traits),
      guard(group != nullptr ? group->guard : own_guard_),
      interface_(interface),
      hooks_(hooks),
      group_(group) {}

void Adapter::start(Call call) {
    kernel::fabric::Receiver& receiver = kernel::fabric::listen(interface_, wire::roce_udp_port, on_frames, this, call);
    const Guard held(guard);
    receiver_ = &receiver;
    if (group_ != nullptr) {
        group_->members.push_back(this);
        note_change();
    }
    if (has_work()) {
        ring();
    }
    Adapters& adapters = arena::part<Adapters>();
    const Guard listing(adapters.guard);
    adapters.all.push_back(this);
}

void Adapter::stop(Call call) {
    {
        Lock lock(*this, call);
        stopping_ = true;
        if (group_ != nullptr) {
            std::erase(group_->members, this);
            note_change();
        }
        if (task_ != nullptr) {
            engine::get().wake(*task_);
        }
        kernel::wait_until(stop_waiters_, lock,
                           {.call = call, .object = switch_object(), .what = "the adapter to stop"},
                           [&] { return task_ == nullptr; });
        Adapters& adapters = arena::part<Adapters>();
        const Guard listing(adapters.guard);
        std::erase(adapters.all, this);
    }
    kernel::fabric::close(*receiver_, call);
}

QueuePair* Adapter::create_queue_pair(QueuePair&& description, std::uint32_t number) {
    if (number != 0 && queue_pairs_.find(number) != nullptr) {
        return nullptr;
    }
    QueuePair& queue_pair = *arena::create<QueuePair>(std::move(description));
    if (number != 0) {
        queue_pairs_.add_as(number, queue_pair);
    }
    queue_pair.number = number != 0 ? number : queue_pairs_.add(queue_pair);
    return &queue_pair;
}

void Adapter::destroy_queue_pair(QueuePair& queue_pair) {
    for (auto group = groups_.begin(); queue_pair.groups != 0;) {
        const kernel::IpAddress address = (group++)->first;
        detach(queue_pair, address);
    }
    queue_pair.purge_completions();
    list_timer(queue_pair, engine::never);
    queue_pairs_.remove(queue_pair.number);
    note_change();
    arena::destroy(&queue_pair);
}

int Adapter::attach(QueuePair& queue_pair, const kernel::IpAddress& group) {
    if (traits.limits.max_mcast_qp_attach == 0 ||
        (groups_.count(group) == 0 && groups_.size() >= traits.limits.max_mcast_grp)) {
        return -ENOMEM;
    }
    auto& members = groups_[group];
    if (std::find(members.begin(), members.end(), &queue_pair) != members.end()) {
        return 0;
    }
    if (members.size() >= traits.limits.max_mcast_qp_attach) {
        return -ENOMEM;
    }
    members.push_back(&queue_pair);
    ++queue_pair.groups;
    return 0;
}

int Adapter::detach(QueuePair& queue_pair, const kernel::IpAddress& group) {
    const auto found = groups_.find(group);
    if (found == groups_.end() || std::erase(found->second, &queue_pair) == 0) {
        return -EINVAL;
    }
    --queue_pair.groups;
    if (found->second.empty()) {
        groups_.erase(found);
    }
    return 0;
}

void Adapter::raise_qp_error(ib_event_type event, const QueuePair& queue_pair) const {
    if (!traits.quirks.no_qp_error_events) {
        raise(event, queue_pair.owner);
    }
}

void Adapter::schedule(QueuePair& queue_pair) {
    if (!std::exchange(queue_pair.scheduled, true)) {
        scheduled_.push() = queue_pair.number;
    }
    ring();
}

void Adapter::send(kernel::FramePtr frame) {
    ++counters.packets_sent;
    kernel::MacAddress destination;
    std::memcpy(destination.data(), frame->bytes().data(), destination.size());
    if (Adapter* receiver = direct_receiver(destination)) {
        receiver->inbox_.push(std::move(frame));
        receiver->ring();
    } else {
        counters.packets_unsent += is_up() ? 0 : 1;
        outbox_.push(std::move(frame));
    }
}

void Adapter::ring() {
    if (stopping_ || receiver_ == nullptr || (engine::in_task() && task_ == &engine::current())) {
        return;
    }
    if (group_ != nullptr && group_->in_doorbell) {
        if (!std::exchange(pending_, true)) {
            group_->pending.push_back(this);
        }
        return;
    }
    const bool was_awake = awake_.load(std::memory_order_relaxed);
    awake_.store(true, std::memory_order_relaxed);
    if (task_ == nullptr) {
        task_ =
            &engine::get().spawn({.name = "adapter", .body = run, .argument = this, .party = engine::Party::device});
    } else if (!was_awake || engine::is_deterministic()) {
        // Waking a fiber that is awake tells the race detector that what follows comes after the caller's past.
        engine::get().wake(*task_);
    }
}

void Adapter::on_frames(void* adapter) {
    auto& self = *static_cast<Adapter*>(adapter);
    const Guard held(self.guard);
    self.frames_waiting_ = true;
    self.ring();
}

void Adapter::set_timer(QueuePair& queue_pair, engine::Nanoseconds delay) {
    queue_pair.deadline = engine::get().now() + delay;
    if (queue_pair.deadline < queue_pair.listed_deadline) {
        list_timer(queue_pair, queue_pair.deadline);
    }
}

void Adapter::list_timer(QueuePair& queue_pair, engine::Nanoseconds deadline) {
    if (queue_pair.listed_deadline != engine::never) {
        timers_.erase({queue_pair.listed_deadline, queue_pair.number});
    }
    queue_pair.listed_deadline = deadline;
    if (deadline != engine::never) {
        timers_.emplace(std::pair(deadline, queue_pair.number), &queue_pair);
    }
}

engine::Nanoseconds Adapter::next_deadline() {
    while (!timers_.empty()) {
        QueuePair& first = *timers_.begin()->second;
        if (first.deadline == first.listed_deadline) {
            return first.deadline;
        }
        list_timer(first, first.deadline);
    }
    return engine::never;
}

std::uint64_t Adapter::steps_of_lagging_party(const kernel::MacAddress& peer) const {
    const bool lagging = frames_waiting_ || !inbox_.empty();
    Adapters& adapters = arena::part<Adapters>();
    const Guard listing(adapters.guard);
    for (const Adapter* other : adapters.all) {
        if (other != this && other->has_address(peer) && other->pkey() == pkey()) {
            return lagging || other->awake_.load() ? other->steps_.load() : 0;
        }
    }
    return lagging ? steps_.load() : 0;
}

void Adapter::run(void* adapter) {
    auto& self = *static_cast<Adapter*>(adapter);
    engine::current().daemon = true;
    Guard held(self.guard);
    while (self.wait_for_work(held)) {
        const bool fetch = std::exchange(self.frames_waiting_, false);
        held.unlock();
        kernel::FrameQueue arrived = fetch ? kernel::fabric::receive(*self.receiver_, own_call) : kernel::FrameQueue();
        // DMA can touch any memory, so this step commutes with no other.
        engine::switch_point(engine::Action::sweep, switch_object(), own_call);
        held.lock();
        self.inbox_.append(std::move(arrived));
        self.step();
        if (!self.outbox_.empty()) {
            kernel::FrameQueue leaving = std::move(self.outbox_);
            held.unlock();
            kernel::fabric::transmit(self.interface_, std::move(leaving), own_call);
            held.lock();
        }
    }
    self.task_ = nullptr;
    kernel::WaiterQueue(self.stop_waiters_).wake_all();
}

bool Adapter::wait_for_work(Guard& held) {
    while (!stopping_ && !has_work()) {
        const engine::Nanoseconds deadline = next_deadline();
        if (deadline != engine::never && deadline <= engine::get().now()) {
            break;
        }
        awake_.store(false, std::memory_order_relaxed);
        sleeps_until_ = deadline;
        held.unlock();
        engine::get().park({.call = own_call, .object = switch_object(), .what = "work", .idle = true}, deadline);
        held.lock();
    }
    awake_.store(true, std::memory_order_relaxed);
    return !stopping_;
}

void Adapter::step() {
    steps_.store(steps_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    for (unsigned count = 0; count < burst_packets && !inbox_.empty(); ++count) {
        dispatch(*inbox_.pop());
    }
    if (!timers_.empty()) {
        const engine::Nanoseconds now = engine::get().now();
        while (!timers_.empty() && timers_.begin()->first.first <= now && next_deadline() <= now) {
            QueuePair& queue_pair = *timers_.begin()->second;
            queue_pair.deadline = engine::never;
            on_timer(queue_pair);
        }
    }
    unsigned budget = burst_packets;
    for (std::size_t turns = scheduled_.size(); turns != 0 && budget != 0; --turns) {
        QueuePair* queue_pair = queue_pairs_.find(scheduled_.front());
        scheduled_.pop();
        if (queue_pair != nullptr) {
            queue_pair->scheduled = false;
            queue_pair->run(budget);
        }
    }
}

void Adapter::dispatch(const kernel::Frame& frame) {
    const std::optional<wire::Decoded> decoded = wire::decode(frame);
    if (!decoded) {
        return;
    }
    const wire::Packet& packet = decoded->packet;
    if ((packet.pkey == iwarp_pkey) != (pkey() == iwarp_pkey)) {
        return;
    }
    ++counters.packets_received;
    if ((packet.pkey & partition_bits) != (pkey() & partition_bits)) {
        ++pkey_violations;
        return;
    }
    const auto accepts = [&](const QueuePair* queue_pair) {
        return queue_pair != nullptr && queue_pair->service == packet.opcode->service && queue_pair->is_receiving();
    };
    if (kernel::is_multicast(packet.route.destination)) {
        const auto group = groups_.find(packet.route.destination);
        if (group == groups_.end() || packet.destination_qpn != wire::multicast_qpn) {
            return;
        }
        for (QueuePair* member : group->second) {
            if (accepts(member)) {
                on_datagram(*member, *decoded);
            }
        }
        return;
    }
    QueuePair* queue_pair = queue_pairs_.find(packet.destination_qpn);
    if (!accepts(queue_pair)) {
        return;
    }
    if (queue_pair->service == wire::Service::ud) {
        on_datagram(*queue_pair, *decoded);
    } else if (packet.route.source == queue_pair->route.destination) {
        (packet.opcode->is_request() ? on_request : on_response)(*queue_pair, *decoded);
    }
}

}  // namespace verbsim::drivers::transport
