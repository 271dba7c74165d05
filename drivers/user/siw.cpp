// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// siw's user ABI: rings in which each entry has a flag that says whose it is.
#include <rdma/siw-abi.h>

#include <bit>

#include "core/rdma/user_verbs.hpp"
#include "drivers/mock/objects.hpp"
#include "drivers/transport/roles.hpp"
#include "drivers/user/abi.hpp"
#include "drivers/user/mapping.hpp"

namespace verbsim::drivers::user {
namespace {

using transport::SendRequest;

/// Our position is our own. The flags are sequentially consistent, because the provider leaves out a doorbell when it
/// finds the entry before its own still flagged.
template <class Entry>
class FlagRing {
public:
    FlagRing(ib_udata& udata, std::uint32_t entries, std::size_t trailer_bytes = 0)
        : depth(std::bit_ceil(entries)), memory(udata, std::uint64_t{depth} * sizeof(Entry) + trailer_bytes) {}

    [[nodiscard]] std::byte* slot() const { return memory.at(offset_of(0)); }
    [[nodiscard]] auto flags(std::uint32_t ahead = 0) const {
        return memory.word<decltype(Entry::flags)>(offset_of(ahead) + offsetof(Entry, flags));
    }
    [[nodiscard]] bool is_valid(std::uint32_t ahead = 0) const { return (flags(ahead).load() & SIW_WQE_VALID) != 0; }

    /// Hands the entry over, and moves on.
    void pass(decltype(Entry::flags) value = 0) {
        flags().store(value);
        ++next_;
    }

    void discard() {
        for (std::uint32_t count = 0; count < depth && is_valid(); ++count) {
            pass();
        }
    }

    const std::uint32_t depth;
    Mapping memory;

private:
    [[nodiscard]] std::size_t offset_of(std::uint32_t ahead) const {
        return ((next_ + ahead) & (depth - 1)) * sizeof(Entry);
    }

    std::uint32_t next_ = 0;
};

class SiwSends final : public transport::SharedSends {
public:
    explicit SiwSends(FlagRing<siw_sqe>&& ring) : SharedSends(ring.depth), ring_(std::move(ring)) {}

    [[nodiscard]] bool has_request() const override { return ring_.is_valid(); }

    void fetch(const transport::QueuePair& queue_pair, SendRequest& request) override {
        const auto entry = snapshot_of<siw_sqe>(ring_.slot());
        ring_.pass();
        const auto flag = [&](unsigned theirs, unsigned ours) { return (entry.flags & theirs) != 0 ? ours : 0; };
        request.id = entry.id;
        request.flags = flag(SIW_WQE_SIGNALLED, IB_SEND_SIGNALED) | flag(SIW_WQE_SOLICITED, IB_SEND_SOLICITED) |
                        flag(SIW_WQE_READ_FENCE, IB_SEND_FENCE) | flag(SIW_WQE_INLINE, IB_SEND_INLINE);
        request.remote_address = entry.raddr;
        request.rkey = request.key = entry.rkey;
        request.call = {"DMA for ibv_post_send", 0};
        const bool well_formed = read_opcode(entry, request) && read_buffers(queue_pair, entry, request);
        request.status = well_formed ? IB_WC_SUCCESS : IB_WC_LOC_QP_OP_ERR;
    }

    void retire() override {}
    void discard() override { ring_.discard(); }

private:
    static bool read_opcode(const siw_sqe& entry, SendRequest& request) {
        switch (entry.opcode) {
            case SIW_OP_WRITE:
                request.opcode = IB_WR_RDMA_WRITE;
                return true;
            case SIW_OP_READ:
                request.opcode = IB_WR_RDMA_READ;
                return true;
            case SIW_OP_READ_LOCAL_INV:
                request.opcode = IB_WR_RDMA_READ_WITH_INV;
                return true;
            case SIW_OP_SEND_REMOTE_INV:
                request.opcode = IB_WR_SEND_WITH_INV;
                return true;
            default:
                return entry.opcode == SIW_OP_SEND;
        }
    }

