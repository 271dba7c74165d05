// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/clients/verbs.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace verbsim::sim {
namespace {

constexpr u32 queue_depth = 7;

ib_uverbs_qp_dest destination_of(const ib_uverbs_ah_attr& address) {
    ib_uverbs_qp_dest result{.flow_label = address.grh.flow_label,
                             .dlid = address.dlid,
                             .sgid_index = address.grh.sgid_index,
                             .hop_limit = address.grh.hop_limit,
                             .is_global = address.is_global,
                             .port_num = address.port_num};
    std::copy_n(address.grh.dgid, sizeof(result.dgid), result.dgid);
    return result;
}

}  // namespace

int Verbs::make_context() {
    DriverAnswer answer;
    const int error = method(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT).driver({{}, answer.bytes}).run();
    if (error == 0 && !has_own_provider(file.driver_id)) {
        u64 offset = 0;
        std::memcpy(&offset, answer.bytes.data(), sizeof(offset));
        caller.process.mmap(file.descriptor, kernel::page_size, offset);
    }
    return error;
}

int Verbs::open_async_file() {
    return method(UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC)
        .new_handle(UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE)
        .run();
}

int Verbs::create_channel() {
    int descriptor = 0;
    const int error =
        command(IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, ib_uverbs_create_comp_channel{}, room_of(descriptor));
    return error != 0 ? error : descriptor;
}

int Verbs::alloc_pd() {
    int handle = 0;
    DriverAnswer answer;
    const int error = command(IB_USER_VERBS_CMD_ALLOC_PD, ib_uverbs_alloc_pd{}, room_of(handle), {{}, answer.bytes});
    return error != 0 ? error : handle;
}

int Verbs::reg_mr(int pd, UserMr& mr) {
    constexpr u32 access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_MW_BIND;
    const UserAddress start = caller.process.allocate(kernel::page_size);
    ib_uverbs_reg_mr_resp response{};
    DriverAnswer answer;
    const u64 siw_key = 0;
    const int error = command(
        IB_USER_VERBS_CMD_REG_MR, ib_uverbs_reg_mr{0, start, kernel::page_size, start, static_cast<u32>(pd), access},
        room_of(response), {bytes_of(siw_key).first(file.driver_id == RDMA_DRIVER_SIW ? 8 : 0), answer.bytes});
    if (error == 0) {
        mr = {static_cast<int>(response.mr_handle), {start, kernel::page_size, response.lkey}, response.rkey};
    }
    return error;
}

int Verbs::rereg_mr(const UserMr& mr, int pd, u32 changes, u32 access) {
    ib_uverbs_rereg_mr_resp response{};
    return command(IB_USER_VERBS_CMD_REREG_MR,
                   ib_uverbs_rereg_mr{0, static_cast<u32>(mr.handle), changes, mr.buffer.addr, mr.buffer.length,
                                      mr.buffer.addr, static_cast<u32>(pd), access},
                   room_of(response));
}

int Verbs::alloc_mw(int pd, UserMw& mw) {
    ib_uverbs_alloc_mw_resp response{};
    const int error = command(IB_USER_VERBS_CMD_ALLOC_MW, ib_uverbs_alloc_mw{0, static_cast<u32>(pd), IB_MW_TYPE_2},
                              room_of(response));
    if (error == 0) {
        mw = {static_cast<int>(response.mw_handle), response.rkey};
    }
    return error;
}

/// Most drivers of hardware want the address of the queue's memory, so one with no provider here gets a second try.
template <class Create>
int Verbs::with_queue_memory(DriverAnswer& answer, Create create) {
    constexpr std::size_t ample_bytes = 4 * kernel::page_size;
    const int result = create(DriverData{{}, answer.bytes});
    if ((result != -EINVAL && result != -EFAULT) || has_own_provider(file.driver_id)) {
        return result;
    }
    const u64 memory = caller.process.allocate(ample_bytes);
    return create(DriverData{bytes_of(memory), answer.bytes});
}

int Verbs::create_cq(int channel, u64 user_handle, UserCq& cq) {
    DriverAnswer answer;
    const int handle = with_queue_memory(answer, [&](const DriverData& driver) {
        u32 entries = 0;
        MethodCall call = method(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE);
        call.new_handle(UVERBS_ATTR_CREATE_CQ_HANDLE)
            .word(UVERBS_ATTR_CREATE_CQ_CQE, 4 * queue_depth)
            .constant(UVERBS_ATTR_CREATE_CQ_USER_HANDLE, user_handle)
            .word(UVERBS_ATTR_CREATE_CQ_COMP_VECTOR, 0)
            .output(UVERBS_ATTR_CREATE_CQ_RESP_CQE, room_of(entries))
            .driver(driver);
        return (channel < 0 ? call : call.handle(UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL, channel)).run();
    });
    if (handle < 0) {
        return handle;
    }
    cq = {handle};
    return provider.map_cq(caller, file, answer, cq);
}

