// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/reasons.hpp"

#include "drivers/transport/adapter.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::transport {
namespace {

const char* name_of_right(unsigned rights) {
    constexpr std::array<std::pair<unsigned, const char*>, 5> names{
        {{IB_ACCESS_LOCAL_WRITE, "IBV_ACCESS_LOCAL_WRITE"},
         {IB_ACCESS_REMOTE_WRITE, "IBV_ACCESS_REMOTE_WRITE"},
         {IB_ACCESS_REMOTE_READ, "IBV_ACCESS_REMOTE_READ"},
         {IB_ACCESS_REMOTE_ATOMIC, "IBV_ACCESS_REMOTE_ATOMIC"},
         {IB_ACCESS_MW_BIND, "IBV_ACCESS_MW_BIND"}}};
    for (const auto& [bit, name] : names) {
        if ((rights & bit) != 0) {
            return name;
        }
    }
    return "the right to flush";
}

std::string why_send_failed(const QueuePair& queue_pair, const SendRequest& request, ib_wc_status status) {
    const ib_qp_attr& attributes = queue_pair.attributes;
    switch (status) {
        case IB_WC_LOC_PROT_ERR:
            return why_closed(queue_pair, queue_pair.accessor(), request.list,
                              needs_response(request.opcode) ? IB_ACCESS_LOCAL_WRITE : 0);
        case IB_WC_LOC_LEN_ERR:
            if (queue_pair.service == wire::Service::ud) {
                return fmt::format("its {} bytes are over the MTU of {}", request.length, queue_pair.mtu());
            }
            return request.length < sizeof(std::uint64_t)
                       ? fmt::format("it needs 8 bytes, and has {}", request.length)
                       : fmt::format("its {} bytes are over max_msg_sz", request.length);
        case IB_WC_LOC_QP_OP_ERR:
            return fmt::format("this QP cannot carry out opcode {} with {} SGEs", static_cast<int>(request.opcode),
                               request.list.size());
        case IB_WC_RETRY_EXC_ERR:
            return fmt::format(
                "QP {} has not answered after retry_cnt {} retries; it must exist at the destination GID, be in RTR or "
                "RTS, name this QP, and have rq_psn {}",
                attributes.dest_qp_num, attributes.retry_cnt, queue_pair.send.unacknowledged_psn);
        case IB_WC_RNR_RETRY_EXC_ERR:
            return fmt::format("QP {} has no receive posted, after rnr_retry {} retries", attributes.dest_qp_num,
                               attributes.rnr_retry);
        case IB_WC_MW_BIND_ERR:
            return "the key or the window is not in a state to be bound, registered or invalidated so";
        default:
            return fmt::format("QP {} refused it", attributes.dest_qp_num);
    }
}

void tell_of_request(const QueuePair& queue_pair, const char* queue, std::uint64_t id, ib_wc_status status,
                     const std::string& why) {
    kernel::reason_listener()->on_failed_request(
        queue_pair.owner,
        fmt::format("QP {}: {} with wr_id {} ends with \"{}\": {}", queue_pair.number, queue, id,
                    ib_wc_status_msg(status), why),
        0);
}

}  // namespace

std::string why_closed(const QueuePair& queue_pair, Accessor accessor, const char* kind, std::uint32_t key,
                       const char* range, std::uint64_t iova, std::uint64_t length, unsigned rights) {
    const Region* region = queue_pair.adapter.keys.any_with(key);
    if (region == nullptr || region->key != key || !region->valid) {
        return fmt::format("{} {:#x} is that of no valid region", kind, key);
    }
    if (region->domain != accessor.domain) {
        return fmt::format("{} {:#x} belongs to another PD", kind, key);
    }
    if ((region->access & rights) != rights) {
        return fmt::format("{} {:#x} lacks {}", kind, key, name_of_right(rights & ~region->access));
    }
    const Layout& layout = region->layout;
    if (iova < layout.iova) {
        return fmt::format("{} {:#x} starts at {:#x}, and {} at {:#x}", kind, key, layout.iova, range, iova);
    }
    if (!layout.contains(iova, length)) {
        return fmt::format("{} {:#x} ends at {:#x}, and {} at {:#x}", kind, key, layout.iova + layout.length, range,
                           iova + length);
    }
    return region->is_window() ? fmt::format("{} {:#x} is a window's, and not for this use or this QP", kind, key)
                               : fmt::format("the memory of {} {:#x} is out of reach", kind, key);
}

std::string why_closed(const QueuePair& queue_pair, Accessor accessor, std::span<const ib_sge> list, unsigned rights) {
    for (const ib_sge& element : list) {
        if (!queue_pair.adapter.keys.covers(accessor, {&element, 1}, rights)) {
            return why_closed(queue_pair, accessor, "lkey", element.lkey, "the SGE", element.addr, element.length,
                              rights);
        }
    }
    return "its memory is out of reach";
}

void explain_send(const QueuePair& queue_pair, const SendRequest& request, ib_wc_status status) {
    if (kernel::reason_listener() != nullptr && status != IB_WC_WR_FLUSH_ERR) {
        tell_of_request(queue_pair, "the send", request.id, status, why_send_failed(queue_pair, request, status));
    }
}

void explain_receive(const QueuePair& queue_pair, ib_wc_status status) {
    if (kernel::reason_listener() == nullptr) {
        return;
    }
    const ReceiveRequest& receive = queue_pair.responder.receive;
    std::string why =
        fmt::format("the message{} is longer than its {} bytes",
                    queue_pair.service == wire::Service::ud ? ", with 40 bytes of GRH," : "", receive.length);
    if (status == IB_WC_LOC_PROT_ERR) {
        why = why_closed(queue_pair, queue_pair.receive_accessor(), receive.list, IB_ACCESS_LOCAL_WRITE);
    } else if (status == IB_WC_REM_INV_REQ_ERR) {
        why = "the message names a key that cannot be invalidated";
    }
    tell_of_request(queue_pair, "the receive", receive.id, status, why);
}

}  // namespace verbsim::drivers::transport
