// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/net/fabric.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/arena_containers.hpp"
#include "core/base/guard.hpp"
#include "core/base/random.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/net/fabric_faults.hpp"
#include "core/kernel/net/fabric_tap.hpp"
#include "core/kernel/net/netdev.hpp"

namespace verbsim::kernel::fabric {

struct Receiver {
    const net_device* device;
    std::uint16_t port;
    Doorbell doorbell;
    void* context;
    FrameQueue queue = {};
};

namespace {

using engine::Nanoseconds;

/// A reordered frame is held back for up to this long, beyond the longest delay.
constexpr Nanoseconds longest_holdback_ns = 100'000;

bool accepts(const Receiver& receiver, const UdpHeaders& headers) {
    const MacAddress& address = headers.destination_mac;
    const bool group = (address[0] & 1U) != 0;
    return receiver.port == headers.destination_port && passes_traffic(receiver.device) &&
           (group || std::memcmp(address.data(), receiver.device->dev_addr, address.size()) == 0);
}

void enqueue(Receiver& receiver, FramePtr frame) {
    const bool was_empty = receiver.queue.empty();
    receiver.queue.push(std::move(frame));
    if (was_empty) {
        receiver.doorbell(receiver.context);
    }
}

/// Everything is under `guard`.
struct Switch {
    void accept(FramePtr frame, bool link_is_up);
    void change(const Faults& changed);
    [[nodiscard]] const Faults& faults() const { return faults_; }

    unsigned guard = 0;
    arena::Vector<Receiver*> receivers;
    Receiver* host = nullptr;
    verbsim_fabric_counts counts{};
    Faults preset;
    /// Read without the Guard, by those who hold one that a doorbell takes.
    std::atomic<bool> has_had_faults = false;

private:
    void mistreat(FramePtr frame);
    bool strikes(std::uint32_t chance, Random& random);
    void forward_at(Nanoseconds time, Nanoseconds now, FramePtr frame);
    void forward(FramePtr frame);
    void set_alarm();
    static void ring(void* argument);