    /// Inline data follows the first element, which has its length.
    static bool read_buffers(const transport::QueuePair& queue_pair, const siw_sqe& entry, SendRequest& request) {
        const auto* list = reinterpret_cast<const std::byte*>(entry.sge);
        if ((request.flags & IB_SEND_INLINE) != 0) {
            if (!transport::carries_data(request.opcode) || entry.sge[0].length > SIW_MAX_INLINE) {
                return false;
            }
            request.length = entry.sge[0].length;
            request.inline_data.assign(list + sizeof(siw_sge), list + sizeof(siw_sge) + request.length);
            return true;
        }
        if (entry.num_sge > SIW_MAX_SGE || !transport::takes_list(queue_pair, request.opcode, entry.num_sge)) {
            return false;
        }
        read_list(request.list, list, entry.num_sge);
        request.length = transport::length_of(request.list);
        return true;
    }

    FlagRing<siw_sqe> ring_;
};

class SiwReceives final : public transport::SharedReceives {
public:
    explicit SiwReceives(FlagRing<siw_rqe>&& ring) : SharedReceives(ring.depth), ring_(std::move(ring)) {}

    [[nodiscard]] bool holds(std::uint32_t count) const override { return count <= depth && ring_.is_valid(count - 1); }

    void fetch(transport::ReceiveRequest& request) override {
        const auto entry = snapshot_of<siw_rqe>(ring_.slot());
        ring_.pass();
        request.id = entry.id;
        request.call = {"DMA for ibv_post_recv", 0};
        if (entry.num_sge <= SIW_MAX_SGE) {
            read_list(request.list, reinterpret_cast<const std::byte*>(entry.sge), entry.num_sge);
        } else {
            request.list.assign(1, unusable_buffer);
        }
    }

    void discard() override { ring_.discard(); }

private:
    FlagRing<siw_rqe> ring_;
};

siw_opcode siw_opcode_of(ib_wc_opcode opcode) {
    if ((opcode & IB_WC_RECV) != 0) {
        return SIW_OP_RECEIVE;
    }
    return opcode == IB_WC_RDMA_WRITE ? SIW_OP_WRITE : opcode == IB_WC_RDMA_READ ? SIW_OP_READ : SIW_OP_SEND;
}

siw_wc_status siw_status_of(ib_wc_status status) {
    switch (status) {
        case IB_WC_SUCCESS:
            return SIW_WC_SUCCESS;
        case IB_WC_LOC_LEN_ERR:
            return SIW_WC_LOC_LEN_ERR;
        case IB_WC_LOC_PROT_ERR:
            return SIW_WC_LOC_PROT_ERR;
        case IB_WC_LOC_QP_OP_ERR:
            return SIW_WC_LOC_QP_OP_ERR;
        case IB_WC_WR_FLUSH_ERR:
            return SIW_WC_WR_FLUSH_ERR;
        case IB_WC_BAD_RESP_ERR:
            return SIW_WC_BAD_RESP_ERR;
        case IB_WC_REM_INV_REQ_ERR:
            return SIW_WC_REM_INV_REQ_ERR;
        default:
            return SIW_WC_GENERAL_ERR;
    }
}

/// The process arms it by writing to a word behind the entries.
class SiwCompletions final : public transport::SharedCompletions {
public:
    explicit SiwCompletions(FlagRing<siw_cqe>&& ring) : SharedCompletions(ring.depth), ring_(std::move(ring)) {}

    [[nodiscard]] bool has_room() const override { return ring_.flags().load() == 0; }

    bool push(const transport::Completion& completion) override {
        auto& entry = *reinterpret_cast<siw_cqe*>(ring_.slot());
        entry.id = completion.id;
        entry.opcode = siw_opcode_of(completion.opcode);
        entry.status = siw_status_of(completion.status);
        entry.bytes = completion.status == IB_WC_SUCCESS || completion.is_receive() ? completion.length : 0;
        entry.imm_data = 0;
        entry.qp_id = completion.queue_pair->number;
        ring_.pass(SIW_WQE_VALID);

        const auto armed = ring_.memory.word<std::uint32_t>(depth * sizeof(siw_cqe) + offsetof(siw_cq_ctrl, flags));
        const unsigned wanted = SIW_NOTIFY_NEXT_COMPLETION | (completion.is_urgent() ? SIW_NOTIFY_SOLICITED : 0);
        if ((armed.load() & wanted) == 0) {
            return false;
        }
        armed.store(SIW_NOTIFY_NOT);
        return true;
    }

private:
    FlagRing<siw_cqe> ring_;
};

int make_receives(ib_udata& udata, std::uint32_t entries, __u32& depth, __u64& key,
                  Owned<transport::SharedReceives>& receives) {
    FlagRing<siw_rqe> ring(udata, entries);
    if (!ring.memory) {
        return -ENOMEM;
    }
    depth = ring.depth;
    key = ring.memory.offset();
    receives = std::make_unique<SiwReceives>(std::move(ring));
    return 0;
}

class SiwAbi final : public Abi {
public:
    void describe(ib_device& device, ib_device_ops& ops) const override {
        ops.driver_id = RDMA_DRIVER_SIW;
        ops.uverbs_abi_ver = SIW_ABI_VERSION;
        device.uverbs_cmd_mask |= 1ULL << IB_USER_VERBS_CMD_POST_SEND;
    }

