// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/hardware/roce.hpp"

#include <algorithm>

#include "core/abi/netdev.h"
#include "drivers/hardware/attachment.hpp"
#include "drivers/transport/adapter.hpp"

namespace verbsim::hardware::roce {
namespace {

namespace transport = drivers::transport;
using drivers::wire::multicast_qpn;

constexpr std::uint32_t unbounded = INT32_MAX;

/// The transport's own word for a QP, an SRQ or a protection domain is a pointer, which it never follows.
void* handle_of(std::uint32_t number) {
    return reinterpret_cast<void*>(std::uintptr_t{number} + 1);
}

std::uint32_t number_of(const void* handle) {
    return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(handle) - 1);
}

std::uint32_t index_of_key(std::uint32_t key) {
    return key >> 8U;
}

kernel::UdpHeaders headers_of(const Path& path) {
    return {.destination_mac = path.destination_mac,
            .source_mac = path.source_mac,
            .source = path.source,
            .destination = path.destination,
            .traffic_class = path.traffic_class,
            .hop_limit = path.hop_limit,
            .flow_label = path.flow_label & IB_GRH_FLOWLABEL_MASK,
            .source_port = path.udp_source_port};
}

transport::Layout layout_of(const Extent& extent) {
    if (extent.pages.empty() || extent.page_bytes == 0) {
        return {.iova = extent.iova, .length = extent.length, .start = extent.iova};
    }
    return {.iova = extent.iova,
            .length = extent.length,
            .start = extent.iova % extent.page_bytes,
            .page_bytes = extent.page_bytes,
            .pages = {extent.pages.begin(), extent.pages.end()}};
}

drivers::wire::Service wire_service(Service service) {
    using Wire = drivers::wire::Service;
    return service == Service::rc ? Wire::rc : service == Service::uc ? Wire::uc : Wire::ud;
}

Completion plain_completion(const transport::Completion& done) {
    const auto carried = [&](int flag) {
        return done.is_receive() && (done.flags & flag) != 0 ? std::optional(done.immediate_or_key) : std::nullopt;
    };
    return {.qpn = done.queue_pair->number,
            .id = done.id,
            .status = done.status,
            .opcode = done.opcode,
            .length = done.length,
            .immediate = carried(IB_WC_WITH_IMM),
            .invalidated_key = carried(IB_WC_WITH_INVALIDATE),
            .source_qpn = done.source_qpn,
            .source_mac = done.source_mac,
            .ipv4 = done.ipv4,
            .solicited = done.solicited};
}

}  // namespace

class Transport::State final : public Attachment {
public:
    struct Event {
        ib_event_type type;
        std::uint32_t number;
    };

    State(PciDevice& device, Listener& listener)
        : adapter({}, port_of(device.slot()), {this, on_completion, on_event}),
          completions(adapter, this, UINT32_MAX),
          device_(device),
          listener_(listener) {
        completions.arm(false);
        attach(device.slot(), *this, adapter.guard);
    }

    void start(Call call) override { adapter.start(call); }
    void stop(Call call) override { adapter.stop(call); }

    /// The present cause, in the form that the transport carries to each access of the buffers. The site is a serial
    /// number, which only `copy` reads.
    Call remember(const char* what) {
        const Cause cause = device_.cause();
        if (serial_ == 0 || causes_[(serial_ - 1) % kept_causes].opaque != cause.opaque) {
            causes_.resize(std::min(serial_ + 1, kept_causes));
            causes_[serial_++ % kept_causes] = cause;
        }
        return {what, serial_};
    }

    std::uint32_t add_region(transport::Region&& description) {
        description.space = {copy, this};
        description.call = remember("a memory region");
        transport::Region& region = adapter.keys.create(std::move(description));
        regions[index_of_key(region.key)] = &region;
        return region.key;
    }

    void follow_port_mtu() {
        // Ethernet's MTU must also hold the longest IP, UDP and transport headers.
        constexpr int header_room_bytes = 96;
        const auto mtu = static_cast<int>(__atomic_load_n(&port_of(device_.slot()).mtu, __ATOMIC_RELAXED));
        adapter.active_mtu =
            static_cast<std::uint32_t>(ib_mtu_enum_to_int(ib_mtu_int_to_enum(mtu - header_room_bytes)));
    }

    void forget_events(std::uint32_t number, bool of_srq) {
        events.erase_if([&](const Event& event) {
            return event.number == number && (event.type == IB_EVENT_SRQ_LIMIT_REACHED) == of_srq;
        });
    }

