// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The device object: the making of a context, and the questions that a process asks about the device.
#include <algorithm>

#include "core/abi/netdev.h"
#include "core/rdma/verbs/objects.hpp"
#include "core/rdma/verbs/user.hpp"
#include "uapi/uverbs/description.hpp"
#include "uapi/uverbs/event_file.hpp"
#include "uapi/uverbs/interface.hpp"

namespace verbsim::uapi::uverbs {
namespace {

using rdma::call_op;
using rdma::sleeping_op;

/// Gives the command a context that neither the driver nor the file knows yet.
int allocate_context(Command& command, Call call) {
    ib_device* device = command.file.device.hardware();
    if (device == nullptr) {
        return -EIO;
    }
    auto* context = rdma::allocate_object<ib_ucontext>("ib_ucontext", device->ops.size_ib_ucontext, call);
    if (context == nullptr) {
        return -ENOMEM;
    }
    context->device = device;
    context->ufile = &command.file;
    context->mmap_xa.xa_flags = XA_FLAGS_ALLOC;
    __spin_lock_init(&context->mmap_xa.xa_lock, "&xa->xa_lock", &lock_keys().mmap_xa);
    rdma_restrack_new(&context->res, RDMA_RESTRACK_CTX);
    rdma_restrack_set_name(&context->res, nullptr);
    command.context = context;
    return 0;
}

int publish_context(Command& command, Call call) {
    UserFile& file = command.file;
    ib_ucontext* context = command.context;
    if (down_read_trylock(&file.hw_destroy_rwsem) == 0) {
        return -EIO;
    }
    mutex_lock(&file.ucontext_lock);
    const int error = file.ucontext != nullptr
                          ? -EINVAL
                          : call_op(sleeping_op, "alloc_ucontext", context->device->ops.alloc_ucontext, call, context,
                                    &command.driver_udata);
    if (error == 0) {
        rdma_restrack_add(&context->res);
        engine::switch_point(engine::Action::write, &file.ucontext, call);
        file.ucontext = context;
    }
    mutex_unlock(&file.ucontext_lock);
    up_read(&file.hw_destroy_rwsem);
    return error;
}

int discard_context(Command& command, int error) {
    rdma_restrack_put(&command.context->res);
    kfree(std::exchange(command.context, nullptr));
    return error;
}

int get_context(Command& command) {
    const Call call = caller("ib_uverbs_get_context");
    ib_uverbs_get_context request{};
    int error = command.read_request(request);
    if (error != 0 || (error = allocate_context(command, call)) != 0) {
        return error;
    }
    EventFile* events = nullptr;
    if ((error = command.create(async_type, events)) != 0 ||
        (error = command.respond(
             ib_uverbs_get_context_resp{static_cast<u32>(events->id), command.file.device.completion_vectors})) != 0 ||
        (error = publish_context(command, call)) != 0) {
        return discard_context(command, error);
    }
    events->listen_to_device();
    return 0;
}

int describe_core(const Command& command, u16 vectors_id, u16 support_id) {
    const int error = command.attributes->put_if_wanted(vectors_id, command.file.device.completion_vectors);
    return error != 0 ? error
                      : command.attributes->put_if_wanted(support_id, u64{IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS});
}

int get_context_method(Command& command) {
    const Call call = caller("ib_uverbs_get_context");
    int error = describe_core(command, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT);
    if (error != 0 || (error = allocate_context(command, call)) != 0) {
        return error;
    }
    error = publish_context(command, call);
    return error != 0 ? discard_context(command, error) : 0;
}

int query_context_method(Command& command) {
    if (const int error = command.find_context()) {
        return error;
    }
    auto* const op = command.context->device->ops.query_ucontext;
    if (op == nullptr) {
        return -EOPNOTSUPP;
    }
    const int error =
        describe_core(command, UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS, UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT);
    return error != 0 ? error : call_op(sleeping_op, "query_ucontext", op, caller(), command.context, &command);
}

template <class Request>
int start_query(Command& command, Request& request) {
    const int error = command.find_context();
    return error != 0 ? error : command.read_request(request);
}

int query_device(Command& command) {
    ib_uverbs_query_device request{};
    if (const int error = start_query(command, request)) {
        return error;
    }
    const ib_device& device = *command.context->device;
    ib_uverbs_query_device_resp response{};
    describe_device(response, device, device.attrs);
    return command.respond(response);
}

int ex_query_device(Command& command) {
    ib_uverbs_ex_query_device request{};
    if (const int error = start_query(command, request)) {
        return error;
    }
    if (request.comp_mask != 0 || request.reserved != 0) {
        return -EINVAL;
    }
    ib_device* device = command.context->device;
    ib_device_attr attr{};
    if (const int error = call_op(sleeping_op, "query_device", device->ops.query_device,
                                  caller("ib_uverbs_ex_query_device"), device, &attr, &command.driver_udata)) {
        return error;
    }
    const auto& paging = attr.odp_caps.per_transport_caps;
    const ib_rss_caps& rss = attr.rss_caps;
    const ib_tm_caps& tags = attr.tm_caps;
    ib_uverbs_ex_query_device_resp response{
        .response_length = command.room_for(sizeof(response)),
        .odp_caps = {attr.odp_caps.general_caps, {paging.rc_odp_caps, paging.uc_odp_caps, paging.ud_odp_caps}},
        .timestamp_mask = attr.timestamp_mask,
        .hca_core_clock = attr.hca_core_clock,
        .device_cap_flags_ex = attr.device_cap_flags,
        .rss_caps = {rss.supported_qpts, rss.max_rwq_indirection_tables, rss.max_rwq_indirection_table_size},
        .max_wq_type_rq = attr.max_wq_type_rq,
        .raw_packet_caps = attr.raw_packet_caps,
        .tm_caps = {tags.max_rndv_hdr_size, tags.max_num_tags, tags.flags, tags.max_ops, tags.max_sge},
        .cq_moderation_caps = {attr.cq_caps.max_cq_moderation_count, attr.cq_caps.max_cq_moderation_period},
        .max_dm_size = attr.max_dm_size,
        .xrc_odp_caps = paging.xrc_odp_caps};
    describe_device(response.base, *device, attr);
    return command.respond(response);
}

int query_port(Command& command) {
    ib_uverbs_query_port request{};
    ExtendedPortResponse response{};
    int error = start_query(command, request);
    if (error != 0 || (error = describe_port(command.context->device, request.port_num, response)) != 0) {
        return error;
    }
    return command.respond(response.legacy_resp);
}

int query_port_method(Command& command) {
    if (const int error = command.find_context()) {
        return error;
    }
    if (command.context->device->ops.query_port == nullptr) {
        return -EOPNOTSUPP;
    }
    u8 port = 0;
    ExtendedPortResponse response{};
    int error = command.attributes->get_constant(UVERBS_ATTR_QUERY_PORT_PORT_NUM, port);
    if (error != 0 || (error = describe_port(command.context->device, port, response)) != 0) {
        return error;
    }
    return command.attributes->put(UVERBS_ATTR_QUERY_PORT_RESP, response);
}

int query_gid_table_method(Command& command) {
    constexpr u16 list = UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES;
    const Attributes& attributes = *command.attributes;
    const u64 entry_bytes = attributes.value(UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE);
    u32 flags = 0;
    if (attributes.get_flags(UVERBS_ATTR_QUERY_GID_TABLE_FLAGS, 0, flags) != 0 || entry_bytes == 0 ||
        attributes.length(list) == 0 || attributes.length(list) % entry_bytes != 0) {
        return -EINVAL;
    }
    if (const int error = command.find_context()) {
        return error;
    }
    const auto entries = rdma::query_gid_table(*command.context->device);
    if (entries.size() > attributes.length(list) / entry_bytes) {
        return -EINVAL;
    }
    UserAddress next = attributes.address(list);
    for (const ib_uverbs_gid_entry& entry : entries) {
        if (const int error = deliver_padded(next, entry_bytes, &entry, sizeof(entry))) {
            return error;
        }
        next += entry_bytes;
    }
    const int error = attributes.mark_written(list);
    return error != 0 ? error : attributes.put(UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, u64{entries.size()});
}

int query_gid_entry_method(Command& command) {
    const Attributes& attributes = *command.attributes;
    u32 flags = 0;
    u32 port = 0;
    u32 index = 0;
    if (attributes.get_flags(UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS, 0, flags) != 0 ||
        attributes.get_constant(UVERBS_ATTR_QUERY_GID_ENTRY_PORT, port) != 0 ||
        attributes.get_constant(UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX, index) != 0) {
        return -EINVAL;
    }
    if (const int error = command.find_context()) {
        return error;
    }
    const ib_gid_attr* gid = rdma_get_gid_attr(command.context->device, port, static_cast<int>(index));
    if (IS_ERR(gid)) {
        return PTR_ERR(gid);
    }
    rcu_read_lock();
    const net_device* interface = rdma_read_gid_attr_ndev_rcu(gid);
    const ib_uverbs_gid_entry entry = rdma::describe_gid(*gid, IS_ERR(interface) ? nullptr : interface);
    rcu_read_unlock();
    rdma_put_gid_attr(gid);
    if (IS_ERR(interface) && PTR_ERR(interface) != -ENODEV) {
        return PTR_ERR(interface);
    }
    return attributes.put(UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, entry);
}

int info_handles_method(Command& command) {
    constexpr u16 any_object = 0xffff;
    const Attributes& attributes = *command.attributes;
    const std::size_t room = attributes.length(UVERBS_ATTR_INFO_HANDLES_LIST);
    u16 object_id = 0;
    if (room == 0 || room % sizeof(u32) != 0 || attributes.get_constant(UVERBS_ATTR_INFO_OBJECT_ID, object_id) != 0) {
        return -EINVAL;
    }
    const Interface* interface = find_interface(command.file.device, object_id);
    if (interface == nullptr) {
        return object_id == any_object ? -ENOMSG : -ENOENT;
    }
    const arena::Vector<u32> handles = command.file.objects.handles_of(*interface->type);
    const auto count = static_cast<u32>(std::min(handles.size(), room / sizeof(u32)));
    const int error = attributes.put_bytes(UVERBS_ATTR_INFO_HANDLES_LIST, handles.data(), count * sizeof(u32));
    return error != 0 ? error : attributes.put(UVERBS_ATTR_INFO_TOTAL_HANDLES, count);
}

/// Runs a write command. libibverbs sends one that is too short, and takes -ENOSPC as proof that the method exists.
int invoke_write_method(Command& command) {
    u32 number = 0;
    if (const int error = command.attributes->get_constant(UVERBS_ATTR_WRITE_CMD, number)) {
        return error;
    }
    const WriteCommand* kind = find_command(command.file.device, number);
    if (IS_ERR(kind)) {
        return PTR_ERR(kind);
    }
    command.ucore = command.attributes->as_udata(UVERBS_ATTR_CORE_IN, UVERBS_ATTR_CORE_OUT);
    if (command.ucore.inlen < kind->request_bytes || command.ucore.outlen < kind->response_bytes) {
        return -ENOSPC;
    }
    return command.finish(kind->handler(command));
}

constexpr std::array device_commands{
    plain<ib_uverbs_get_context, ib_uverbs_get_context_resp>(IB_USER_VERBS_CMD_GET_CONTEXT, get_context).with_udata(),
    plain<ib_uverbs_query_device, ib_uverbs_query_device_resp>(IB_USER_VERBS_CMD_QUERY_DEVICE, query_device),
    plain<ib_uverbs_query_port, ib_uverbs_query_port_resp>(IB_USER_VERBS_CMD_QUERY_PORT, query_port,
                                                           has<&ib_device_ops::query_port>),
    extended(IB_USER_VERBS_EX_CMD_QUERY_DEVICE, ex_query_device, has<&ib_device_ops::query_device>),
};

constexpr std::array invoke_write_attributes{
    constant(UVERBS_ATTR_WRITE_CMD),
    input_bytes(UVERBS_ATTR_CORE_IN, sizeof(u32)).optional(),
    output_bytes(UVERBS_ATTR_CORE_OUT, 0).optional(),
    driver_input,
    driver_output,
};
constexpr std::array info_handles_attributes{
    constant(UVERBS_ATTR_INFO_OBJECT_ID),
    output<u32>(UVERBS_ATTR_INFO_TOTAL_HANDLES).optional(),
    output_bytes(UVERBS_ATTR_INFO_HANDLES_LIST, sizeof(u32)).optional(),
};
constexpr std::array query_port_attributes{
    constant(UVERBS_ATTR_QUERY_PORT_PORT_NUM),
    extensible(output<ExtendedPortResponse>(UVERBS_ATTR_QUERY_PORT_RESP)),
};
constexpr std::array get_context_attributes{
    output<u32>(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS).optional(),
    output<u64>(UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT).optional(),
    driver_input,
    driver_output,
};
constexpr std::array query_context_attributes{
    output<u32>(UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS).optional(),
    output<u64>(UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT).optional(),
};
constexpr std::array gid_table_attributes{
    constant(UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE),
    flag_set(UVERBS_ATTR_QUERY_GID_TABLE_FLAGS).optional(),
    output_bytes(UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, 0),
    output<u64>(UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES),
};
constexpr std::array gid_entry_attributes{
    constant(UVERBS_ATTR_QUERY_GID_ENTRY_PORT),
    constant(UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX),
    flag_set(UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS),
    extensible(output<ib_uverbs_gid_entry>(UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY)),
};

constexpr std::array device_methods{
    Method{UVERBS_METHOD_INVOKE_WRITE, invoke_write_method, invoke_write_attributes},
    Method{UVERBS_METHOD_INFO_HANDLES, info_handles_method, info_handles_attributes},
    Method{UVERBS_METHOD_QUERY_PORT, query_port_method, query_port_attributes},
    Method{UVERBS_METHOD_GET_CONTEXT, get_context_method, get_context_attributes},
    Method{UVERBS_METHOD_QUERY_CONTEXT, query_context_method, query_context_attributes},
    Method{UVERBS_METHOD_QUERY_GID_TABLE, query_gid_table_method, gid_table_attributes},
    Method{UVERBS_METHOD_QUERY_GID_ENTRY, query_gid_entry_method, gid_entry_attributes},
};

/// There is no object of this type.
constexpr ObjectType device_type{UVERBS_OBJECT_DEVICE,
                                 has<&ib_device_ops::alloc_ucontext, &ib_device_ops::dealloc_ucontext>};

}  // namespace

constexpr Interface device_interface{&device_type, device_commands, device_methods};

}  // namespace verbsim::uapi::uverbs
