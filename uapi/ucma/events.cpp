// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An event's way from rdma_cm to the user.
#include <algorithm>
#include <cstring>

#include "core/kernel/deferred/workqueue.hpp"
#include "uapi/services.hpp"
#include "uapi/ucma/context.hpp"

namespace verbsim::uapi::ucma {
namespace {

template <class From, class To>
void copy_private_data(const From& from, To& to) {
    to.private_data_len = from.private_data_len;
    if (from.private_data_len != 0) {
        std::memcpy(to.private_data, from.private_data, from.private_data_len);
    }
}

Event event_for(Context& context, const rdma_cm_event& event) {
    Event made{&context};
    rdma_ucm_event_resp& response = made.response;
    std::memset(&response, 0, sizeof(response));
    response.uid = context.user_id;
    response.id = context.id;
    response.event = event.event;
    response.status = static_cast<u32>(event.status);
    response.ece = event.ece;
    if (context.cm_id->qp_type == IB_QPT_UD) {
        const rdma_ud_param& ud = event.param.ud;
        response.param.ud.qp_num = ud.qp_num;
        response.param.ud.qkey = ud.qkey;
        response.param.ud.ah_attr = user_form_of(ud.ah_attr);
        copy_private_data(ud, response.param.ud);
    } else {
        const rdma_conn_param& conn = event.param.conn;
        response.param.conn = {.qp_num = conn.qp_num,
                               .srq = conn.srq,
                               .responder_resources = conn.responder_resources,
                               .initiator_depth = conn.initiator_depth,
                               .flow_control = conn.flow_control,
                               .retry_count = conn.retry_count,
                               .rnr_retry_count = conn.rnr_retry_count};
        copy_private_data(conn, response.param.conn);
    }
    return made;
}

/// Returns the context's channel held, with its `mut` taken. A wildcard listener can migrate while a request is being
/// handled, for that holds only the `handler_mutex` of its hidden id.
Channel& lock_channel_of(Context& context) {
    for (;;) {
        Channel* channel = nullptr;
        {
            const kernel::SpinlockGuard held(tables().contexts.xa_lock);
            channel = context.channel;
            channel->hold();
        }
        mutex_lock(&channel->mut);
        if (context.channel == channel) {
            return *channel;
        }
        mutex_unlock(&channel->mut);
        channel->drop();
    }
}

/// `child` came with a connect request, and becomes the user's along with the event.
void queue_event(const Event& event, Context* child = nullptr) {
    Channel& channel = lock_channel_of(*event.context);
    if (child != nullptr) {
        move_to_channel(*child, channel);
        ucma_finish_ctx(*child);
    }
    channel.events.push_back(event);
    channel.note_events();
    mutex_unlock(&channel.mut);
    channel.wake_readers();
    channel.drop();
}

bool take_from_backlog(Context& listener) {
    int room = listener.backlog;
    while (room != 0 && !listener.backlog.compare_exchange_weak(room, room - 1)) {
    }
    return room != 0;
}

/// An error destroys the new id, which rejects the request.
[[gnu::noinline]] int ucma_connect_event_handler(rdma_cm_id& id, const rdma_cm_event& request) {
    Context& listener = *static_cast<Context*>(id.context);
    if (!take_from_backlog(listener)) {
        return -ENOMEM;
    }
    Context* child = ucma_alloc_ctx();
    if (child == nullptr) {
        ++listener.backlog;
        return -ENOMEM;
    }
    child->cm_id = &id;
    id.context = child;
    Event event = event_for(*child, request);
    event.context = &listener;
    event.child_serial = child->serial;
    event.response.uid = listener.user_id;
    queue_event(event, child);
    return 0;
}

void report_event(Context& context, const rdma_cm_event& event) {
    Event made = event_for(context, event);
    if (event.event == RDMA_CM_EVENT_MULTICAST_JOIN || event.event == RDMA_CM_EVENT_MULTICAST_ERROR) {
        made.group = find_group(context, event.param.ud.private_data);
        if (made.group == nullptr) {
            return;
        }
        made.response.uid = made.group->user_id;
        made.response.id = made.group->id;
    }
    queue_event(made);
}

int migrate(Context& context, Channel& from, Channel& to, UserAddress response) {
    {
        const kernel::SpinlockGuard held(tables().contexts.xa_lock);
        // Its destruction may have begun since it was looked up.
        if (find_context(context.id, from) != &context) {
            return -ENOENT;
        }
        move_to_channel(context, to);
    }
    Events unread;
    rdma_ucm_migrate_resp result{};
    {
        const MutexGuard held(from.mut);
        from.contexts.erase(context.serial);
        for (auto next = from.events.begin(); next != from.events.end();) {
            const auto event = next++;
            if (event->context == &context) {
                unread.splice(unread.end(), from.events, event);
            }
        }
        from.note_events();
        result.events_reported = context.events_reported;
    }
    {
        const MutexGuard held(to.mut);
        to.contexts.emplace(context.serial, &context);
        to.events.splice(to.events.end(), unread);
        to.note_events();
    }
    to.wake_readers();
    return deliver(response, result);
}

}  // namespace

[[gnu::noinline]] int ucma_event_handler(rdma_cm_id* id, rdma_cm_event* event) {
    if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
        return ucma_connect_event_handler(*id, *event);
    }
    Context& context = *static_cast<Context*>(id->context);
    if (context.user_id != 0) {
        report_event(context, *event);
    }
    if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL) {
        const kernel::SpinlockGuard held(tables().contexts.xa_lock);
        if (xa_load(&tables().contexts, context.id) == &context) {
            queue_work(kernel::system_queue(kernel::SystemQueue::unbound), &context.close_work);
        }
    }
    return 0;
}

[[gnu::noinline]] int ucma_get_event(const Command& command, const rdma_ucm_get_event& request) {
    Channel& channel = command.channel;
    mutex_lock(&channel.mut);
    while (channel.events.empty()) {
        mutex_unlock(&channel.mut);
        if (const int error = command.nonblocking ? -EAGAIN : channel.wait_for_event()) {
            return error;
        }
        mutex_lock(&channel.mut);
    }
    const Event& event = channel.events.front();
    const int error =
        deliver(request.response, &event.response, std::min(command.output_bytes, sizeof(event.response)));
    if (error == 0) {
        ++event.context->events_reported;
        if (event.group != nullptr) {
            ++event.group->events_reported;
        }
        if (event.child_serial != 0) {
            ++event.context->backlog;
        }
        channel.events.pop_front();
        channel.note_events();
    }
    mutex_unlock(&channel.mut);
    return error;
}

[[gnu::noinline]] int ucma_migrate_id(const Command& command, const rdma_ucm_migrate_id& request) {
    File* file = current_process().find(static_cast<int>(request.fd));
    if (file == nullptr) {
        return -ENOENT;
    }
    auto* from = file->name == Channel::file_name ? static_cast<Channel*>(file) : nullptr;
    Context* context = from != nullptr ? ucma_get_ctx(request.id, *from) : ERR_PTR<Context>(-EINVAL);
    int error = PTR_ERR_OR_ZERO(context);
    if (error == 0) {
        rdma_lock_handler(context->cm_id);
        error = migrate(*context, *from, command.channel, request.response);
        rdma_unlock_handler(context->cm_id);
        ucma_put_ctx(*context);
    }
    file->put();
    return error;
}

}  // namespace verbsim::uapi::ucma