    transport::Adapter adapter;
    /// Of all QPs, until the listener has them.
    transport::CompletionQueue completions;
    transport::Ring<Event> events;
    bool delivery_queued = false;
    arena::Map<std::uint32_t, transport::Region*> regions;
    arena::Map<std::uint32_t, transport::QueuePair*> queue_pairs;
    arena::Map<std::uint32_t, transport::ReceiveQueue> shared_queues;

private:
    static constexpr std::size_t kept_causes = 4096;

    static bool copy(void* context, std::uint64_t address, std::span<std::byte> bytes, check::Access access,
                     Call call) {
        State& self = *static_cast<State*>(context);
        const Cause before = self.device_.cause();
        const bool kept = call.site != 0 && self.serial_ - call.site < kept_causes;
        self.device_.blame(kept ? self.causes_[(call.site - 1) % kept_causes] : Cause{});
        const bool reached = bytes.empty() || (access == check::Access::write
                                                   ? self.device_.dma_write(address, bytes, "a message's data")
                                                   : self.device_.dma_read(address, bytes, "a message's data"));
        self.device_.blame(before);
        return reached;
    }

    static void on_completion(void* context, void* /*owner*/) { static_cast<State*>(context)->queue_delivery(); }

    static void on_event(void* context, ib_event_type type, void* owner) {
        State& self = *static_cast<State*>(context);
        self.events.push() = {type, number_of(owner)};
        self.queue_delivery();
    }

    void queue_delivery() {
        if (!std::exchange(delivery_queued, true)) {
            device_.later([this] { deliver(); });
        }
    }

    /// Completions go first: IB_EVENT_QP_LAST_WQE_REACHED and IB_EVENT_SQ_DRAINED say that those before them are out.
    void deliver() {
        for (transport::Completion done;;) {
            if (completions.pop(done)) {
                listener_.on_completion(plain_completion(done));
            } else if (!events.empty()) {
                const Event event = events.front();
                events.pop();
                listener_.on_event(event.type, event.number);
            } else {
                break;
            }
        }
        delivery_queued = false;
        completions.arm(false);
    }

    PciDevice& device_;
    Listener& listener_;
    arena::Vector<Cause> causes_;
    std::size_t serial_ = 0;
};

Transport::Transport(PciDevice& device, Listener& listener) : state_(*arena::create<State>(device, listener)) {}

Transport::~Transport() {
    reset();
    arena::destroy(&state_);
}

void Transport::reset() {
    while (!state_.queue_pairs.empty()) {
        destroy_qp(state_.queue_pairs.begin()->first);
    }
    while (!state_.regions.empty()) {
        destroy_region(state_.regions.begin()->second->key);
    }
    state_.shared_queues.clear();
    state_.events.clear();
    // A reset of the function has dropped the queued step.
    state_.delivery_queued = false;
    state_.completions.arm(false);
}

std::uint32_t Transport::create_region(std::uint32_t domain, unsigned access, const Extent& extent) {
    return state_.add_region(
        {.valid = true, .domain = handle_of(domain), .access = access, .layout = layout_of(extent)});
}

std::uint32_t Transport::create_fast_region(std::uint32_t domain) {
    return state_.add_region({.kind = transport::Region::Kind::fast, .domain = handle_of(domain)});
}

bool Transport::destroy_region(std::uint32_t key) {
    const auto found = state_.regions.extract(index_of_key(key));
    return !found.empty() && state_.adapter.keys.destroy(*found.mapped());
}

bool Transport::create_qp(std::uint32_t qpn, const QpSetup& setup) {
    if (qpn == 0 || qpn >= multicast_qpn || (setup.srq && !state_.shared_queues.contains(*setup.srq))) {
        return false;
    }
    transport::QueuePair* created =
        state_.adapter.create_queue_pair({.adapter = state_.adapter,
                                          .owner = handle_of(qpn),
                                          .domain = handle_of(setup.domain),
                                          .service = wire_service(setup.service),
                                          .signal_all = setup.signal_all,
                                          .send_completions = &state_.completions,
                                          .receive_completions = &state_.completions,
                                          .shared_receives = setup.srq ? &state_.shared_queues[*setup.srq] : nullptr,
                                          .capacity = {.max_send_wr = unbounded, .max_recv_wr = unbounded}},
                                         qpn);
    return created != nullptr && state_.queue_pairs.emplace(qpn, created).second;
}

bool Transport::destroy_qp(std::uint32_t qpn) {
    const auto found = state_.queue_pairs.extract(qpn);
    if (found.empty()) {
        return false;
    }
    state_.adapter.destroy_queue_pair(*found.mapped());
    state_.forget_events(qpn, false);
    return true;
}

