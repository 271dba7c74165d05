// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The commands, and the objects that they make.
#include <bit>

#include "adapter.hpp"

namespace skeleton_model {
namespace {

constexpr unsigned key_byte_bits = 8;
constexpr std::uint64_t smallest_page_bytes = 1U << SKELETON_MIN_PAGE_SHIFT;

bool is_depth(std::uint32_t depth, std::uint32_t most) {
    return std::has_single_bit(depth) && depth <= most;
}

std::optional<roce::Service> service_of(std::uint8_t type) {
    switch (type) {
        case SKELETON_QP_RC:
            return roce::Service::rc;
        case SKELETON_QP_UD:
            return roce::Service::ud;
        default:
            return std::nullopt;
    }
}

ib_qp_attr attributes_of(const skeleton_qp_context& context) {
    return {.qp_state = static_cast<ib_qp_state>(context.state),
            .path_mtu = static_cast<ib_mtu>(context.mtu),
            .qkey = context.qkey,
            .rq_psn = context.rq_psn,
            .sq_psn = context.sq_psn,
            .dest_qp_num = context.dest_qpn,
            .qp_access_flags = static_cast<int>(access_of(context.access)),
            .en_sqd_async_notify = context.notify_drained,
            .max_rd_atomic = context.max_rd_atomic,
            .max_dest_rd_atomic = context.max_dest_rd_atomic,
            .min_rnr_timer = context.min_rnr_timer,
            .timeout = context.timeout,
            .retry_cnt = context.retry_count,
            .rnr_retry = context.rnr_retry};
}

bool is_in_range(const skeleton_qp_context& context) {
    return context.state <= IB_QPS_ERR && context.mtu <= IB_MTU_4096 && context.timeout < 32 &&
           context.min_rnr_timer < 32 && context.retry_count < 8 && context.rnr_retry < 8 &&
           context.max_rd_atomic <= SKELETON_MAX_RD_ATOMIC && context.max_dest_rd_atomic <= SKELETON_MAX_RD_ATOMIC;
}

}  // namespace

void Adapter::submit(std::uint32_t slot) {
    if (state_.status != SKELETON_STATUS_RUNNING) {
        return;
    }
    if (slot >= SKELETON_CMDQ_SLOTS || state_.slot_busy[slot]) {
        breach("The command doorbell names a slot that does not exist, or that the firmware still has.");
        return;
    }
    state_.slot_busy[slot] = true;
    later([this, slot] { execute(slot); });
}

void Adapter::execute(std::uint32_t slot) {
    struct Handler {
        std::uint8_t opcode;
        const char* name;
        std::uint8_t (Adapter::*run)(skeleton_cmd& command);
    };
    static constexpr Handler handlers[] = {
        {SKELETON_CMD_QUERY_CAPS, "QUERY_CAPS", &Adapter::query_caps},
        {SKELETON_CMD_ADD_GID, "ADD_GID", &Adapter::add_gid},
        {SKELETON_CMD_DEL_GID, "DEL_GID", &Adapter::del_gid},
        {SKELETON_CMD_CREATE_MR, "CREATE_MR", &Adapter::create_mr},
        {SKELETON_CMD_DESTROY_MR, "DESTROY_MR", &Adapter::destroy_mr},
        {SKELETON_CMD_CREATE_CQ, "CREATE_CQ", &Adapter::create_cq},
        {SKELETON_CMD_DESTROY_CQ, "DESTROY_CQ", &Adapter::destroy_cq},
        {SKELETON_CMD_CREATE_QP, "CREATE_QP", &Adapter::create_qp},
        {SKELETON_CMD_MODIFY_QP, "MODIFY_QP", &Adapter::modify_qp},
        {SKELETON_CMD_QUERY_QP, "QUERY_QP", &Adapter::query_qp},
        {SKELETON_CMD_DESTROY_QP, "DESTROY_QP", &Adapter::destroy_qp},
    };

    const BusAddress address = state_.cmdq_base + slot * sizeof(skeleton_cmd);
    std::optional<skeleton_cmd> command = load<skeleton_cmd>(address, "a command");
    state_.slot_busy[slot] = false;
    if (!command) {
        return;
    }
    const Handler* handler = nullptr;
    for (const Handler& candidate : handlers) {
        handler = candidate.opcode == command->opcode ? &candidate : handler;
    }
    if (handler == nullptr || command->result != SKELETON_RESULT_PENDING) {
        command->result = refuse("The slot holds no new command that the firmware knows.");
    } else if (command_fails(handler->name)) {
        command->result = SKELETON_RESULT_INTERNAL_ERROR;
    } else {
        command->result = (this->*handler->run)(*command);
    }
    store(address, *command, "a command's answer");
    raise(SKELETON_ASYNC_EQN, SKELETON_EVENT_CMD_DONE, slot);
}

/// For what no consumer or user can bring a correct driver to ask.
std::uint8_t Adapter::refuse(std::string_view rule) {
    breach(rule);
    return SKELETON_RESULT_INVALID;
}

std::uint8_t Adapter::query_caps(skeleton_cmd& command) {
    command.caps = {.fw_major = 1,
                    .fw_minor = 0,
                    .max_pd = most_objects,
                    .max_mr = most_objects,
                    .max_cq = most_objects,
                    .max_qp = most_objects,
                    .db_pages = doorbell_pages};
    return SKELETON_RESULT_OK;
}

std::uint8_t Adapter::add_gid(skeleton_cmd& command) {
    if (command.object >= SKELETON_MAX_GID) {
        return refuse("ADD_GID names an index beyond the table.");
    }
    state_.gids[command.object] = command.gid;
    return SKELETON_RESULT_OK;
}

std::uint8_t Adapter::del_gid(skeleton_cmd& command) {
    if (command.object >= SKELETON_MAX_GID) {
        return refuse("DEL_GID names an index beyond the table.");
    }
    state_.gids[command.object].reset();
    return SKELETON_RESULT_OK;
}

std::optional<roce::Path> Adapter::path_of(const skeleton_av& av) const {
    if (av.sgid_index >= SKELETON_MAX_GID || !state_.gids[av.sgid_index]) {
        return std::nullopt;
    }
    const skeleton_cmd_gid& source = *state_.gids[av.sgid_index];
    return roce::Path{.source_mac = std::to_array(source.smac),
                      .destination_mac = std::to_array(av.dmac),
                      .source = std::to_array(source.gid),
                      .destination = std::to_array(av.dgid),
                      .flow_label = av.flow_label,
                      .udp_source_port = av.udp_sport,
                      .traffic_class = av.traffic_class,
                      .hop_limit = av.hop_limit};
}

/// Nothing if its pages do not cover it, or their list is out of reach.
std::optional<Memory> Adapter::read_span(const skeleton_span& span) {
    Memory memory{.iova = span.iova, .length = span.length, .base = span.dma};
    if (span.pages == 0) {
        return memory;
    }
    if (span.pages > SKELETON_MAX_PAGES || span.page_shift < SKELETON_MIN_PAGE_SHIFT ||
        span.page_shift > SKELETON_MAX_PAGE_SHIFT) {
        return std::nullopt;
    }
    memory.page_bytes = std::uint64_t{1} << span.page_shift;
    memory.pages.resize(span.pages);
    if (span.length > span.pages * memory.page_bytes - span.iova % memory.page_bytes ||
        !dma_read(span.dma, std::as_writable_bytes(std::span(memory.pages)), "a page list")) {
        return std::nullopt;
    }
    return memory;
}

std::optional<Memory> Adapter::take_queue(const skeleton_span& span, std::uint64_t bytes, const char* what) {
    std::optional<Memory> memory = read_span(span);
    if (!memory || memory->length < bytes || memory->at(0) % smallest_page_bytes != 0) {
        return std::nullopt;
    }
    hold(*memory, what);
    return memory;
}

/// Makes it a finding to free the memory. A user's pages are unpinned together, so the first stands for all.
void Adapter::hold(Memory& memory, const char* what) {
    if (memory.length != 0) {
        memory.claims.push_back(claim(memory.at(0), memory.pages.empty() ? memory.length : 1, what));
    }
    if (!memory.pages.empty()) {
        memory.claims.push_back(claim(memory.base, memory.pages.size() * sizeof(BusAddress), "a page list"));
    }
}

void Adapter::let_go(Memory& memory) {
    for (const Claim held : memory.claims) {
        release(held);
    }
}

std::uint8_t Adapter::create_mr(skeleton_cmd& command) {
    const skeleton_cmd_mr& mr = command.mr;
    if (state_.mrs.size() == most_objects) {
        return SKELETON_RESULT_NO_RESOURCES;
    }
    std::optional<Memory> memory = read_span(mr.span);
    if (!memory || mr.type > SKELETON_MR_FAST || (mr.type == SKELETON_MR_FIXED) == memory->pages.empty()) {
        return refuse("CREATE_MR has an unknown type, or a span that does not suit its type.");
    }
    if (mr.type == SKELETON_MR_FAST) {
        command.object = transport_.create_fast_region(mr.pdn);
        hold(*memory, "the page list of an MR");
    } else {
        const roce::Extent extent = mr.type == SKELETON_MR_DMA ? roce::Extent{.length = UINT64_MAX} : memory->extent();
        command.object = transport_.create_region(mr.pdn, access_of(mr.access), extent);
        hold(*memory, "the memory of an MR");
    }
    state_.mrs[command.object >> key_byte_bits] = {.claims = memory->claims};
    return SKELETON_RESULT_OK;
}

std::uint8_t Adapter::destroy_mr(skeleton_cmd& command) {
    if (!transport_.destroy_region(command.object)) {
        return refuse("DESTROY_MR names a key that no MR has.");
    }
    let_go(state_.mrs.extract(command.object >> key_byte_bits).mapped());
    return SKELETON_RESULT_OK;
}

std::uint8_t Adapter::create_cq(skeleton_cmd& command) {
    const skeleton_cmd_cq& asked = command.cq;
    if (command.object >= most_objects || state_.cqs.contains(command.object)) {
        return refuse("CREATE_CQ names a number that is out of range or in use.");
    }
    if (!is_depth(asked.depth, SKELETON_MAX_CQE) || asked.db_page >= doorbell_pages || asked.eqn >= SKELETON_MAX_EQ ||
        state_.eqs[asked.eqn].base == 0) {
        return refuse("CREATE_CQ has a depth, a doorbell page or an EQ that the device lacks.");
    }
    std::optional<Memory> memory = take_queue(asked.span, asked.depth * sizeof(skeleton_cqe), "a completion queue");
    if (!memory) {
        return refuse("The memory of CREATE_CQ is too small for its depth, or does not start on a page.");
    }
    Cq& cq = state_.cqs[command.object];
    cq.depth = asked.depth;
    cq.memory = std::move(*memory);
    cq.doorbell_page = asked.db_page;
    cq.eqn = asked.eqn;
    return SKELETON_RESULT_OK;
}

std::uint8_t Adapter::destroy_cq(skeleton_cmd& command) {
    const auto found = state_.cqs.find(command.object);
    if (found == state_.cqs.end() || found->second.users != 0) {
        return refuse("DESTROY_CQ names a CQ that does not exist, or that a QP in the device still uses.");
    }
    let_go(found->second.memory);
    state_.cqs.erase(found);
    return SKELETON_RESULT_OK;
}

std::uint8_t Adapter::create_qp(skeleton_cmd& command) {
    const skeleton_cmd_qp& asked = command.qp;
    const std::uint32_t qpn = command.object;
    const std::optional<roce::Service> service = service_of(asked.type);
    if (qpn == 0 || qpn >= most_objects || state_.qps.contains(qpn)) {
        return refuse("CREATE_QP names a number that is out of range or in use.");
    }
    if (!service || !is_depth(asked.sq_depth, SKELETON_MAX_WR) || !is_depth(asked.rq_depth, SKELETON_MAX_WR) ||
        asked.db_page >= doorbell_pages || !state_.cqs.contains(asked.send_cqn) ||
        !state_.cqs.contains(asked.recv_cqn)) {
        return refuse("CREATE_QP has a type, a depth, a doorbell page or a CQ that the device lacks.");
    }
    const std::uint64_t bytes = asked.sq_depth * sizeof(skeleton_send_wqe) + asked.rq_depth * sizeof(skeleton_recv_wqe);
    std::optional<Memory> memory = take_queue(asked.span, bytes, "the work queues of a QP");
    if (!memory) {
        return refuse("The memory of CREATE_QP is too small for its depths, or does not start on a page.");
    }
    transport_.create_qp(qpn, {.service = *service, .domain = asked.pdn, .signal_all = asked.signal_all != 0});
    state_.qps[qpn] = {.memory = std::move(*memory),
                       .doorbell_page = asked.db_page,
                       .datagram = *service == roce::Service::ud,
                       .send_cqn = asked.send_cqn,
                       .recv_cqn = asked.recv_cqn,
                       .sq = {.depth = asked.sq_depth},
                       .rq = {.depth = asked.rq_depth}};
    ++state_.cqs[asked.send_cqn].users;
    ++state_.cqs[asked.recv_cqn].users;
    return SKELETON_RESULT_OK;
}

std::uint8_t Adapter::modify_qp(skeleton_cmd& command) {
    const skeleton_qp_context& context = command.modify.context;
    const std::optional<ib_qp_attr> now = transport_.query_qp(command.object);
    if (!now || !is_in_range(context)) {
        return refuse("MODIFY_QP names a QP that does not exist, or has a field that is out of range.");
    }
    Qp& qp = state_.qps[command.object];
    const ib_qp_state from = now->qp_state;
    const bool stops = context.state == IB_QPS_RESET || context.state == IB_QPS_ERR;
    const bool routed = !qp.datagram && !stops && context.state != IB_QPS_INIT;
    const std::optional<roce::Path> path = path_of(context.av);
    if ((!stops && (command.modify.from != from || now->sq_draining != 0)) || (routed && !path)) {
        return SKELETON_RESULT_INVALID;
    }
    int mask = IB_QP_STATE | IB_QP_PATH_MTU | IB_QP_QKEY | IB_QP_DEST_QPN | IB_QP_ACCESS_FLAGS |
               IB_QP_EN_SQD_ASYNC_NOTIFY | IB_QP_MAX_QP_RD_ATOMIC | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER |
               IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY;
    mask |= routed ? IB_QP_AV : 0;
    mask |= from == IB_QPS_INIT && context.state == IB_QPS_RTR ? IB_QP_RQ_PSN : 0;
    mask |= from == IB_QPS_RTR && context.state == IB_QPS_RTS ? IB_QP_SQ_PSN : 0;
    transport_.modify_qp(command.object, attributes_of(context), mask, path.value_or(roce::Path{}));
    qp.context = context;
    if (context.state == IB_QPS_RESET) {
        qp.sq = {.depth = qp.sq.depth};
        qp.rq = {.depth = qp.rq.depth};
    }
    return SKELETON_RESULT_OK;
}

std::uint8_t Adapter::query_qp(skeleton_cmd& command) {
    const std::optional<ib_qp_attr> now = transport_.query_qp(command.object);
    if (!now) {
        return refuse("QUERY_QP names a QP that does not exist.");
    }
    command.query = state_.qps[command.object].context;
    command.query.state = now->qp_state;
    command.query.draining = now->sq_draining;
    command.query.sq_psn = now->sq_psn;
    command.query.rq_psn = now->rq_psn;
    return SKELETON_RESULT_OK;
}

std::uint8_t Adapter::destroy_qp(skeleton_cmd& command) {
    if (!transport_.destroy_qp(command.object)) {
        return refuse("DESTROY_QP names a QP that does not exist.");
    }
    Qp& qp = state_.qps[command.object];
    --state_.cqs[qp.send_cqn].users;
    --state_.cqs[qp.recv_cqn].users;
    let_go(qp.memory);
    state_.qps.erase(command.object);
    return SKELETON_RESULT_OK;
}

}  // namespace skeleton_model
