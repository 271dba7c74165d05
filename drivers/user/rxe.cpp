// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// rxe's user ABI: rings with a producer's and a consumer's index.
#include <bit>

#include "core/rdma/user_verbs.hpp"
#include "drivers/mock/objects.hpp"
#include "drivers/transport/roles.hpp"
#include "drivers/user/abi.hpp"
#include "drivers/user/mapping.hpp"
#include "drivers/user/rxe_layout.hpp"

namespace verbsim::drivers::user {
namespace {

using transport::SendRequest;

/// libibverbs' IBV_WC_WITH_INV.
constexpr std::uint32_t user_invalidate_flag = 1U << 3U;

/// One slot stays empty. Our own index is kept here and only published there; the process's is masked at each read.
class IndexRing {
public:
    IndexRing(ib_udata& udata, std::uint32_t entries, std::size_t entry_bytes)
        : mask_(std::bit_ceil(entries + 1) - 1),
          shift_(std::bit_width(std::max<std::size_t>(entry_bytes, 64) - 1)),
          memory_(udata, rxe::queue::entries + (std::uint64_t{mask_ + 1} << shift_)) {
        if (memory_) {
            publish(rxe::queue::log2_entry_bytes, shift_);
            publish(rxe::queue::index_mask, mask_);
        }
    }

    explicit operator bool() const { return static_cast<bool>(memory_); }
    [[nodiscard]] rxe::Place place() const { return {memory_.offset(), memory_.bytes()}; }
    [[nodiscard]] std::uint32_t depth() const { return mask_; }
    [[nodiscard]] std::byte* slot(std::uint32_t index) const {
        return memory_.at(rxe::queue::entries + (std::size_t{index & mask_} << shift_));
    }

    [[nodiscard]] std::uint32_t index_at(std::size_t offset) const {
        return memory_.word<std::uint32_t>(offset).load(std::memory_order_acquire) & mask_;
    }
    void set_index(std::size_t offset, std::uint32_t index) { publish(offset, index & mask_); }
    [[nodiscard]] std::uint32_t distance(std::uint32_t from, std::uint32_t to) const { return (to - from) & mask_; }

    /// Starts an empty ring, whose entries are of the same size, with `count` of ours.
    void copy_to(IndexRing& other, std::uint32_t first, std::uint32_t count) const {
        for (std::uint32_t index = 0; index < count; ++index) {
            std::memcpy(other.slot(index), slot(first + index), std::size_t{1} << shift_);
        }
        other.set_index(rxe::queue::producer, count);
    }

private:
    void publish(std::size_t offset, std::uint32_t value) {
        memory_.word<std::uint32_t>(offset).store(value, std::memory_order_release);
    }

    std::uint32_t mask_;
    unsigned shift_;
    Mapping memory_;
};

class RxeSends final : public transport::SharedSends {
public:
    explicit RxeSends(IndexRing&& ring) : SharedSends(ring.depth()), ring_(std::move(ring)) {}

    [[nodiscard]] bool has_request() const override {
        return ring_.distance(retired_, ring_.index_at(rxe::queue::producer)) > fetched_ - retired_;
    }

    void fetch(const transport::QueuePair& queue_pair, SendRequest& request) override {
        const std::byte* slot = ring_.slot(fetched_++);
        const auto entry = snapshot_of<rxe::SendEntry>(slot);
        request.id = entry.wr_id;
        request.flags = entry.send_flags & (IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED | IB_SEND_INLINE);
        request.immediate = request.key = entry.immediate_or_key;
        request.call = {"DMA for ibv_post_send", 0};
        const bool well_formed = read_operands(entry, request) &&
                                 read_buffers(queue_pair, entry.buffers, slot + sizeof(entry), request) &&
                                 (queue_pair.service != wire::Service::ud || !transport::is_send(request.opcode) ||
                                  read_destination(queue_pair, entry.ud, request));
        request.status = well_formed ? IB_WC_SUCCESS : IB_WC_LOC_QP_OP_ERR;
    }

    void retire() override { ring_.set_index(rxe::queue::consumer, ++retired_); }