    Faults faults_;
    bool faulty_ = false;
    Nanoseconds down_until_ = 0;
    /// When the latest frame that keeps its place in the order leaves.
    Nanoseconds last_departure_ = 0;
    /// By time of departure.
    arena::Map<Nanoseconds, FrameQueue> under_way_;
    engine::AlarmId alarm_;
};

void Switch::change(const Faults& changed) {
    faults_ = changed;
    faulty_ = changed != Faults{};
    has_had_faults = has_had_faults || faulty_;
    down_until_ = 0;
}

void Switch::accept(FramePtr frame, bool link_is_up) {
    ++counts.sent;
    if (!link_is_up) {
        ++counts.dropped;
    } else if (faulty_ || !under_way_.empty()) {
        mistreat(std::move(frame));
    } else {
        forward(std::move(frame));
    }
}

bool Switch::strikes(std::uint32_t chance, Random& random) {
    if (faults_.limit == 0 || random.below(Faults::certain) >= chance) {
        return false;
    }
    --faults_.limit;
    return true;
}

void Switch::mistreat(FramePtr frame) {
    const Nanoseconds now = engine::get().now();
    Random random(engine::get().entropy());
    const bool exposed = faults_.after == 0;
    faults_.after -= exposed ? 0 : 1;

    bool lost = now < down_until_;
    if (!lost && exposed && strikes(faults_.down, random)) {
        down_until_ = now + std::min(faults_.outage_ns, engine::never - now);
        lost = true;
    }
    if (lost || (exposed && strikes(faults_.drop, random))) {
        ++counts.dropped;
        return;
    }
    const Nanoseconds spread = faults_.most_delay_ns - faults_.least_delay_ns;
    const Nanoseconds in_order = std::max(last_departure_, now + faults_.least_delay_ns + random.next() % (spread + 1));
    FramePtr twin;
    if (exposed && strikes(faults_.duplicate, random)) {
        ++counts.duplicated;
        twin = frame->clone();
    }
    if (exposed && strikes(faults_.reorder, random)) {
        ++counts.reordered;
        forward_at(in_order + spread + 1 + random.below(longest_holdback_ns), now, std::move(frame));
    }
    for (FramePtr* copy : {&frame, &twin}) {
        if (*copy != nullptr) {
            last_departure_ = in_order;
            forward_at(in_order, now, std::move(*copy));
        }
    }
}

void Switch::forward_at(Nanoseconds time, Nanoseconds now, FramePtr frame) {
    // A frame whose alarm is overdue must not be overtaken.
    if (time <= now && (under_way_.empty() || under_way_.begin()->first > time)) {
        forward(std::move(frame));
        return;
    }
    under_way_[time].push(std::move(frame));
    set_alarm();
}

void Switch::set_alarm() {
    const Nanoseconds first = under_way_.empty() ? engine::never : under_way_.begin()->first;
    if (first == alarm_.deadline) {
        return;
    }
    if (alarm_.deadline != engine::never) {
        engine::get().cancel_alarm(alarm_);
    }
    alarm_ =
        first == engine::never ? engine::AlarmId{} : engine::get().set_alarm(first, ring, this, engine::Party::device);
}

void Switch::ring(void* argument) {
    auto& self = *static_cast<Switch*>(argument);
    const Guard held(self.guard);
    const Nanoseconds now = engine::get().now();
    while (!self.under_way_.empty() && self.under_way_.begin()->first <= now) {
        while (FramePtr frame = self.under_way_.begin()->second.pop()) {
            self.forward(std::move(frame));
        }
        self.under_way_.erase(self.under_way_.begin());
    }
    self.set_alarm();
}

void Switch::forward(FramePtr frame) {
    ++counts.forwarded;
    if (tap != nullptr) {
        frame->finish();
        tap->on_frame(engine::get().now(), frame->bytes());
    }
    const std::optional<Datagram> datagram = parse_udp_frame(frame->bytes());
    Receiver* previous = nullptr;
    for (Receiver* receiver : receivers) {
        if (datagram && accepts(*receiver, datagram->headers)) {
            if (previous != nullptr) {
                enqueue(*previous, frame->clone());
            }
            previous = receiver;
        }
    }
    if (previous != nullptr && host != nullptr && is_multicast(datagram->headers.destination)) {
        enqueue(*host, frame->clone());
    }
    if (Receiver* last = previous != nullptr ? previous : host) {
        enqueue(*last, std::move(frame));
    }
}

Switch& step(engine::Action action, Call call) {
    auto& fabric = arena::part<Switch>();
    engine::switch_point(action, &fabric, call);
    return fabric;
}

}  // namespace

Receiver& listen(const net_device& device, std::uint16_t port, Doorbell doorbell, void* context, Call call) {
    Switch& fabric = step(engine::Action::write, call);
    const Guard held(fabric.guard);
    return *fabric.receivers.emplace_back(arena::create<Receiver>(&device, port, doorbell, context));
}

Receiver& listen_for_the_rest(Doorbell doorbell, void* context, Call call) {
    Switch& fabric = step(engine::Action::write, call);
    const Guard held(fabric.guard);
    fabric.host = arena::create<Receiver>(nullptr, std::uint16_t{0}, doorbell, context);
    return *fabric.host;
}

void close(Receiver& receiver, Call call) {
    Switch& fabric = step(engine::Action::write, call);
    const Guard held(fabric.guard);
    std::erase(fabric.receivers, &receiver);
    arena::destroy(&receiver);
}

FrameQueue receive(Receiver& receiver, Call call) {
    const Guard held(step(engine::Action::write, call).guard);
    return std::move(receiver.queue);
}

void transmit(const net_device& device, FrameQueue frames, Call call) {
    Switch& fabric = step(engine::Action::write, call);
    const Guard held(fabric.guard);
    while (FramePtr frame = frames.pop()) {
        fabric.accept(std::move(frame), passes_traffic(&device));
    }
}

void transmit(const net_device& device, FramePtr frame, Call call) {
    Switch& fabric = step(engine::Action::write, call);
    const Guard held(fabric.guard);
    fabric.accept(std::move(frame), passes_traffic(&device));
}

void transmit(FramePtr frame, Call call) {
    Switch& fabric = step(engine::Action::write, call);
    const Guard held(fabric.guard);
    fabric.accept(std::move(frame), true);
}

bool has_had_faults() {
    return arena::part<Switch>().has_had_faults;
}

bool is_unobserved_and_faultless() {
    return tap == nullptr && !arena::part<Switch>().has_had_faults;
}

void preset_faults(const Faults& faults) {
    auto& fabric = arena::part<Switch>();
    fabric.preset = faults;
    fabric.change(faults);
}

void set_faults(const Faults& faults, Call call) {
    Switch& fabric = step(engine::Action::write, call);
    const Guard held(fabric.guard);
    fabric.change(faults);
}

void restore_faults(Call call) {
    set_faults(arena::part<Switch>().preset, call);
}

std::uint64_t longest_delay_ns() {
    auto& fabric = arena::part<Switch>();
    const Guard held(fabric.guard);
    return fabric.faults().most_delay_ns;
}

verbsim_fabric_counts counts(Call call) {
    Switch& fabric = step(engine::Action::read, call);
    const Guard held(fabric.guard);
    return fabric.counts;
}

}  // namespace verbsim::kernel::fabric
