// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Shared receive queues.
#include "core/rdma/verbs/contract.hpp"
#include "uapi/uverbs/event_file.hpp"
#include "uapi/uverbs/interface.hpp"
#include "uapi/uverbs/post.hpp"

struct ib_usrq_object : verbsim::uapi::uverbs::EventSource {};

namespace verbsim::uapi::uverbs {
namespace {

void ib_uverbs_srq_event_handler(ib_event* event, void* /*context*/) {
    event->element.srq->uobject->report(*event);
}

int make_srq(Command& command, ib_usrq_object& object, ib_pd* pd, ib_srq_init_attr& attr) {
    attr.event_handler = ib_uverbs_srq_event_handler;
    ib_srq* srq = ib_create_srq_user(pd, &attr, &object, &command.driver_udata);
    object.object = IS_ERR(srq) ? nullptr : srq;
    return PTR_ERR_OR_ZERO(srq);
}

int create_srq_from(Command& command, const ib_uverbs_create_xsrq& request) {
    ib_usrq_object* object = nullptr;
    if (const int error = command.create(srq_type, object)) {
        return error;
    }
    // No handle is an XRC domain's.
    if (request.srq_type == IB_SRQT_XRC) {
        return -EINVAL;
    }
    Held<ib_cq> cq;
    Held<ib_pd> pd;
    int error = request.srq_type == IB_SRQT_TM ? cq.take(command, cq_type, request.cq_handle) : 0;
    if (error != 0 || (error = pd.take(command, pd_type, request.pd_handle)) != 0) {
        return error;
    }
    ib_srq_init_attr attr{.attr = {request.max_wr, request.max_sge, request.srq_limit},
                          .srq_type = static_cast<ib_srq_type>(request.srq_type)};
    attr.ext.cq = cq.get();
    attr.ext.tag_matching.max_num_tags = request.max_num_tags;
    object->report_to(nullptr, request.user_handle);
    if ((error = make_srq(command, *object, pd.get(), attr)) != 0) {
        return error;
    }
    return command.respond(
        ib_uverbs_create_srq_resp{static_cast<u32>(object->id), attr.attr.max_wr, attr.attr.max_sge});
}

int create_srq(Command& command) {
    ib_uverbs_create_srq request{};
    const int error = command.read_request(request);
    return error != 0 ? error
                      : create_srq_from(command, {.user_handle = request.user_handle,
                                                  .srq_type = IB_SRQT_BASIC,
                                                  .pd_handle = request.pd_handle,
                                                  .max_wr = request.max_wr,
                                                  .max_sge = request.max_sge,
                                                  .srq_limit = request.srq_limit});
}

int create_xsrq(Command& command) {
    ib_uverbs_create_xsrq request{};
    const int error = command.read_request(request);
    return error != 0 ? error : create_srq_from(command, request);
}

int create_srq_method(Command& command) {
    const Attributes& attributes = *command.attributes;
    const auto number = [&](u16 id) { return static_cast<u32>(attributes.value(id)); };
    const u64 type = attributes.value(UVERBS_ATTR_CREATE_SRQ_TYPE);
    if (type > IB_SRQT_TM) {
        return -EINVAL;
    }
    const bool matches_tags = type == IB_SRQT_TM;
    if (type == IB_SRQT_XRC || (matches_tags && !(attributes.has(UVERBS_ATTR_CREATE_SRQ_CQ_HANDLE) &&
                                                  attributes.has(UVERBS_ATTR_CREATE_SRQ_MAX_NUM_TAGS)))) {
        return -ENOENT;
    }
    ib_srq_init_attr attr{.attr = {number(UVERBS_ATTR_CREATE_SRQ_MAX_WR), number(UVERBS_ATTR_CREATE_SRQ_MAX_SGE),
                                   number(UVERBS_ATTR_CREATE_SRQ_LIMIT)},
                          .srq_type = static_cast<ib_srq_type>(type)};
    if (matches_tags) {
        attr.ext.cq = attributes.verbs<ib_cq>(UVERBS_ATTR_CREATE_SRQ_CQ_HANDLE);
        attr.ext.tag_matching.max_num_tags = number(UVERBS_ATTR_CREATE_SRQ_MAX_NUM_TAGS);
    }
    auto& object = command.created<ib_usrq_object>();
    object.report_to(attributes.object<EventFile>(UVERBS_ATTR_CREATE_SRQ_EVENT_FD),
                     attributes.value(UVERBS_ATTR_CREATE_SRQ_USER_HANDLE));
    int error = make_srq(command, object, attributes.verbs<ib_pd>(UVERBS_ATTR_CREATE_SRQ_PD_HANDLE), attr);
    if (error != 0 || (error = attributes.put(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, attr.attr.max_wr)) != 0) {
        return error;
    }
    return attributes.put(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, attr.attr.max_sge);
}

template <class Request>
int take_srq(Command& command, Request& request, Held<ib_srq>& srq) {
    const int error = command.read_request(request);
    return error != 0 ? error : srq.take(command, srq_type, request.srq_handle);
}

int modify_srq(Command& command) {
    ib_uverbs_modify_srq request{};
    Held<ib_srq> srq;
    if (const int error = take_srq(command, request, srq)) {
        return error;
    }
    ib_srq_attr attr{.max_wr = request.max_wr, .srq_limit = request.srq_limit};
    return rdma::call_op(rdma::sleeping_op, "modify_srq", srq->device->ops.modify_srq, caller("ib_uverbs_modify_srq"),
                         srq.get(), &attr, static_cast<ib_srq_attr_mask>(request.attr_mask), &command.driver_udata);
}

int query_srq(Command& command) {
    ib_uverbs_query_srq request{};
    Held<ib_srq> srq;
    ib_srq_attr attr{};
    int error = take_srq(command, request, srq);
    if (error != 0 || (error = ib_query_srq(srq.get(), &attr)) != 0) {
        return error;
    }
    srq.release();
    return command.respond(ib_uverbs_query_srq_resp{attr.max_wr, attr.max_sge, attr.srq_limit});
}

int uverbs_free_srq(Object& object, Removal /*why*/, ib_udata* udata) {
    const int error = ib_destroy_srq_user(static_cast<ib_srq*>(object.object), udata);
    if (error == 0) {
        static_cast<ib_usrq_object&>(object).async_events.disconnect();
    }
    return error;
}

int destroy_srq(Command& command) {
    ib_uverbs_destroy_srq request{};
    Held<ib_srq> srq;
    int error = command.read_request(request);
    if (error != 0 || (error = srq.destroy(command, srq_type, request.srq_handle)) != 0) {
        return error;
    }
    return command.respond(ib_uverbs_destroy_srq_resp{static_cast<EventSource&>(srq.object()).async_events.reported()});
}

int destroy_srq_method(Command& command) {
    const auto& srq = *command.attributes->object<EventSource>(UVERBS_ATTR_DESTROY_SRQ_HANDLE);
    return command.attributes->put(UVERBS_ATTR_DESTROY_SRQ_RESP, srq.async_events.reported());
}

constexpr std::array srq_commands{
    plain<ib_uverbs_create_srq, ib_uverbs_create_srq_resp>(IB_USER_VERBS_CMD_CREATE_SRQ, create_srq,
                                                           has<&ib_device_ops::create_srq>)
        .with_udata(),
    plain<ib_uverbs_create_xsrq, ib_uverbs_create_srq_resp>(IB_USER_VERBS_CMD_CREATE_XSRQ, create_xsrq,
                                                            has<&ib_device_ops::create_srq>)
        .with_udata(),
    plain<ib_uverbs_modify_srq>(IB_USER_VERBS_CMD_MODIFY_SRQ, modify_srq, has<&ib_device_ops::modify_srq>).with_udata(),
    plain<ib_uverbs_query_srq, ib_uverbs_query_srq_resp>(IB_USER_VERBS_CMD_QUERY_SRQ, query_srq,
                                                         has<&ib_device_ops::query_srq>),
    plain<ib_uverbs_destroy_srq, ib_uverbs_destroy_srq_resp>(IB_USER_VERBS_CMD_DESTROY_SRQ, destroy_srq),
    plain<ib_uverbs_post_srq_recv, ib_uverbs_post_srq_recv_resp>(IB_USER_VERBS_CMD_POST_SRQ_RECV, post_srq_receives,
                                                                 has<&ib_device_ops::post_srq_recv>),
};

constexpr std::array srq_create_attributes{
    handle(UVERBS_ATTR_CREATE_SRQ_HANDLE, &srq_type, Access::create),
    handle(UVERBS_ATTR_CREATE_SRQ_PD_HANDLE, &pd_type),
    handle(UVERBS_ATTR_CREATE_SRQ_XRCD_HANDLE, nullptr).optional(),
    handle(UVERBS_ATTR_CREATE_SRQ_CQ_HANDLE, &cq_type).optional(),
    input<u64>(UVERBS_ATTR_CREATE_SRQ_USER_HANDLE),
    input<u32>(UVERBS_ATTR_CREATE_SRQ_MAX_WR),
    input<u32>(UVERBS_ATTR_CREATE_SRQ_MAX_SGE),
    input<u32>(UVERBS_ATTR_CREATE_SRQ_LIMIT),
    input<u32>(UVERBS_ATTR_CREATE_SRQ_MAX_NUM_TAGS).optional(),
    constant(UVERBS_ATTR_CREATE_SRQ_TYPE),
    handle(UVERBS_ATTR_CREATE_SRQ_EVENT_FD, &async_type).optional(),
    output<u32>(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR),
    output<u32>(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE),
    output<u32>(UVERBS_ATTR_CREATE_SRQ_RESP_SRQ_NUM).optional(),
    driver_input,
    driver_output,
};
constexpr std::array srq_destroy_attributes{
    handle(UVERBS_ATTR_DESTROY_SRQ_HANDLE, &srq_type, Access::destroy),
    output<ib_uverbs_destroy_srq_resp>(UVERBS_ATTR_DESTROY_SRQ_RESP),
};
constexpr std::array srq_methods{
    Method{UVERBS_METHOD_SRQ_CREATE, create_srq_method, srq_create_attributes},
    Method{UVERBS_METHOD_SRQ_DESTROY, destroy_srq_method, srq_destroy_attributes},
};

}  // namespace

constexpr ObjectType srq_type =
    object_type<ib_usrq_object>(UVERBS_OBJECT_SRQ, has<&ib_device_ops::destroy_srq>, uverbs_free_srq);
constexpr Interface srq_interface{&srq_type, srq_commands, srq_methods};

}  // namespace verbsim::uapi::uverbs