    void discard() override {
        fetched_ = retired_ = ring_.index_at(rxe::queue::producer);
        ring_.set_index(rxe::queue::consumer, retired_);
    }

private:
    /// False for an opcode that is unknown, or is the kernel's alone.
    static bool read_operands(const rxe::SendEntry& entry, SendRequest& request) {
        switch (entry.opcode) {
            case IB_WR_SEND:
            case IB_WR_SEND_WITH_IMM:
            case IB_WR_SEND_WITH_INV:
            case IB_WR_LOCAL_INV:
                break;
            case IB_WR_RDMA_WRITE:
            case IB_WR_RDMA_WRITE_WITH_IMM:
            case IB_WR_RDMA_READ:
            case IB_WR_ATOMIC_WRITE:
                request.remote_address = entry.rdma.remote_addr;
                request.rkey = entry.rdma.rkey;
                break;
            case IB_WR_ATOMIC_CMP_AND_SWP:
            case IB_WR_ATOMIC_FETCH_AND_ADD:
                request.remote_address = entry.atomic.remote_addr;
                request.rkey = entry.atomic.rkey;
                request.compare_or_add = entry.atomic.compare_add;
                request.swap = entry.atomic.swap;
                break;
            case IB_WR_FLUSH:
                request.remote_address = entry.flush.remote_addr;
                request.rkey = entry.flush.rkey;
                request.length = entry.flush.length;
                request.placement = entry.flush.type;
                request.selectivity = entry.flush.level;
                break;
            case IB_WR_BIND_MW:
                request.binding = {entry.mw.mw_rkey, entry.mw.rkey,   entry.mw.mr_lkey,
                                   entry.mw.addr,    entry.mw.length, entry.mw.access};
                break;
            default:
                return false;
        }
        request.opcode = static_cast<ib_wr_opcode>(entry.opcode);
        return true;
    }

    static bool read_buffers(const transport::QueuePair& queue_pair, const rxe::Buffers& buffers, const std::byte* data,
                             SendRequest& request) {
        const auto take_inline = [&](std::uint32_t bytes) {
            request.inline_data.assign(data, data + bytes);
            request.length = bytes;
            request.flags |= IB_SEND_INLINE;
            return true;
        };
        if (request.opcode == IB_WR_ATOMIC_WRITE) {
            return take_inline(sizeof(std::uint64_t));
        }
        if (!transport::has_list(request.opcode)) {
            return true;
        }
        // `ibv_wr_set_inline_data` leaves a length and no list, and need not set the flag.
        if ((request.flags & IB_SEND_INLINE) != 0 || (buffers.num_sge == 0 && buffers.length != 0)) {
            return transport::carries_data(request.opcode) && buffers.length <= queue_pair.capacity.max_inline_data &&
                   take_inline(buffers.length);
        }
        if (!transport::takes_list(queue_pair, request.opcode, buffers.num_sge)) {
            return false;
        }
        read_list(request.list, data, buffers.num_sge);
        request.length = transport::length_of(request.list);
        return true;
    }

    static bool read_destination(const transport::QueuePair& queue_pair, const rxe::SendEntry::Datagram& target,
                                 SendRequest& request) {
        const auto* qp = static_cast<const ib_qp*>(queue_pair.owner);
        const mock::Ah* ah = mock::driver_of(qp->device).user_ahs.find(target.ah_num);
        if (ah == nullptr || ah->base.pd != queue_pair.domain) {
            return false;
        }
        request.route = ah->route;
        request.remote_qpn = target.remote_qpn;
        request.qkey = target.remote_qkey;
        return true;
    }

    IndexRing ring_;
    std::uint32_t fetched_ = 0;
    std::uint32_t retired_ = 0;
};

class RxeReceives final : public transport::SharedReceives {
public:
    RxeReceives(IndexRing&& ring, std::uint32_t max_sge)
        : SharedReceives(ring.depth()), ring_(std::move(ring)), max_sge_(max_sge) {}

    [[nodiscard]] bool holds(std::uint32_t count) const override { return waiting() >= count; }