int Verbs::create_srq(int pd, u64 user_handle) {
    DriverAnswer answer;
    return with_queue_memory(answer, [&](const DriverData& driver) {
        u32 granted = 0;
        return method(UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE)
            .new_handle(UVERBS_ATTR_CREATE_SRQ_HANDLE)
            .handle(UVERBS_ATTR_CREATE_SRQ_PD_HANDLE, pd)
            .constant(UVERBS_ATTR_CREATE_SRQ_TYPE, IB_SRQT_BASIC)
            .constant(UVERBS_ATTR_CREATE_SRQ_USER_HANDLE, user_handle)
            .word(UVERBS_ATTR_CREATE_SRQ_MAX_WR, queue_depth)
            .word(UVERBS_ATTR_CREATE_SRQ_MAX_SGE, 1)
            .word(UVERBS_ATTR_CREATE_SRQ_LIMIT, 0)
            .output(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, room_of(granted))
            .output(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, room_of(granted))
            .driver(driver)
            .run();
    });
}

int Verbs::create_qp(ib_qp_type type, int pd, int cq, int srq, u64 user_handle, UserQp& qp) {
    DriverAnswer answer;
    u32 number = 0;
    const int handle = with_queue_memory(answer, [&](const DriverData& driver) {
        ib_uverbs_qp_cap capacity{queue_depth, srq < 0 ? queue_depth : 0, 1, 1, 0};
        MethodCall call = method(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE);
        call.new_handle(UVERBS_ATTR_CREATE_QP_HANDLE)
            .handle(UVERBS_ATTR_CREATE_QP_PD_HANDLE, pd)
            .handle(UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, cq)
            .handle(UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, cq)
            .constant(UVERBS_ATTR_CREATE_QP_TYPE, type)
            .constant(UVERBS_ATTR_CREATE_QP_USER_HANDLE, user_handle)
            .input(UVERBS_ATTR_CREATE_QP_CAP, bytes_of(capacity))
            .output(UVERBS_ATTR_CREATE_QP_RESP_CAP, room_of(capacity))
            .output(UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, room_of(number))
            .driver(driver);
        return (srq < 0 ? call : call.handle(UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, srq)).run();
    });
    if (handle < 0) {
        return handle;
    }
    qp = {handle, number};
    return provider.map_qp(caller, file, answer, qp);
}

int Verbs::create_ah(int pd, const ib_uverbs_ah_attr& address) {
    int handle = 0;
    DriverAnswer answer;
    const int error =
        command(IB_USER_VERBS_CMD_CREATE_AH, ib_uverbs_create_ah{.pd_handle = static_cast<u32>(pd), .attr = address},
                room_of(handle), {{}, answer.bytes});
    return error != 0 ? error : handle;
}

int Verbs::modify_qp(int qp, const ib_uverbs_qp_attr& attr) {
    return command(IB_USER_VERBS_CMD_MODIFY_QP, ib_uverbs_modify_qp{.dest = destination_of(attr.ah_attr),
                                                                    .qp_handle = static_cast<u32>(qp),
                                                                    .attr_mask = attr.qp_attr_mask,
                                                                    .qkey = attr.qkey,
                                                                    .rq_psn = attr.rq_psn,
                                                                    .sq_psn = attr.sq_psn,
                                                                    .dest_qp_num = attr.dest_qp_num,
                                                                    .qp_access_flags = attr.qp_access_flags,
                                                                    .pkey_index = attr.pkey_index,
                                                                    .qp_state = static_cast<u8>(attr.qp_state),
                                                                    .path_mtu = static_cast<u8>(attr.path_mtu),
                                                                    .max_rd_atomic = attr.max_rd_atomic,
                                                                    .max_dest_rd_atomic = attr.max_dest_rd_atomic,
                                                                    .min_rnr_timer = attr.min_rnr_timer,
                                                                    .port_num = attr.port_num,
                                                                    .timeout = attr.timeout,
                                                                    .retry_cnt = attr.retry_cnt,
                                                                    .rnr_retry = attr.rnr_retry});
}

int Verbs::change_group(int qp, const ib_gid& group, bool join) {
    ib_uverbs_attach_mcast request{.qp_handle = static_cast<u32>(qp), .mlid = 0xc000};
    std::copy_n(group.raw, sizeof(request.gid), request.gid);
    return command(join ? IB_USER_VERBS_CMD_ATTACH_MCAST : IB_USER_VERBS_CMD_DETACH_MCAST, request);
}

int Verbs::read_event(int descriptor, ib_uverbs_async_event_desc& event) {
    const UserAddress room = caller.reserve(sizeof(event));
    const int error = caller.read(descriptor, room, sizeof(event));
    event = caller.process.peek<ib_uverbs_async_event_desc>(room);
    return error;
}

int Verbs::destroy(u16 object, int handle) {
    // Each object's handle is its first attribute, and the count of events the second.
    const bool has_events = object == UVERBS_OBJECT_CQ || object == UVERBS_OBJECT_QP || object == UVERBS_OBJECT_SRQ;
    MethodCall call = method(object, has_events || object == UVERBS_OBJECT_MR ? 1 : 0);
    std::array<int, 2> events{};
    call.handle(0, handle);
    if (has_events) {
        call.output(1, room_of(events).first(object == UVERBS_OBJECT_CQ ? sizeof(events) : sizeof(int)));
    }
    const int error = call.run();
    return error != 0 ? error : events[0] + events[1];
}

}  // namespace verbsim::sim