    int answer_context(const ib_device& device, ib_udata& udata) const override {
        return reply(udata, siw_uresp_alloc_ctx{.dev_id = device.attrs.vendor_part_id});
    }

    int answer_mr(ib_mr& mr, ib_udata& udata) const override {
        siw_ureq_reg_mr command{};
        if (const int error = read_command(udata, &command, sizeof(command)); error != 0) {
            return error;
        }
        mr.lkey = mr.rkey = mr.lkey | command.stag_key;
        return reply(udata, siw_uresp_reg_mr{.stag = mr.lkey});
    }

    int make_cq(ib_cq& /*cq*/, std::uint32_t entries, ib_udata& udata,
                Owned<transport::SharedCompletions>& completions) const override {
        FlagRing<siw_cqe> ring(udata, entries, sizeof(siw_cq_ctrl));
        if (!ring.memory) {
            return -ENOMEM;
        }
        // The provider only prints the id.
        const siw_uresp_create_cq answer{.cq_id = static_cast<__u32>(ring.memory.offset() >> 12U),
                                         .num_cqe = ring.depth,
                                         .cq_key = ring.memory.offset()};
        completions = std::make_unique<SiwCompletions>(std::move(ring));
        return reply(udata, answer);
    }

    int make_qp(ib_qp& qp, ib_qp_cap& capacity, ib_udata& udata, Owned<transport::SharedSends>& sends,
                Owned<transport::SharedReceives>& receives) const override {
        if (capacity.max_send_wr == 0 || capacity.max_inline_data > SIW_MAX_INLINE ||
            std::max(capacity.max_send_sge, capacity.max_recv_sge) > SIW_MAX_SGE) {
            return -EINVAL;
        }
        FlagRing<siw_sqe> ring(udata, capacity.max_send_wr);
        if (!ring.memory) {
            return -ENOMEM;
        }
        siw_uresp_create_qp answer{.qp_id = qp.qp_num, .num_sqe = ring.depth, .sq_key = ring.memory.offset()};
        sends = std::make_unique<SiwSends>(std::move(ring));
        if (capacity.max_recv_wr != 0) {
            if (const int error = make_receives(udata, capacity.max_recv_wr, answer.num_rqe, answer.rq_key, receives)) {
                return error;
            }
        }
        // The provider holds a request to what an entry has room for, whatever was asked.
        const Limits& limits = mock::driver_of(qp.device).adapter.traits.limits;
        capacity.max_send_wr = answer.num_sqe;
        capacity.max_recv_wr = answer.num_rqe;
        capacity.max_send_sge = std::min<std::uint32_t>(SIW_MAX_SGE, limits.max_send_sge);
        capacity.max_inline_data = SIW_MAX_INLINE;
        return reply(udata, answer);
    }

    int make_srq(const ib_srq_attr& size, ib_udata& udata, Owned<transport::SharedReceives>& receives) const override {
        siw_uresp_create_srq answer{};
        const int error = make_receives(udata, size.max_wr, answer.num_rqe, answer.srq_key, receives);
        return error != 0 ? error : reply(udata, answer);
    }

    int remake_cq(ib_cq& /*cq*/, std::uint32_t /*entries*/, ib_udata& /*udata*/,
                  Owned<transport::SharedCompletions>& /*completions*/) const override {
        return -EOPNOTSUPP;
    }

    int remake_srq(const ib_srq_attr& /*size*/, ib_udata& /*udata*/,
                   Owned<transport::SharedReceives>& /*receives*/) const override {
        return -EOPNOTSUPP;
    }
};

}  // namespace

const Abi& siw_abi() {
    static constexpr SiwAbi abi;
    return abi;
}

}  // namespace verbsim::drivers::user
