// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Turns a kernel consumer's work requests into the transport's.
#include <cstring>

#include "core/abi/rdma/mock_wr.h"
#include "core/check/memory/uninitialised.hpp"
#include "drivers/mock/objects.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::mock {
namespace {

using transport::key_byte_bits;
using transport::QueuePair;
using transport::SendOrder;
using transport::SendRequest;

constexpr std::uint64_t word_bytes = 8;

ib_wr_opcode plain_opcode(ib_wr_opcode opcode) {
    switch (opcode) {
        case VERBSIM_WR_FLUSH:
            return IB_WR_FLUSH;
        case VERBSIM_WR_ATOMIC_WRITE:
            return IB_WR_ATOMIC_WRITE;
        case VERBSIM_WR_BIND_MW:
            return IB_WR_BIND_MW;
        default:
            return opcode;
    }
}

template <class Outer>
const Outer& outer(const ib_send_wr& request, Call call) {
    check::use(&request, sizeof(Outer), check::Access::read, call);
    return reinterpret_cast<const Outer&>(request);
}

void read_target(SendOrder& order, const ib_rdma_wr& request) {
    order.remote_address = request.remote_addr;
    order.rkey = request.rkey;
}

int read_destination(SendOrder& order, const ib_qp& qp, const ib_ud_wr& request, Call call) {
    if (request.ah == nullptr || !check::use(request.ah, sizeof(ib_ah), check::Access::read, call) ||
        request.ah->device != qp.device) {
        return -EINVAL;
    }
    order.route = as<Ah>(request.ah).route;
    order.remote_qpn = request.remote_qpn;
    order.qkey = request.remote_qkey;
    order.status = request.ah->pd == qp.pd ? IB_WC_SUCCESS : IB_WC_LOC_QP_OP_ERR;
    return 0;
}

int read_registration(SendOrder& order, const ib_qp& qp, const ib_reg_wr& request, Call call) {
    if (request.mr == nullptr || !check::use(request.mr, sizeof(ib_mr), check::Access::read, call) ||
        request.mr->device != qp.device || as<Mr>(request.mr).region == nullptr) {
        return -EINVAL;
    }
    order.key = request.key;
    order.access = static_cast<unsigned>(request.access);
    const bool own_key = request.key >> key_byte_bits == as<Mr>(request.mr).region->key >> key_byte_bits;
    order.status = own_key ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
    return 0;
}

/// Reads the structure around the `ib_send_wr`.
int read_operands(SendOrder& order, const ib_qp& qp, const ib_send_wr& request, Call call) {
    switch (request.opcode) {
        case IB_WR_RDMA_WRITE:
        case IB_WR_RDMA_WRITE_WITH_IMM:
        case IB_WR_RDMA_READ:
        case IB_WR_RDMA_READ_WITH_INV:
            read_target(order, outer<ib_rdma_wr>(request, call));
            return 0;
        case IB_WR_ATOMIC_CMP_AND_SWP:
        case IB_WR_ATOMIC_FETCH_AND_ADD: {
            const auto& atomic = outer<ib_atomic_wr>(request, call);
            order.remote_address = atomic.remote_addr;
            order.rkey = atomic.rkey;
            order.compare_or_add = atomic.compare_add;
            order.swap = atomic.swap;
            return order.length == word_bytes ? 0 : -EINVAL;
        }
        case IB_WR_REG_MR:
            return read_registration(order, qp, outer<ib_reg_wr>(request, call), call);
        case VERBSIM_WR_FLUSH: {
            const auto& flush = outer<verbsim_flush_wr>(request, call);
            read_target(order, flush.rdma);
            order.length = flush.length;
            order.placement = flush.placement;
            order.selectivity = flush.selectivity;
            return 0;
        }
        case VERBSIM_WR_ATOMIC_WRITE: {
            const auto& write = outer<verbsim_atomic_write_wr>(request, call);
            read_target(order, write.rdma);
            order.swap = write.value;
            return 0;
        }
        case VERBSIM_WR_BIND_MW: {
            const auto& bind = outer<verbsim_bind_mw_wr>(request, call);
            order.binding = {bind.mw_rkey, bind.rkey,   bind.mr_lkey,
                             bind.addr,    bind.length, static_cast<unsigned>(bind.access)};
            return 0;
        }
        default:
            return as<Qp>(const_cast<ib_qp*>(&qp)).queue_pair->service == wire::Service::ud
                       ? read_destination(order, qp, outer<ib_ud_wr>(request, call), call)
                       : 0;
    }
}

void copy_inline(SendRequest& posted, std::span<const ib_sge> list, Call call) {
    posted.inline_data.resize(posted.length);
    std::span<std::byte> rest = posted.inline_data;
    const transport::AddressSpace memory = transport::kernel_memory();
    for (const ib_sge& element : list) {
        if (element.length != 0) {
            memory.copy(memory.context, element.addr, rest.first(element.length), check::Access::read, call);
            check::expect_initialised(reinterpret_cast<const void*>(element.addr), element.length, "the device",
                                      {call});
            rest = rest.subspan(element.length);
        }
    }
}

void copy_layout(transport::Layout& layout, const Mr& mr) {
    const std::uint64_t page_bytes = std::max(mr.base.page_size, 1U);
    layout.iova = mr.base.iova;
    layout.start = mr.base.iova % page_bytes;
    layout.length = mr.pages.empty() ? 0 : mr.base.length;
    layout.page_bytes = page_bytes;
    layout.pages = mr.pages;
}

int check_send_state(const QueuePair& queue_pair) {
    const Traits& traits = queue_pair.adapter.traits;
    if (queue_pair.stream.ended_in != IB_QPS_ERR) {
        return -ENOTCONN;
    }
    if (queue_pair.state() >= IB_QPS_RTS || traits.quirks.post_in_any_state) {
        return 0;
    }
    return traits.transport == Transport::iwarp ? -ENOTCONN : -EINVAL;
}

int post_one_send(Qp& qp, const ib_send_wr& request, Call call) {
    QueuePair& queue_pair = *qp.queue_pair;
    const Traits& traits = queue_pair.adapter.traits;
    if (const int error = check_send_state(queue_pair); error != 0) {
        return error;
    }
    SendOrder order = transport::blank_order;
    order.id = request.wr_id;
    order.opcode = plain_opcode(request.opcode);
    order.flags = static_cast<unsigned>(request.send_flags);
    order.immediate = request.ex.imm_data;
    if (order.opcode == IB_WR_SEND_WITH_IMM || order.opcode == IB_WR_RDMA_WRITE_WITH_IMM) {
        check::expect_initialised(&request.ex.imm_data, sizeof(request.ex.imm_data), "the device as immediate data",
                                  {call});
    }
    order.key = request.ex.invalidate_rkey;
    order.call = {"DMA for ib_post_send", call.site};
    const bool supported = transport::supports(queue_pair, order.opcode);
    if (!supported && traits.quirks.bad_opcode == BadOpcode::refuse) {
        return -EINVAL;
    }
    std::span<const ib_sge> list;
    if (transport::has_list(order.opcode)) {
        if (!transport::takes_list(queue_pair, order.opcode, static_cast<std::uint32_t>(request.num_sge))) {
            return -EINVAL;
        }
        list = list_of(request, call);
    }
    order.length = transport::length_of(list);
    const bool is_inline = (order.flags & IB_SEND_INLINE) != 0;
    if (is_inline && (!transport::carries_data(order.opcode) || order.length > queue_pair.capacity.max_inline_data)) {
        return -EINVAL;
    }
    if (const int error = supported ? read_operands(order, qp.base, request, call) : 0; error != 0) {
        return error;
    }
    if (queue_pair.send_queue_full()) {
        return -ENOMEM;
    }
    if (queue_pair.adapter.group() != nullptr && supported && !is_inline && queue_pair.sends.empty() &&
        transport::take_shortcut(queue_pair, order, list, nullptr)) {
        return 0;
    }

    SendRequest& posted = queue_pair.post_send(order);
    if (is_inline) {
        copy_inline(posted, list, call);
    } else if (order.opcode == IB_WR_ATOMIC_WRITE) {
        const auto value = std::as_bytes(std::span(&order.swap, 1));
        posted.inline_data.assign(value.begin(), value.end());
        posted.length = word_bytes;
        posted.flags |= IB_SEND_INLINE;
    } else if (order.opcode == IB_WR_REG_MR && supported) {
        copy_layout(posted.layout, as<Mr>(reg_wr(&request)->mr));
    } else {
        posted.list.assign(list.begin(), list.end());
    }
    return 0;
}

int post_one_receive(QueuePair& queue_pair, const ib_recv_wr& request, Call call) {
    if ((queue_pair.state() == IB_QPS_RESET && !queue_pair.adapter.traits.quirks.post_in_any_state) ||
        queue_pair.shared_receives != nullptr ||
        static_cast<std::uint32_t>(request.num_sge) > queue_pair.capacity.max_recv_sge) {
        return -EINVAL;
    }
    if (queue_pair.stream.ended_in != IB_QPS_ERR) {
        return -ENOTCONN;
    }
    if (queue_pair.receive_queue_full()) {
        return -ENOMEM;
    }
    queue_pair.post_receive(request.wr_id, list_of(request, call), {"DMA for ib_post_recv", call.site});
    return 0;
}

/// A process posts to its shared queue, and then with no request. As on siw, an iWARP QP that has failed ignores that.
int ring_doorbell(QueuePair& queue_pair, const ib_send_wr* requests, const ib_send_wr** bad_request) {
    if (requests != nullptr) {
        *bad_request = requests;
        return -EINVAL;
    }
    const int error = check_send_state(queue_pair);
    if (error == 0 && (queue_pair.state() != IB_QPS_ERR || queue_pair.adapter.traits.transport == Transport::roce)) {
        queue_pair.adapter.schedule(queue_pair);
    }
    return error;
}

int post_send(ib_qp* qp, const ib_send_wr* requests, const ib_send_wr** bad_request) {
    const Call call = module_call("ib_post_send");
    const DoorbellLock lock(driver_of(qp->device).adapter, call);
    const bool alive = check::use(qp, call) && as<Qp>(qp).queue_pair != nullptr;
    if (alive && as<Qp>(qp).queue_pair->shared_sends != nullptr) {
        return ring_doorbell(*as<Qp>(qp).queue_pair, requests, bad_request);
    }
    return post_each(requests, bad_request, call, [&](const ib_send_wr& request) {
        return alive ? post_one_send(as<Qp>(qp), request, call) : -EINVAL;
    });
}

[[gnu::flatten]] int post_recv(ib_qp* qp, const ib_recv_wr* requests, const ib_recv_wr** bad_request) {
    const Call call = module_call("ib_post_recv");
    const AdapterLock lock(driver_of(qp->device).adapter, call);
    QueuePair* queue_pair = check::use(qp, call) ? as<Qp>(qp).queue_pair : nullptr;
    return post_each(requests, bad_request, call, [&](const ib_recv_wr& request) {
        return queue_pair != nullptr ? post_one_receive(*queue_pair, request, call) : -EINVAL;
    });
}

}  // namespace

void add_post_ops(ib_device_ops& ops, const Traits& /*traits*/) {
    ops.post_send = post_send;
    ops.post_recv = post_recv;
}

}  // namespace verbsim::drivers::mock