    void fetch(transport::ReceiveRequest& request) override {
        const std::byte* slot = ring_.slot(next_);
        const auto entry = snapshot_of<rxe::ReceiveEntry>(slot);
        request.id = entry.wr_id;
        request.call = {"DMA for ibv_post_recv", 0};
        if (entry.buffers.num_sge <= max_sge_) {
            read_list(request.list, slot + sizeof(entry), entry.buffers.num_sge);
        } else {
            request.list.assign(1, unusable_buffer);
        }
        ring_.set_index(rxe::queue::consumer, ++next_);
    }

    void discard() override {
        next_ = ring_.index_at(rxe::queue::producer);
        ring_.set_index(rxe::queue::consumer, next_);
    }

    bool move_to(RxeReceives& other, std::uint32_t most) const {
        const std::uint32_t count = waiting();
        if (count <= most) {
            ring_.copy_to(other.ring_, next_, count);
        }
        return count <= most;
    }

private:
    [[nodiscard]] std::uint32_t waiting() const { return ring_.distance(next_, ring_.index_at(rxe::queue::producer)); }

    IndexRing ring_;
    std::uint32_t max_sge_;
    std::uint32_t next_ = 0;
};

class RxeCompletions final : public transport::SharedCompletions {
public:
    RxeCompletions(IndexRing&& ring, const Quirks& quirks)
        : SharedCompletions(ring.depth()), ring_(std::move(ring)), quirks_(quirks) {}

    [[nodiscard]] bool has_room() const override {
        return ring_.distance(ring_.index_at(rxe::queue::consumer), next_) != depth;
    }

    bool push(const transport::Completion& completion) override {
        ib_wc wc{};
        mock::describe_completion(wc, completion, quirks_);
        ib_uverbs_wc entry{.wr_id = wc.wr_id,
                           .status = wc.status,
                           .opcode = wc.opcode,
                           .vendor_err = wc.vendor_err,
                           .byte_len = wc.byte_len,
                           .ex = {.invalidate_rkey = wc.ex.invalidate_rkey},
                           .qp_num = completion.queue_pair->number,
                           .src_qp = wc.src_qp,
                           .wc_flags = static_cast<std::uint32_t>(wc.wc_flags),
                           .pkey_index = wc.pkey_index,
                           .slid = static_cast<std::uint16_t>(wc.slid),
                           .sl = wc.sl,
                           .dlid_path_bits = wc.dlid_path_bits,
                           .port_num = static_cast<std::uint8_t>(wc.port_num)};
        if (completion.status == IB_WC_SUCCESS) {
            entry.wc_flags &= IB_WC_GRH | IB_WC_WITH_IMM;
            if ((wc.wc_flags & IB_WC_WITH_INVALIDATE) != 0) {
                entry.wc_flags |=
                    quirks_.kernel_invalidate_flag ? unsigned{IB_WC_WITH_INVALIDATE} : user_invalidate_flag;
            }
        }
        std::memcpy(ring_.slot(next_), &entry, sizeof(entry));
        ring_.set_index(rxe::queue::producer, ++next_);
        return false;
    }

    bool move_to(RxeCompletions& other, std::uint32_t most) const {
        const std::uint32_t first = ring_.index_at(rxe::queue::consumer);
        const std::uint32_t count = ring_.distance(first, next_);
        if (count <= most) {
            ring_.copy_to(other.ring_, first, count);
            other.next_ = count;
        }
        return count <= most;
    }

private:
    IndexRing ring_;
    const Quirks& quirks_;
    std::uint32_t next_ = 0;
};

int make_receives(ib_udata& udata, std::uint32_t entries, std::uint32_t max_sge, rxe::Place& place,
                  Owned<transport::SharedReceives>& receives) {
    IndexRing ring(udata, entries, sizeof(rxe::ReceiveEntry) + max_sge * sizeof(ib_sge));
    if (!ring) {
        return -ENOMEM;
    }
    place = ring.place();
    receives = std::make_unique<RxeReceives>(std::move(ring), max_sge);
    return 0;
}

class RxeAbi final : public Abi {
public:
    void describe(ib_device& device, ib_device_ops& ops) const override {
        ops.driver_id = RDMA_DRIVER_RXE;
        ops.uverbs_abi_ver = rxe::abi_version;
        device.uverbs_cmd_mask |= 1ULL << IB_USER_VERBS_CMD_POST_SEND | 1ULL << IB_USER_VERBS_CMD_REQ_NOTIFY_CQ;
    }