bool Transport::modify_qp(std::uint32_t qpn, const ib_qp_attr& changes, int mask, const Path& path) {
    transport::QueuePair* queue_pair = state_.adapter.find_queue_pair(qpn);
    if (queue_pair == nullptr) {
        return false;
    }
    if ((mask & IB_QP_AV) != 0) {
        queue_pair->route = headers_of(path);
    }
    queue_pair->modify(changes, mask & ~IB_QP_AV);
    return true;
}

std::optional<ib_qp_attr> Transport::query_qp(std::uint32_t qpn) const {
    const transport::QueuePair* queue_pair = state_.adapter.find_queue_pair(qpn);
    if (queue_pair == nullptr) {
        return std::nullopt;
    }
    ib_qp_attr attributes = queue_pair->attributes;
    attributes.cur_qp_state = attributes.qp_state;
    attributes.sq_psn = queue_pair->send.next_psn;
    attributes.rq_psn = queue_pair->responder.expected_psn;
    return attributes;
}

bool Transport::post_send(std::uint32_t qpn, const Send& send) {
    transport::QueuePair* queue_pair = state_.adapter.find_queue_pair(qpn);
    if (queue_pair == nullptr) {
        return false;
    }
    state_.follow_port_mtu();
    transport::SendRequest& posted = queue_pair->post_send({.id = send.id,
                                                            .opcode = send.opcode,
                                                            .flags = send.flags,
                                                            .immediate = send.immediate,
                                                            .key = send.key,
                                                            .access = send.access,
                                                            .remote_address = send.remote_address,
                                                            .rkey = send.rkey,
                                                            .compare_or_add = send.compare_or_add,
                                                            .swap = send.swap,
                                                            .route = headers_of(send.path),
                                                            .remote_qpn = send.remote_qpn,
                                                            .qkey = send.qkey,
                                                            .call = state_.remember("a send"),
                                                            .status = send.status});
    if (send.opcode == IB_WR_REG_MR) {
        posted.layout = layout_of(send.extent);
    } else if ((send.flags & IB_SEND_INLINE) != 0) {
        posted.inline_data.assign(send.inline_data.begin(), send.inline_data.end());
        posted.length = send.inline_data.size();
    } else {
        posted.list.assign(send.list.begin(), send.list.end());
        for (const ib_sge& element : send.list) {
            posted.length += element.length;
        }
    }
    return true;
}

bool Transport::post_receive(std::uint32_t qpn, std::uint64_t id, std::span<const ib_sge> list) {
    transport::QueuePair* queue_pair = state_.adapter.find_queue_pair(qpn);
    if (queue_pair == nullptr || queue_pair->shared_receives != nullptr) {
        return false;
    }
    queue_pair->post_receive(id, list, state_.remember("a receive"));
    return true;
}

bool Transport::create_srq(std::uint32_t srqn, std::uint32_t domain) {
    return state_.shared_queues
        .try_emplace(srqn, transport::ReceiveQueue{.owner = handle_of(srqn), .domain = handle_of(domain)})
        .second;
}

bool Transport::destroy_srq(std::uint32_t srqn) {
    const auto found = state_.shared_queues.find(srqn);
    if (found == state_.shared_queues.end() ||
        std::any_of(state_.queue_pairs.begin(), state_.queue_pairs.end(),
                    [&](const auto& entry) { return entry.second->shared_receives == &found->second; })) {
        return false;
    }
    state_.shared_queues.erase(found);
    state_.forget_events(srqn, true);
    return true;
}

bool Transport::post_srq_receive(std::uint32_t srqn, std::uint64_t id, std::span<const ib_sge> list) {
    const auto found = state_.shared_queues.find(srqn);
    if (found == state_.shared_queues.end()) {
        return false;
    }
    found->second.post(id, list, state_.remember("a receive"));
    return true;
}

bool Transport::arm_srq(std::uint32_t srqn, std::uint32_t limit) {
    const auto found = state_.shared_queues.find(srqn);
    if (found == state_.shared_queues.end()) {
        return false;
    }
    found->second.limit = limit;
    return true;
}

bool Transport::attach_multicast(std::uint32_t qpn, const Gid& group) {
    transport::QueuePair* queue_pair = state_.adapter.find_queue_pair(qpn);
    return queue_pair != nullptr && queue_pair->service == drivers::wire::Service::ud &&
           state_.adapter.attach(*queue_pair, group) == 0;
}

bool Transport::detach_multicast(std::uint32_t qpn, const Gid& group) {
    transport::QueuePair* queue_pair = state_.adapter.find_queue_pair(qpn);
    return queue_pair != nullptr && state_.adapter.detach(*queue_pair, group) == 0;
}

}  // namespace verbsim::hardware::roce
