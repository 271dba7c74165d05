// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Joining and leaving multicast groups.
#include <algorithm>

#include "core/abi/slab.h"
#include "uapi/ucma/context.hpp"

namespace verbsim::uapi::ucma {
namespace {

/// Under the table's lock.
void unlist(Group& group) {
    std::erase(group.context->groups, &group);
    __xa_erase(&tables().groups, group.id);
}

/// For a group that is unlisted: drops its unread events, and gives the number that were read.
[[gnu::noinline]] u32 ucma_cleanup_mc_events(Group& group) {
    Context& context = *group.context;
    rdma_lock_handler(context.cm_id);
    Channel& channel = *context.channel;
    mutex_lock(&channel.mut);
    channel.events.remove_if([&](const Event& event) { return event.group == &group; });
    channel.note_events();
    const u32 reported = group.events_reported;
    mutex_unlock(&channel.mut);
    rdma_unlock_handler(context.cm_id);
    return reported;
}

int join_and_respond(Group& group, u8 join_state, UserAddress response) {
    rdma_cm_id* id = group.context->cm_id;
    const MutexGuard held(group.context->mutex);
    if (const int error = rdma_join_multicast(id, &group.address.any, join_state, &group)) {
        return error;
    }
    const int error = deliver(response, rdma_ucm_create_id_resp{group.id});
    if (error != 0) {
        rdma_leave_multicast(id, &group.address.any);
    }
    return error;
}

int join(Context& context, const rdma_ucm_join_mcast& request, u8 join_state) {
    xarray& table = tables().groups;
    void* memory = kmalloc(sizeof(Group), GFP_KERNEL);
    if (memory == nullptr) {
        return -ENOMEM;
    }
    Group& group = *new (memory) Group{&context, 0, request.uid, address_in(request.addr)};
    if (xa_alloc(&table, &group.id, nullptr, {~0U, 0}, GFP_KERNEL) != 0) {
        kfree(&group);
        return -ENOMEM;
    }
    {
        const kernel::SpinlockGuard held(table.xa_lock);
        context.groups.push_back(&group);
    }
    const int error = join_and_respond(group, join_state, request.response);
    if (error == 0) {
        xa_store(&table, group.id, &group, GFP_KERNEL);
        return 0;
    }
    {
        const kernel::SpinlockGuard held(table.xa_lock);
        unlist(group);
    }
    ucma_cleanup_mc_events(group);
    kfree(&group);
    return error;
}

/// Unlisted, and with a reference to its context; or an ERR_PTR.
Group* take_group(u32 id, const Channel& channel) {
    const kernel::SpinlockGuard held(tables().groups.xa_lock);
    auto* group = static_cast<Group*>(xa_load(&tables().groups, id));
    if (group == nullptr || group->context->channel != &channel) {
        return ERR_PTR<Group>(group == nullptr ? -ENOENT : -EINVAL);
    }
    if (!refcount_inc_not_zero(&group->context->references)) {
        return ERR_PTR<Group>(-ENXIO);
    }
    unlist(*group);
    return group;
}

}  // namespace

[[gnu::noinline]] int ucma_join_multicast(const Command& command, const rdma_ucm_join_mcast& request) {
    if (address_bytes(request.addr) == 0) {
        return -EINVAL;
    }
    if (command.output_bytes < sizeof(rdma_ucm_create_id_resp)) {
        return -ENOSPC;
    }
    if (request.addr_size != address_bytes(request.addr) || request.join_flags >= RDMA_MC_JOIN_FLAG_RESERVED) {
        return -EINVAL;
    }
    const u8 join_state =
        request.join_flags == RDMA_MC_JOIN_FLAG_FULLMEMBER ? 1U << FULLMEMBER_JOIN : 1U << SENDONLY_FULLMEMBER_JOIN;
    return with_context(command, request.id, [&](Context& context) { return join(context, request, join_state); });
}

[[gnu::noinline]] int ucma_join_ip_multicast(const Command& command, const rdma_ucm_join_ip_mcast& request) {
    rdma_ucm_join_mcast general{.response = request.response,
                                .uid = request.uid,
                                .id = request.id,
                                .addr_size = static_cast<u16>(address_bytes(request.addr)),
                                .join_flags = RDMA_MC_JOIN_FLAG_FULLMEMBER};
    std::copy_n(reinterpret_cast<const u8*>(&request.addr), general.addr_size, reinterpret_cast<u8*>(&general.addr));
    return ucma_join_multicast(command, general);
}

[[gnu::noinline]] int ucma_leave_multicast(const Command& command, const rdma_ucm_destroy_id& request) {
    Group* group = take_group(request.id, command.channel);
    if (IS_ERR(group)) {
        return PTR_ERR(group);
    }
    Context& context = *group->context;
    {
        const MutexGuard held(context.mutex);
        rdma_leave_multicast(context.cm_id, &group->address.any);
    }
    const rdma_ucm_destroy_id_resp response{ucma_cleanup_mc_events(*group)};
    ucma_put_ctx(context);
    kfree(group);
    return deliver(request.response, response);
}

Group* find_group(Context& context, const void* token) {
    const kernel::SpinlockGuard held(tables().groups.xa_lock);
    const auto found = std::find(context.groups.begin(), context.groups.end(), token);
    return found != context.groups.end() ? *found : nullptr;
}

void free_groups(Context& context) {
    const kernel::SpinlockGuard held(tables().groups.xa_lock);
    while (!context.groups.empty()) {
        Group* group = context.groups.back();
        unlist(*group);
        kfree(group);
    }
}

}  // namespace verbsim::uapi::ucma
