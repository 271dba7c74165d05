// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/uverbs/event_file.hpp"

#include "core/engine/engine.hpp"
#include "core/kernel/task.hpp"
#include "uapi/uverbs/interface.hpp"

namespace verbsim::uapi::uverbs {

EventFile::EventFile() : File("anon_inode:[infinibandevent]"), Object() {
    __spin_lock_init(&lock_, "&ev_queue->lock", &lock_keys().event_queue);
    __init_waitqueue_head(&poll_wait_, "&ev_queue->poll_wait", &lock_keys().event_wait);
}

void EventFile::update_readiness() {
    set_readiness({.readable = !queue_.empty(), .hung_up = queue_.empty() && closed_});
}

bool EventFile::has_news() {
    spin_lock_irq(&lock_);
    const bool news = !queue_.empty() || closed_;
    spin_unlock_irq(&lock_);
    return news;
}

int EventFile::wait_for_event(bool nonblocking) {
    constexpr const char* macro = "wait_event_interruptible";
    for (;;) {
        spin_lock_irq(&lock_);
        if (!queue_.empty()) {
            return 0;
        }
        const bool closed = closed_;
        spin_unlock_irq(&lock_);
        if (closed || nonblocking) {
            return closed ? -EIO : -EAGAIN;
        }
        verbsim_wait_might_sleep(macro);
        wait_queue_entry entry{};
        init_wait_entry(&entry, 0);
        const bool signalled = verbsim_wait_prepare(macro, &poll_wait_, &entry, TASK_INTERRUPTIBLE) != 0;
        const bool news = has_news();
        if (!news && !signalled) {
            verbsim_wait_sleep(macro, &poll_wait_, kernel::no_timeout);
        }
        verbsim_wait_finish(macro, &poll_wait_, &entry);
        if (signalled && !news) {
            return -ERESTARTSYS;
        }
    }
}

long EventFile::read(UserAddress buffer, std::size_t bytes, bool nonblocking) {
    const std::size_t event_bytes =
        uapi_object == &async_type ? sizeof(ib_uverbs_async_event_desc) : sizeof(ib_uverbs_comp_event_desc);
    if (const int error = wait_for_event(nonblocking)) {
        return error;
    }
    if (bytes < event_bytes) {
        spin_unlock_irq(&lock_);
        return -EINVAL;
    }
    const Event event = queue_.front();
    queue_.pop_front();
    if (event.reported != nullptr) {
        ++*event.reported;
    }
    update_readiness();
    engine::get().note_progress();
    spin_unlock_irq(&lock_);
    const int error = deliver(buffer, &event.description, event_bytes);
    return error != 0 ? error : static_cast<long>(event_bytes);
}

// The file is open for reading only.
long EventFile::write(UserAddress /*buffer*/, std::size_t /*bytes*/, bool /*nonblocking*/) {
    return -EBADF;
}

void EventFile::push(u64 element, u32 type, u32* reported) {
    const unsigned long flags = _spin_lock_irqsave(&lock_, 0);
    const bool accepted = !closed_;
    if (accepted) {
        queue_.push_back({{element, type, 0}, reported});
        update_readiness();
        engine::get().note_progress();
    }
    spin_unlock_irqrestore(&lock_, flags);
    if (accepted) {
        wake_up_interruptible(&poll_wait_);
    }
}

void EventFile::forget(const u32& reported) {
    spin_lock_irq(&lock_);
    queue_.remove_if([&](const Event& event) { return event.reported == &reported; });
    update_readiness();
    spin_unlock_irq(&lock_);
}

void EventFile::close_queue() {
    spin_lock_irq(&lock_);
    closed_ = true;
    queue_.clear();
    update_readiness();
    spin_unlock_irq(&lock_);
    wake_up_interruptible(&poll_wait_);
}

void EventFile::listen_to_device() {
    auto& owner = static_cast<UserFile&>(*ufile);
    object = this;
    mutex_lock(&owner.ucontext_lock);
    engine::switch_point(engine::Action::write, &owner.default_async_file, caller());
    if (owner.default_async_file == nullptr) {
        hold_object(*this);
        owner.default_async_file = this;
    }
    mutex_unlock(&owner.ucontext_lock);
    listener_.device = context->device;
    listener_.file = this;
    listener_.handler = [](ib_event_handler* handler, ib_event* event) {
        static_cast<Listener*>(handler)->file->push(event->element.port_num, event->event, nullptr);
    };
    ib_register_event_handler(&listener_);
}

void EventFile::stop_listening() {
    ib_unregister_event_handler(&listener_);
}

void EventFile::release() {
    if (published) {
        auto& owner = static_cast<UserFile&>(*ufile);
        // A writer is about to retire all objects, this one among them.
        if (down_read_trylock(&owner.hw_destroy_rwsem) != 0) {
            Command command(owner);
            retire_object(command, *this, Removal::close);
            up_read(&owner.hw_destroy_rwsem);
        }
        owner.drop();
        close_queue();
    }
    drop_object(*this);
}

void EventTarget::connect(EventFile* file) {
    file_ = file;
    if (file != nullptr) {
        hold_object(*file);
    }
}

void EventTarget::disconnect() {
    if (EventFile* file = std::exchange(file_, nullptr)) {
        file->forget(reported_);
        drop_object(*file);
    }
}

void EventTarget::send(u64 element, u32 type) {
    if (file_ != nullptr) {
        file_->push(element, type, &reported_);
    }
}

void EventSource::report_to(EventFile* file, u64 element) {
    auto& fallback = static_cast<UserFile*>(ufile)->default_async_file;
    engine::switch_point(engine::Action::read, &fallback, caller());
    user_handle = element;
    async_events.connect(file != nullptr ? file : fallback.load());
}

namespace {

int close_channel(Object& object, Removal /*why*/, ib_udata* /*udata*/) {
    static_cast<EventFile&>(object).close_queue();
    return 0;
}

/// The queue stays open, so that the process can still read that its device has gone.
int close_async_file(Object& object, Removal why, ib_udata* /*udata*/) {
    auto& file = static_cast<EventFile&>(object);
    file.stop_listening();
    if (why == Removal::driver_remove) {
        file.push(0, IB_EVENT_DEVICE_FATAL, nullptr);
    }
    return 0;
}

int create_comp_channel(Command& command) {
    ib_uverbs_create_comp_channel request{};
    EventFile* file = nullptr;
    if (const int error = command.read_and_create(request, channel_type, file)) {
        return error;
    }
    file->object = file;
    return command.respond(ib_uverbs_create_comp_channel_resp{static_cast<u32>(file->id)});
}

int uverbs_async_event_alloc(Command& command) {
    command.created<EventFile>().listen_to_device();
    return 0;
}

constexpr std::array channel_commands{
    plain<ib_uverbs_create_comp_channel, ib_uverbs_create_comp_channel_resp>(IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL,
                                                                             create_comp_channel),
};

constexpr std::array async_alloc_attributes{
    handle(UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE, &async_type, Access::create),
};

constexpr std::array async_methods{
    Method{UVERBS_METHOD_ASYNC_EVENT_ALLOC, uverbs_async_event_alloc, async_alloc_attributes},
};

}  // namespace

constexpr ObjectType channel_type =
    object_type<EventFile>(UVERBS_OBJECT_COMP_CHANNEL, has<&ib_device_ops::dealloc_pd>, close_channel, true);
constexpr ObjectType async_type = object_type<EventFile>(UVERBS_OBJECT_ASYNC_EVENT, has<>, close_async_file, true);

constexpr Interface channel_interface{&channel_type, channel_commands, {}};
constexpr Interface async_interface{&async_type, {}, async_methods};

}  // namespace verbsim::uapi::uverbs
