// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The life of an event channel, and of its ids.
#include "uapi/ucma/context.hpp"

#include "core/abi/slab.h"
#include "core/check/lockdep.hpp"
#include "core/engine/engine.hpp"
#include "uapi/ucma/ucma.hpp"

namespace verbsim::uapi::ucma {
namespace {

[[gnu::noinline]] void ucma_close_id(work_struct* work) {
    Context& context = *reinterpret_cast<Context*>(work);
    ucma_put_ctx(context);
    wait_for_completion(&context.unused);
    rdma_destroy_id(context.cm_id);
    context.cm_id = nullptr;
}

/// Null if the user has destroyed it, or is doing so.
Context* claim_context(u32 id, u64 serial) {
    const kernel::SpinlockGuard held(tables().contexts.xa_lock);
    auto* context = static_cast<Context*>(xa_load(&tables().contexts, id));
    if (context == nullptr || context->serial != serial) {
        return nullptr;
    }
    withdraw(*context);
    return context;
}

/// Drops its unread events, and with them the connect requests that the user has not seen.
[[gnu::noinline]] u32 ucma_cleanup_ctx_events(Context& context, Channel& channel) {
    arena::Vector<Context*> unseen;
    u32 reported = 0;
    {
        const MutexGuard held(channel.mut);
        channel.events.remove_if([&](const Event& event) {
            if (event.context == &context && event.child_serial != 0) {
                unseen.push_back(claim_context(event.response.id, event.child_serial));
            }
            return event.context == &context;
        });
        channel.note_events();
        channel.contexts.erase(context.serial);
        reported = context.events_reported;
    }
    for (Context* child : unseen) {
        if (child != nullptr) {
            ucma_destroy_private_ctx(*child);
        }
    }
    return reported;
}

/// The oldest context that nobody else is destroying, withdrawn; or null.
Context* claim_oldest(Channel& channel) {
    const MutexGuard held(channel.mut);
    for (const auto& [serial, context] : channel.contexts) {
        if (claim_context(context->id, serial) != nullptr) {
            return context;
        }
    }
    return nullptr;
}

}  // namespace

Tables::Tables() {
    contexts.xa_flags = groups.xa_flags = XA_FLAGS_ALLOC;
    check::init_lock(contexts.xa_lock.dep_map, "ctx_table.xa_lock", &keys.contexts, LD_WAIT_CONFIG);
    check::init_lock(groups.xa_lock.dep_map, "multicast_table.xa_lock", &keys.groups, LD_WAIT_CONFIG);
}

[[gnu::noinline]] Context* ucma_alloc_ctx() {
    Tables& all = tables();
    void* memory = kmalloc(sizeof(Context), GFP_KERNEL);
    if (memory == nullptr) {
        return nullptr;
    }
    auto* context = new (memory) Context{.serial = all.next_serial++};
    __init_work_key(&context->close_work, ucma_close_id, "(work_completion)(&ctx->close_work)", &all.keys.close_work);
    __mutex_init(&context->mutex, "&ctx->mutex", &all.keys.context);
    if (xa_alloc(&all.contexts, &context->id, nullptr, {~0U, 0}, GFP_KERNEL) != 0) {
        context->~Context();
        kfree(memory);
        return nullptr;
    }
    return context;
}

void ucma_finish_ctx(Context& context) {
    context.channel.load()->contexts.emplace(context.serial, &context);
    xa_store(&tables().contexts, context.id, &context, GFP_KERNEL);
}

void move_to_channel(Context& context, Channel& channel) {
    channel.hold();
    if (Channel* before = context.channel.exchange(&channel)) {
        before->drop();
    }
}

Context* find_context(u32 id, const Channel& channel) {
    auto* context = static_cast<Context*>(xa_load(&tables().contexts, id));
    if (context == nullptr) {
        return ERR_PTR<Context>(-ENOENT);
    }
    return context->channel == &channel ? context : ERR_PTR<Context>(-EINVAL);
}

[[gnu::noinline]] Context* ucma_get_ctx(u32 id, const Channel& channel) {
    const kernel::SpinlockGuard held(tables().contexts.xa_lock);
    Context* context = find_context(id, channel);
    return IS_ERR(context) || refcount_inc_not_zero(&context->references) ? context : ERR_PTR<Context>(-ENXIO);
}

void ucma_put_ctx(Context& context) {
    if (refcount_dec_and_test(&context.references)) {
        complete(&context.unused);
    }
}

void withdraw(Context& context) {
    __xa_store(&tables().contexts, context.id, nullptr, GFP_ATOMIC);
}

[[gnu::noinline]] u32 ucma_destroy_private_ctx(Context& context) {
    // Nothing queues the work for a context that is withdrawn. If it has run, it has left no reference.
    cancel_work_sync(&context.close_work);
    if (refcount_read(&context.references) != 0) {
        ucma_close_id(&context.close_work);
    }
    Channel& channel = *context.channel;
    const u32 reported = ucma_cleanup_ctx_events(context, channel);
    free_groups(context);
    xa_erase(&tables().contexts, context.id);
    context.~Context();
    kfree(&context);
    channel.drop();
    return reported;
}

Channel::Channel() : File(file_name) {
    __mutex_init(&mut, "&file->mut", &tables().keys.channel);
    __init_waitqueue_head(&poll_wait_, "&file->poll_wait", &tables().keys.poll_wait);
}

void Channel::note_events() {
    engine::switch_point(engine::Action::write, &has_events_, caller());
    has_events_ = !events.empty();
    set_readiness({.readable = !events.empty()});
}

bool Channel::has_events() {
    engine::switch_point(engine::Action::read, &has_events_, caller("READ_ONCE"));
    return has_events_;
}

int Channel::wait_for_event() {
    constexpr const char* macro = "wait_event_interruptible";
    verbsim_wait_might_sleep(macro);
    wait_queue_entry entry{};
    init_wait_entry(&entry, 0);
    for (;;) {
        const long signalled = verbsim_wait_prepare(macro, &poll_wait_, &entry, TASK_INTERRUPTIBLE);
        const bool ready = has_events();
        if (ready || signalled != 0) {
            verbsim_wait_finish(macro, &poll_wait_, &entry);
            return ready ? 0 : -ERESTARTSYS;
        }
        verbsim_wait_sleep(macro, &poll_wait_, kernel::no_timeout);
    }
}

void Channel::drop() {
    if (--holders_ == 0) {
        this->~Channel();
        kfree(this);
    }
}

void Channel::release() {
    // A listener can add to them until it is destroyed itself.
    while (Context* context = claim_oldest(*this)) {
        ucma_destroy_private_ctx(*context);
    }
    watch(nullptr, nullptr);
    drop();
}

File* open() {
    void* memory = kmalloc(sizeof(Channel), GFP_KERNEL);
    return memory != nullptr ? new (memory) Channel : ERR_PTR<Channel>(-ENOMEM);
}

}  // namespace verbsim::uapi::ucma