    /// A provider that has no room for the number can make an AH, but its datagrams will fail.
    int answer_ah(std::uint32_t number, ib_udata& udata) const override {
        return udata.outlen < sizeof(rxe::AhAnswer) ? 0 : reply(udata, rxe::AhAnswer{number});
    }

    int make_cq(ib_cq& cq, std::uint32_t entries, ib_udata& udata,
                Owned<transport::SharedCompletions>& completions) const override {
        IndexRing ring(udata, entries, sizeof(ib_uverbs_wc));
        if (!ring) {
            return -ENOMEM;
        }
        const rxe::Place place = ring.place();
        completions =
            std::make_unique<RxeCompletions>(std::move(ring), mock::driver_of(cq.device).adapter.traits.quirks);
        return reply(udata, place);
    }

    int make_qp(ib_qp& qp, ib_qp_cap& capacity, ib_udata& udata, Owned<transport::SharedSends>& sends,
                Owned<transport::SharedReceives>& receives) const override {
        if (udata.inlen != 0) {
            return -EINVAL;
        }
        // Inline data lies in the place of the list, so the room for either serves the other.
        const Limits& limits = mock::driver_of(qp.device).adapter.traits.limits;
        const auto room = std::max<std::uint32_t>(capacity.max_send_sge * sizeof(ib_sge), capacity.max_inline_data);
        IndexRing ring(udata, capacity.max_send_wr,
                       sizeof(rxe::SendEntry) + std::max<std::size_t>(room, sizeof(std::uint64_t)));
        if (!ring) {
            return -ENOMEM;
        }
        rxe::QpAnswer answer{.sends = ring.place()};
        sends = std::make_unique<RxeSends>(std::move(ring));
        capacity.max_send_wr = sends->depth;
        capacity.max_send_sge = std::min<std::uint32_t>(room / sizeof(ib_sge), limits.max_send_sge);
        capacity.max_inline_data = std::min(room, limits.max_inline_data);
        if (qp.srq == nullptr) {
            if (const int error =
                    make_receives(udata, capacity.max_recv_wr, capacity.max_recv_sge, answer.receives, receives)) {
                return error;
            }
            capacity.max_recv_wr = receives->depth;
        }
        return reply(udata, answer);
    }

    int make_srq(const ib_srq_attr& size, ib_udata& udata, Owned<transport::SharedReceives>& receives) const override {
        rxe::SrqAnswer answer;
        const int error = make_receives(udata, size.max_wr, size.max_sge, answer.receives, receives);
        return error != 0 ? error : reply(udata, answer);
    }

    int remake_cq(ib_cq& cq, std::uint32_t entries, ib_udata& udata,
                  Owned<transport::SharedCompletions>& completions) const override {
        return make_cq(cq, entries, udata, completions);
    }

    /// The command has no answer, so it carries an address for one.
    int remake_srq(const ib_srq_attr& size, ib_udata& udata,
                   Owned<transport::SharedReceives>& receives) const override {
        void* address = nullptr;
        rxe::Place place;
        int error = read_command(udata, &address, sizeof(address));
        error = error != 0 ? error : make_receives(udata, size.max_wr, size.max_sge, place, receives);
        return error != 0 ? error : put_bytes(address, &place, sizeof(place));
    }

    bool move_entries(transport::SharedCompletions& from, transport::SharedCompletions& to,
                      std::uint32_t most) const override {
        return static_cast<RxeCompletions&>(from).move_to(static_cast<RxeCompletions&>(to), most);
    }

    bool move_entries(transport::SharedReceives& from, transport::SharedReceives& to,
                      std::uint32_t most) const override {
        return static_cast<RxeReceives&>(from).move_to(static_cast<RxeReceives&>(to), most);
    }
};

}  // namespace

const Abi& rxe_abi() {
    static constexpr RxeAbi abi;
    return abi;
}

}  // namespace verbsim::drivers::user
