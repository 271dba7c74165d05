// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Completion queues.
#include "core/kernel/reasons.hpp"
#include "core/rdma/verbs/objects.hpp"
#include "core/rdma/verbs/user.hpp"
#include "uapi/uverbs/address.hpp"
#include "uapi/uverbs/event_file.hpp"
#include "uapi/uverbs/interface.hpp"

struct ib_ucq_object : verbsim::uapi::uverbs::EventSource {
    verbsim::uapi::uverbs::EventTarget completion_events;
};

namespace verbsim::uapi::uverbs {
namespace {

void ib_uverbs_comp_handler(ib_cq* cq, void* /*channel*/) {
    cq->uobject->completion_events.send(cq->uobject->user_handle, 0);
}

void ib_uverbs_cq_event_handler(ib_event* event, void* /*channel*/) {
    event->element.cq->uobject->report(*event);
}

int make_cq(Command& command, ib_ucq_object& object, const ib_cq_init_attr& attr, EventFile* channel) {
    object.completion_events.connect(channel);
    ib_cq* cq = rdma::create_user_cq(&object, {ib_uverbs_comp_handler, ib_uverbs_cq_event_handler, channel}, attr,
                                     command, caller("ib_uverbs_create_cq"));
    object.object = IS_ERR(cq) ? nullptr : cq;
    return PTR_ERR_OR_ZERO(cq);
}

int create_cq_from(Command& command, const ib_uverbs_ex_create_cq& request) {
    if (!kernel::is_within("comp_vector", request.comp_vector,
                           std::int64_t{command.file.device.completion_vectors} - 1)) {
        return -EINVAL;
    }
    ib_ucq_object* object = nullptr;
    Held<EventFile> channel;
    int error = command.create(cq_type, object);
    if (error != 0 ||
        (request.comp_channel >= 0 && (error = channel.take(command, channel_type, request.comp_channel)) != 0)) {
        return error;
    }
    object->report_to(nullptr, request.user_handle);
    if ((error = make_cq(command, *object, {request.cqe, request.comp_vector, request.flags}, channel.get())) != 0) {
        return error;
    }
    ib_uverbs_ex_create_cq_resp response{.response_length = command.room_for(sizeof(response))};
    response.base.cq_handle = static_cast<u32>(object->id);
    response.base.cqe = static_cast<u32>(static_cast<ib_cq*>(object->object)->cqe);
    return command.respond(response);
}

int create_cq(Command& command) {
    ib_uverbs_create_cq request{};
    const int error = command.read_request(request);
    return error != 0
               ? error
               : create_cq_from(command, {request.user_handle, request.cqe, request.comp_vector, request.comp_channel});
}

int ex_create_cq(Command& command) {
    ib_uverbs_ex_create_cq request{};
    if (const int error = command.read_request(request)) {
        return error;
    }
    return request.comp_mask != 0 || request.reserved != 0 ? -EINVAL : create_cq_from(command, request);
}

int create_cq_method(Command& command) {
    const Attributes& attributes = *command.attributes;
    if (command.context->device->ops.create_cq == nullptr) {
        return -EOPNOTSUPP;
    }
    ib_cq_init_attr attr{.cqe = static_cast<u32>(attributes.value(UVERBS_ATTR_CREATE_CQ_CQE)),
                         .comp_vector = static_cast<u32>(attributes.value(UVERBS_ATTR_CREATE_CQ_COMP_VECTOR))};
    constexpr u32 known_flags = IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION | IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
    if (attributes.get_flags(UVERBS_ATTR_CREATE_CQ_FLAGS, known_flags, attr.flags) != 0 ||
        attr.comp_vector >= command.file.device.completion_vectors) {
        return -EINVAL;
    }
    auto& object = command.created<ib_ucq_object>();
    object.report_to(attributes.object<EventFile>(UVERBS_ATTR_CREATE_CQ_EVENT_FD),
                     attributes.value(UVERBS_ATTR_CREATE_CQ_USER_HANDLE));
    const int error = make_cq(command, object, attr, attributes.object<EventFile>(UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL));
    return error != 0 ? error : attributes.put(UVERBS_ATTR_CREATE_CQ_RESP_CQE, static_cast<ib_cq*>(object.object)->cqe);
}

int uverbs_free_cq(Object& object, Removal /*why*/, ib_udata* udata) {
    const int error = ib_destroy_cq_user(static_cast<ib_cq*>(object.object), udata);
    if (error == 0) {
        auto& cq = static_cast<ib_ucq_object&>(object);
        cq.completion_events.disconnect();
        cq.async_events.disconnect();
    }
    return error;
}

/// libibverbs waits until the program has acknowledged as many events as this says.
ib_uverbs_destroy_cq_resp events_read_of(const ib_ucq_object& cq) {
    return {cq.completion_events.reported(), cq.async_events.reported()};
}

int destroy_cq(Command& command) {
    ib_uverbs_destroy_cq request{};
    Held<ib_cq> cq;
    int error = command.read_request(request);
    if (error != 0 || (error = cq.destroy(command, cq_type, request.cq_handle)) != 0) {
        return error;
    }
    return command.respond(events_read_of(static_cast<ib_ucq_object&>(cq.object())));
}

int destroy_cq_method(Command& command) {
    const auto& cq = *command.attributes->object<ib_ucq_object>(UVERBS_ATTR_DESTROY_CQ_HANDLE);
    return command.attributes->put(UVERBS_ATTR_DESTROY_CQ_RESP, events_read_of(cq));
}

template <class Request>
int take_cq(Command& command, Request& request, Held<ib_cq>& cq) {
    const int error = command.read_request(request);
    return error != 0 ? error : cq.take(command, cq_type, request.cq_handle);
}

int resize_cq(Command& command) {
    ib_uverbs_resize_cq request{};
    Held<ib_cq> cq;
    if (const int error = take_cq(command, request, cq)) {
        return error;
    }
    const int error =
        rdma::call_op(rdma::sleeping_op, "resize_cq", cq->device->ops.resize_cq, caller("ib_uverbs_resize_cq"),
                      cq.get(), static_cast<int>(request.cqe), &command.driver_udata);
    return error != 0 ? error : command.respond(ib_uverbs_resize_cq_resp{static_cast<u32>(cq->cqe)});
}

ib_uverbs_wc completion_for_user(const ib_device& device, const ib_wc& wc) {
    check::use(wc.qp, caller("ib_uverbs_poll_cq"));
    return {.wr_id = wc.wr_id,
            .status = wc.status,
            .opcode = wc.opcode,
            .vendor_err = wc.vendor_err,
            .byte_len = wc.byte_len,
            .ex = {wc.ex.imm_data},
            .qp_num = wc.qp->qp_num,
            .src_qp = wc.src_qp,
            .wc_flags = static_cast<u32>(wc.wc_flags),
            .pkey_index = wc.pkey_index,
            .slid = short_lid(device, wc.port_num, wc.slid),
            .sl = wc.sl,
            .dlid_path_bits = wc.dlid_path_bits,
            .port_num = static_cast<u8>(wc.port_num)};
}

// The completions follow the response, however little room the header gives.
int poll_cq(Command& command) {
    ib_uverbs_poll_cq request{};
    Held<ib_cq> cq;
    if (const int error = take_cq(command, request, cq)) {
        return error;
    }
    const UserAddress start = user_address(command.ucore.outbuf);
    ib_uverbs_poll_cq_resp response{};
    for (; response.count < request.ne; ++response.count) {
        ib_wc wc{};
        const int polled = ib_poll_cq(cq.get(), 1, &wc);
        if (polled < 0) {
            return polled;
        }
        if (polled == 0) {
            break;
        }
        const ib_uverbs_wc entry = completion_for_user(*cq->device, wc);
        if (const int error =
                deliver(start + sizeof(response) + response.count * sizeof(entry), &entry, sizeof(entry))) {
            return error;
        }
    }
    const int error = deliver(start, &response, sizeof(response));
    return error != 0 ? error : command.mark_response();
}

int req_notify_cq(Command& command) {
    ib_uverbs_req_notify_cq request{};
    Held<ib_cq> cq;
    const int error = take_cq(command, request, cq);
    if (error == 0) {
        ib_req_notify_cq(cq.get(), request.solicited_only != 0 ? IB_CQ_SOLICITED : IB_CQ_NEXT_COMP);
    }
    return error;
}

int ex_modify_cq(Command& command) {
    ib_uverbs_ex_modify_cq request{};
    if (const int error = command.read_request(request)) {
        return error;
    }
    if (request.attr_mask == 0 || request.reserved != 0) {
        return -EINVAL;
    }
    Held<ib_cq> cq;
    const int error = request.attr_mask != IB_CQ_MODERATE ? -EOPNOTSUPP : cq.take(command, cq_type, request.cq_handle);
    return error != 0 ? error : rdma_set_cq_moderation(cq.get(), request.attr.cq_count, request.attr.cq_period);
}

constexpr std::array cq_commands{
    plain<ib_uverbs_create_cq, ib_uverbs_create_cq_resp>(IB_USER_VERBS_CMD_CREATE_CQ, create_cq,
                                                         has<&ib_device_ops::create_cq>)
        .with_udata(),
    plain<ib_uverbs_resize_cq, ib_uverbs_resize_cq_resp>(IB_USER_VERBS_CMD_RESIZE_CQ, resize_cq,
                                                         has<&ib_device_ops::resize_cq>)
        .with_udata(),
    plain<ib_uverbs_destroy_cq, ib_uverbs_destroy_cq_resp>(IB_USER_VERBS_CMD_DESTROY_CQ, destroy_cq),
    plain<ib_uverbs_poll_cq, ib_uverbs_poll_cq_resp>(IB_USER_VERBS_CMD_POLL_CQ, poll_cq, has<&ib_device_ops::poll_cq>),
    plain<ib_uverbs_req_notify_cq>(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ, req_notify_cq, has<&ib_device_ops::req_notify_cq>),
    extended(IB_USER_VERBS_EX_CMD_CREATE_CQ, ex_create_cq, has<&ib_device_ops::create_cq>),
    extended(IB_USER_VERBS_EX_CMD_MODIFY_CQ, ex_modify_cq, has<&ib_device_ops::modify_cq>),
};

constexpr std::array cq_create_attributes{
    handle(UVERBS_ATTR_CREATE_CQ_HANDLE, &cq_type, Access::create),
    input<u32>(UVERBS_ATTR_CREATE_CQ_CQE),
    input<u64>(UVERBS_ATTR_CREATE_CQ_USER_HANDLE),
    handle(UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL, &channel_type).optional(),
    input<u32>(UVERBS_ATTR_CREATE_CQ_COMP_VECTOR),
    flag_set(UVERBS_ATTR_CREATE_CQ_FLAGS).optional(),
    output<u32>(UVERBS_ATTR_CREATE_CQ_RESP_CQE),
    handle(UVERBS_ATTR_CREATE_CQ_EVENT_FD, &async_type).optional(),
    driver_input,
    driver_output,
};
constexpr std::array cq_destroy_attributes{
    handle(UVERBS_ATTR_DESTROY_CQ_HANDLE, &cq_type, Access::destroy),
    output<ib_uverbs_destroy_cq_resp>(UVERBS_ATTR_DESTROY_CQ_RESP),
};
constexpr std::array cq_methods{
    Method{UVERBS_METHOD_CQ_CREATE, create_cq_method, cq_create_attributes},
    Method{UVERBS_METHOD_CQ_DESTROY, destroy_cq_method, cq_destroy_attributes},
};

}  // namespace

constexpr ObjectType cq_type =
    object_type<ib_ucq_object>(UVERBS_OBJECT_CQ, has<&ib_device_ops::destroy_cq>, uverbs_free_cq);
constexpr Interface cq_interface{&cq_type, cq_commands, cq_methods};

}  // namespace verbsim::uapi::uverbs
