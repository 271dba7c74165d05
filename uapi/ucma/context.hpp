// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <list>

#include "core/rdma/user_verbs.hpp"
// These have to come after that.
#include "core/abi/wait.h"
#include "core/abi/xarray.h"
#include "core/base/arena_containers.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lock_guards.hpp"
#include "core/rdma/addr.hpp"
#include "core/rdma/cma/cma.hpp"
#include "uapi/services.hpp"

/// What the files of rdma_ucm share. Locks nest in this order: `&ctx->mutex`, an id's `handler_mutex`, `&file->mut`,
/// a table's `xa_lock`. Functions with the kernel's names are not inlined, so that a report's stacks read like the
/// kernel's.
namespace verbsim::uapi::ucma {

using kernel::MutexGuard;
using rdma::IpAddress;

struct Context;

/// A multicast group that an id has joined.
struct Group {
    Context* context;
    u32 id = 0;
    u64 user_id;
    IpAddress address;
    /// Under the channel's `mut`.
    u32 events_reported = 0;
};

struct Event {
    /// For a connect request, the listener.
    Context* context;
    Group* group = nullptr;
    /// The serial number of the id that came with a connect request. The user may have destroyed it unseen.
    u64 child_serial = 0;
    rdma_ucm_event_resp response{};
};

using Events = std::list<Event, arena::Allocator<Event>>;

/// An open file: an event channel.
class Channel final : public File {
public:
    static constexpr char file_name[] = "/dev/infiniband/rdma_cm";  // NOLINT(modernize-avoid-c-arrays): one address.

    Channel();

    long write(UserAddress buffer, std::size_t bytes, bool nonblocking) override;

    /// After a change to `events`, under `mut`.
    void note_events();
    void wake_readers() { wake_up_interruptible(&poll_wait_); }
    /// Without `mut`. 0 or -ERESTARTSYS.
    int wait_for_event();

    /// These keep the memory, and not the file open.
    void hold() { ++holders_; }
    void drop();

    /// Guards the two below.
    mutex mut{};
    /// By serial number.
    arena::Map<u64, Context*> contexts;
    Events events;

private:
    void release() override;
    bool has_events();

    wait_queue_head poll_wait_{};
    /// Only the process that opened it may write to it.
    const std::uint64_t credentials_ = kernel::current_credentials();
    std::atomic<bool> has_events_ = false;
    std::atomic<int> holders_ = 1;
};

/// A user's rdma_cm id.
struct Context {
    /// Gives the id up when its device goes. The context stays until the user destroys it.
    work_struct close_work{};
    u32 id = 0;
    /// Unlike `id`, it is never used again.
    u64 serial = 0;
    /// The table's reference, until the id is given up, and one for each command under way.
    refcount_t references{{1}};
    completion unused{};
    /// Good for as long as `references` is not 0.
    rdma_cm_id* cm_id = nullptr;
    /// Makes the user's commands on it run one at a time.
    struct mutex mutex {};
    /// Changes under the id's `handler_mutex` and the table's lock. It is held.
    std::atomic<Channel*> channel = nullptr;
    /// 0 until a connect request is accepted: so long, the id has no events. Under `handler_mutex`.
    u64 user_id = 0;
    /// How many more connect requests may wait to be read.
    std::atomic<int> backlog = 0;
    /// Under the channel's `mut`.
    u32 events_reported = 0;
    /// Under the lock of the table of groups.
    arena::Vector<Group*> groups;
};

/// Ids are the machine's, not a file's. An entry that is reserved reads as null: it is not yet, or no longer, the
/// user's to name.
struct Tables {
    Tables();

    xarray contexts{};
    xarray groups{};
    std::atomic<u64> next_serial = 1;
    struct {
        lock_class_key contexts, groups, context, close_work, channel, poll_wait;
    } keys{};
};

inline Tables& tables() {
    return arena::part<Tables>();
}

/// One `write`.
struct Command {
    Channel& channel;
    UserAddress input;
    std::size_t input_bytes;
    /// The room at the address that the command gives for its response.
    std::size_t output_bytes;
    bool nonblocking;
};

// context.cpp

/// With an id that is reserved for it, and no channel. Null when memory is short.
Context* ucma_alloc_ctx();
/// Makes it the user's. Needs the channel's `mut`.
void ucma_finish_ctx(Context& context);
void move_to_channel(Context& context, Channel& channel);
/// Under the table's lock; or -ENOENT, or -EINVAL if it is another file's.
Context* find_context(u32 id, const Channel& channel);
/// The same with a reference, or -ENXIO after its device has gone.
Context* ucma_get_ctx(u32 id, const Channel& channel);
void ucma_put_ctx(Context& context);
/// Under the table's lock: takes a context that is the user's away from them. The caller must then destroy it.
void withdraw(Context& context);
/// Gives the number of its events that the user has read.
u32 ucma_destroy_private_ctx(Context& context);

/// Runs `action` on the context, with a reference.
template <class Action>
int with_context(const Command& command, u32 id, Action action) {
    Context* context = ucma_get_ctx(id, command.channel);
    if (IS_ERR(context)) {
        return PTR_ERR(context);
    }
    const int result = action(*context);
    ucma_put_ctx(*context);
    return result;
}

/// The same under its `mutex`.
template <class Action>
int with_locked(const Command& command, u32 id, Action action) {
    return with_context(command, id, [&](Context& context) {
        const MutexGuard held(context.mutex);
        return action(context);
    });
}

/// The same for an id that must be bound to a device.
template <class Action>
int with_bound(const Command& command, u32 id, Action action) {
    return with_locked(command, id,
                       [&](Context& context) { return context.cm_id->device != nullptr ? action(context) : -EINVAL; });
}

// events.cpp

int ucma_event_handler(rdma_cm_id* id, rdma_cm_event* event);
int ucma_get_event(const Command& command, const rdma_ucm_get_event& request);
int ucma_migrate_id(const Command& command, const rdma_ucm_migrate_id& request);

// commands.cpp

/// 0 for a family that rdma_cm lacks, or an address that is longer than its field.
template <class Field>
std::size_t address_bytes(const Field& field) {
    const auto bytes = static_cast<std::size_t>(rdma_addr_size(reinterpret_cast<const sockaddr*>(&field)));
    return bytes <= sizeof(field) ? bytes : 0;
}

/// `address_bytes` must have passed it, or its family must be 0.
template <class Field>
IpAddress address_in(const Field& field) {
    return IpAddress::from(reinterpret_cast<const sockaddr*>(&field));
}

// queries.cpp

ib_uverbs_ah_attr user_form_of(const rdma_ah_attr& attr);
int ucma_query_route(const Command& command, const rdma_ucm_query& request);
int ucma_query(const Command& command, const rdma_ucm_query& request);
int ucma_init_qp_attr(const Command& command, const rdma_ucm_init_qp_attr& request);

// options.cpp

int ucma_set_option(const Command& command, const rdma_ucm_set_option& request);

// multicast.cpp

int ucma_join_ip_multicast(const Command& command, const rdma_ucm_join_ip_mcast& request);
int ucma_join_multicast(const Command& command, const rdma_ucm_join_mcast& request);
int ucma_leave_multicast(const Command& command, const rdma_ucm_destroy_id& request);
/// Null if `token`, which came with an event, stands for a group that the id has left.
Group* find_group(Context& context, const void* token);
/// When nothing else can reach the context.
void free_groups(Context& context);

}  // namespace verbsim::uapi::ucma
