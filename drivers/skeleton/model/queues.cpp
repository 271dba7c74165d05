// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The data path: doorbells and WQEs on the way to the transport, CQEs and events on the way back.
#include <utility>

#include "adapter.hpp"

namespace skeleton_model {
namespace {

constexpr std::pair<ib_wr_opcode, std::uint8_t> request_codes[] = {
    {IB_WR_SEND, SKELETON_OP_SEND},
    {IB_WR_SEND_WITH_IMM, SKELETON_OP_SEND_IMM},
    {IB_WR_SEND_WITH_INV, SKELETON_OP_SEND_INV},
    {IB_WR_RDMA_WRITE, SKELETON_OP_WRITE},
    {IB_WR_RDMA_WRITE_WITH_IMM, SKELETON_OP_WRITE_IMM},
    {IB_WR_RDMA_READ, SKELETON_OP_READ},
    {IB_WR_ATOMIC_CMP_AND_SWP, SKELETON_OP_COMPARE_SWAP},
    {IB_WR_ATOMIC_FETCH_AND_ADD, SKELETON_OP_FETCH_ADD},
    {IB_WR_REG_MR, SKELETON_OP_REG_MR},
    {IB_WR_LOCAL_INV, SKELETON_OP_LOCAL_INV},
};

constexpr std::pair<ib_wc_opcode, std::uint8_t> completion_codes[] = {
    {IB_WC_SEND, SKELETON_OP_SEND},
    {IB_WC_RDMA_WRITE, SKELETON_OP_WRITE},
    {IB_WC_RDMA_READ, SKELETON_OP_READ},
    {IB_WC_COMP_SWAP, SKELETON_OP_COMPARE_SWAP},
    {IB_WC_FETCH_ADD, SKELETON_OP_FETCH_ADD},
    {IB_WC_REG_MR, SKELETON_OP_REG_MR},
    {IB_WC_LOCAL_INV, SKELETON_OP_LOCAL_INV},
    {IB_WC_RECV, SKELETON_OP_RECV},
    {IB_WC_RECV_RDMA_WITH_IMM, SKELETON_OP_RECV_WRITE_IMM},
};

constexpr std::pair<ib_wc_status, std::uint8_t> status_codes[] = {
    {IB_WC_SUCCESS, SKELETON_WC_SUCCESS},
    {IB_WC_WR_FLUSH_ERR, SKELETON_WC_FLUSHED},
    {IB_WC_LOC_LEN_ERR, SKELETON_WC_LOCAL_LENGTH},
    {IB_WC_LOC_QP_OP_ERR, SKELETON_WC_LOCAL_OPERATION},
    {IB_WC_LOC_PROT_ERR, SKELETON_WC_LOCAL_PROTECTION},
    {IB_WC_LOC_ACCESS_ERR, SKELETON_WC_LOCAL_ACCESS},
    {IB_WC_MW_BIND_ERR, SKELETON_WC_MEMORY_MANAGEMENT},
    {IB_WC_BAD_RESP_ERR, SKELETON_WC_BAD_RESPONSE},
    {IB_WC_REM_INV_REQ_ERR, SKELETON_WC_REMOTE_REQUEST},
    {IB_WC_REM_ACCESS_ERR, SKELETON_WC_REMOTE_ACCESS},
    {IB_WC_REM_OP_ERR, SKELETON_WC_REMOTE_OPERATION},
    {IB_WC_RETRY_EXC_ERR, SKELETON_WC_RETRY_EXCEEDED},
    {IB_WC_RNR_RETRY_EXC_ERR, SKELETON_WC_RNR_EXCEEDED},
};

constexpr std::pair<ib_event_type, std::uint8_t> event_codes[] = {
    {IB_EVENT_QP_FATAL, SKELETON_EVENT_QP_FATAL},
    {IB_EVENT_QP_REQ_ERR, SKELETON_EVENT_QP_REQUEST_ERROR},
    {IB_EVENT_QP_ACCESS_ERR, SKELETON_EVENT_QP_ACCESS_ERROR},
    {IB_EVENT_COMM_EST, SKELETON_EVENT_QP_ESTABLISHED},
    {IB_EVENT_SQ_DRAINED, SKELETON_EVENT_QP_DRAINED},
};

template <class Word, std::size_t count>
std::optional<std::uint8_t> encode(const std::pair<Word, std::uint8_t> (&table)[count], Word wanted) {
    for (const auto& [word, code] : table) {
        if (word == wanted) {
            return code;
        }
    }
    return std::nullopt;
}

template <class Word, std::size_t count>
std::optional<Word> decode(const std::pair<Word, std::uint8_t> (&table)[count], std::uint8_t wanted) {
    for (const auto& [word, code] : table) {
        if (code == wanted) {
            return word;
        }
    }
    return std::nullopt;
}

std::array<ib_sge, SKELETON_MAX_SGE> list_of(const skeleton_sge (&entries)[SKELETON_MAX_SGE]) {
    std::array<ib_sge, SKELETON_MAX_SGE> list{};
    for (std::size_t index = 0; index < list.size(); ++index) {
        list[index] = {entries[index].addr, entries[index].length, entries[index].lkey};
    }
    return list;
}

unsigned send_flags_of(std::uint8_t bits) {
    const auto when = [bits](unsigned bit, unsigned flag) { return (bits & bit) != 0 ? flag : 0; };
    return when(SKELETON_WQE_SIGNALED, IB_SEND_SIGNALED) | when(SKELETON_WQE_SOLICITED, IB_SEND_SOLICITED) |
           when(SKELETON_WQE_FENCE, IB_SEND_FENCE) | when(SKELETON_WQE_INLINE, IB_SEND_INLINE);
}

skeleton_cqe cqe_of(const roce::Completion& done) {
    const auto when = [](bool holds, unsigned flag) { return holds ? flag : 0; };
    skeleton_cqe cqe{};
    cqe.qpn = done.qpn;
    cqe.length = done.length;
    cqe.key = done.immediate.value_or(done.invalidated_key.value_or(0));
    cqe.src_qpn = done.source_qpn;
    std::copy(done.source_mac.begin(), done.source_mac.end(), cqe.smac);
    cqe.index = static_cast<std::uint16_t>(done.id);
    cqe.opcode = encode(completion_codes, done.opcode).value_or(SKELETON_OP_SEND);
    cqe.status = encode(status_codes, done.status).value_or(SKELETON_WC_OTHER);
    cqe.flags = static_cast<std::uint8_t>(
        when(done.is_receive(), SKELETON_CQE_RECV) | when(done.immediate.has_value(), SKELETON_CQE_IMM) |
        when(done.invalidated_key.has_value(), SKELETON_CQE_INV) | when(done.ipv4, SKELETON_CQE_IPV4));
    return cqe;
}

}  // namespace

void Adapter::doorbell(unsigned page, unsigned offset, std::uint32_t value) {
    if (state_.status != SKELETON_STATUS_RUNNING) {
        return;
    }
    const std::uint32_t number = value >> SKELETON_DB_NUMBER_SHIFT;
    const auto count = static_cast<std::uint16_t>(value);
    const char* mistake = "The driver writes where the doorbell page has no doorbell.";
    if (offset == SKELETON_DB_SEND || offset == SKELETON_DB_RECV) {
        mistake = ring_qp(page, offset, number, count);
    } else if (offset >= SKELETON_DB_CQ_CONSUMED && offset <= SKELETON_DB_CQ_ARM_SOLICITED) {
        mistake = ring_cq(page, offset, number, count);
    }
    // A user may write anything to a page of its own.
    if (mistake != nullptr && page == 0) {
        breach(mistake);
    }
}

/// Gives what is wrong with the doorbell, or null. WQEs are fetched at once, as a message may be on its way to one.
const char* Adapter::ring_qp(unsigned page, unsigned offset, std::uint32_t qpn, std::uint16_t count) {
    const auto found = state_.qps.find(qpn);
    if (found == state_.qps.end() || found->second.doorbell_page != page) {
        return "The doorbell names a QP that does not exist, or that belongs to another page.";
    }
    Qp& qp = found->second;
    const bool sends = offset == SKELETON_DB_SEND;
    Ring& ring = sends ? qp.sq : qp.rq;
    const std::uint64_t end = ring.produced + static_cast<std::uint16_t>(count - ring.produced);
    if (transport_.query_qp(qpn)->qp_state < (sends ? IB_QPS_RTS : IB_QPS_INIT)) {
        return "The doorbell is rung before the QP is in a state that takes such requests.";
    }
    if (end - ring.consumed > ring.depth) {
        return "The doorbell's count goes back, or overflows the work queue.";
    }
    for (; ring.produced != end; ++ring.produced) {
        sends ? fetch_send(qpn, qp) : fetch_receive(qpn, qp);
    }
    return nullptr;
}

const char* Adapter::ring_cq(unsigned page, unsigned offset, std::uint32_t cqn, std::uint16_t count) {
    const auto found = state_.cqs.find(cqn);
    if (found == state_.cqs.end() || found->second.doorbell_page != page) {
        return "The doorbell names a CQ that does not exist, or that belongs to another page.";
    }
    Cq& cq = found->second;
    const std::uint64_t consumed = cq.consumed + static_cast<std::uint16_t>(count - cq.consumed);
    if (consumed > cq.produced) {
        return "The doorbell's count goes back, or beyond the CQEs that the device has written.";
    }
    cq.consumed = consumed;
    if (offset != SKELETON_DB_CQ_CONSUMED) {
        cq.armed = std::max(cq.armed, offset == SKELETON_DB_CQ_ARM ? Cq::Armed::for_any : Cq::Armed::for_solicited);
        notify(cqn, cq);
    }
    return nullptr;
}

void Adapter::fetch_send(std::uint32_t qpn, Qp& qp) {
    const BusAddress address = qp.memory.at(qp.sq.produced % qp.sq.depth * sizeof(skeleton_send_wqe));
    const std::optional<skeleton_send_wqe> wqe = load<skeleton_send_wqe>(address, "a send WQE");
    const std::optional<ib_wr_opcode> opcode = wqe ? decode(request_codes, wqe->opcode) : std::nullopt;
    const bool is_inline = wqe && (wqe->flags & SKELETON_WQE_INLINE) != 0;
    if (!opcode || wqe->count > (is_inline ? SKELETON_MAX_INLINE : SKELETON_MAX_SGE)) {
        transport_.post_send(qpn, {.id = qp.sq.produced, .status = IB_WC_LOC_QP_OP_ERR});
        return;
    }

    const auto list = list_of(wqe->sge);
    roce::Send send{.id = qp.sq.produced,
                    .opcode = *opcode,
                    .flags = send_flags_of(wqe->flags),
                    .list = std::span(list).first(is_inline ? 0 : wqe->count),
                    .inline_data = std::as_bytes(std::span(wqe->data)).first(is_inline ? wqe->count : 0),
                    .immediate = wqe->imm,
                    .key = wqe->key};
    std::optional<Memory> memory;
    if (qp.datagram) {
        const std::optional<roce::Path> path = path_of(wqe->ud.av);
        send.status = path ? IB_WC_SUCCESS : IB_WC_LOC_QP_OP_ERR;
        send.path = path.value_or(roce::Path{});
        send.remote_qpn = wqe->ud.qpn;
        send.qkey = wqe->ud.qkey;
    } else if (*opcode == IB_WR_REG_MR) {
        // It names bus addresses, so it is the kernel's alone.
        memory = qp.doorbell_page == 0 && wqe->reg.span.pages != 0 ? read_span(wqe->reg.span) : std::nullopt;
        send.status = memory ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
        send.extent = memory ? memory->extent() : roce::Extent{};
        send.access = access_of(wqe->reg.access);
    } else {
        send.remote_address = wqe->remote.addr;
        send.rkey = wqe->remote.rkey;
        send.compare_or_add = wqe->remote.compare_add;
        send.swap = wqe->remote.swap;
    }
    transport_.post_send(qpn, send);
}

void Adapter::fetch_receive(std::uint32_t qpn, Qp& qp) {
    const BusAddress address = qp.memory.at(qp.sq.depth * sizeof(skeleton_send_wqe) +
                                            qp.rq.produced % qp.rq.depth * sizeof(skeleton_recv_wqe));
    const auto wqe = load<skeleton_recv_wqe>(address, "a receive WQE").value_or(skeleton_recv_wqe{});
    transport_.post_receive(qpn, qp.rq.produced, list_of(wqe.sge));
}

void Adapter::notify(std::uint32_t cqn, Cq& cq) {
    if (cq.armed != Cq::Armed::no && cq.consumed < (cq.armed == Cq::Armed::for_any ? cq.produced : cq.solicited)) {
        cq.armed = Cq::Armed::no;
        raise(cq.eqn, SKELETON_EVENT_COMPLETION, cqn);
    }
}

void Adapter::on_completion(const roce::Completion& completion) {
    Qp& qp = state_.qps[completion.qpn];
    (completion.is_receive() ? qp.rq : qp.sq).consumed = completion.id + 1;
    const std::uint32_t cqn = completion.is_receive() ? qp.recv_cqn : qp.send_cqn;
    Cq& cq = state_.cqs[cqn];
    if (cq.overrun || cq.full()) {
        if (!std::exchange(cq.overrun, true)) {
            raise(SKELETON_ASYNC_EQN, SKELETON_EVENT_CQ_OVERRUN, cqn);
        }
        if (transport_.query_qp(completion.qpn)->qp_state != IB_QPS_ERR) {
            transport_.modify_qp(completion.qpn, {.qp_state = IB_QPS_ERR}, IB_QP_STATE);
            raise(SKELETON_ASYNC_EQN, SKELETON_EVENT_QP_FATAL, completion.qpn);
        }
        return;
    }

    skeleton_cqe cqe = cqe_of(completion);
    cqe.phase = cq.phase();
    store(cq.memory.at(cq.produced++ % cq.depth * sizeof(cqe)), cqe, "a CQE");
    if (completion.solicited || completion.status != IB_WC_SUCCESS) {
        cq.solicited = cq.produced;
    }
    notify(cqn, cq);
}

void Adapter::on_event(ib_event_type event, std::uint32_t qpn) {
    if (const std::optional<std::uint8_t> type = encode(event_codes, event)) {
        raise(SKELETON_ASYNC_EQN, *type, qpn);
    }
}

}  // namespace skeleton_model
