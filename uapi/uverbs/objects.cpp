// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/uverbs/objects.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

#include "core/base/guard.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/reasons.hpp"
#include "uapi/services.hpp"
#include "uapi/uverbs/command.hpp"
#include "uapi/uverbs/event_file.hpp"

namespace verbsim::uapi::uverbs {
namespace {

using engine::Action;

/// `usecnt` counts an object's readers, or is this.
constexpr int write_locked = -1;

std::atomic_ref<int> references_of(Object& object) {
    return std::atomic_ref(object.ref.refcount.refs.counter);
}

std::atomic_ref<int> step_on_lock(Object& object, Action action, Call call) {
    engine::switch_point(action, &object.usecnt, call);
    return std::atomic_ref(object.usecnt.counter);
}

bool try_lock_object(Object& object, Access access, Call call) {
    const auto state = step_on_lock(object, Action::lock, call);
    int seen = state.load(std::memory_order_relaxed);
    while (access == Access::read ? seen != write_locked : seen == 0) {
        if (state.compare_exchange_weak(seen, access == Access::read ? seen + 1 : write_locked)) {
            return true;
        }
    }
    return false;
}

void clear_write_lock(Object& object, Call call) {
    step_on_lock(object, Action::unlock, call) = 0;
}

/// The caller gets a reference to the file, which has one to the object.
Object* find_event_file(UserFile& owner, const ObjectType& type, std::int64_t descriptor) {
    if (descriptor != static_cast<int>(descriptor)) {
        return ERR_PTR<Object>(-EINVAL);
    }
    File* file = current_process().find(static_cast<int>(descriptor));
    auto* events = dynamic_cast<EventFile*>(file);
    if (events != nullptr && events->published && events->uapi_object == &type && events->ufile == &owner) {
        return events;
    }
    if (file != nullptr) {
        file->put();
    }
    return ERR_PTR<Object>(-EBADF);
}

Object* find_by_handle(UserFile& file, std::int64_t handle) {
    if (handle < 0) {
        return ERR_PTR<Object>(-EINVAL);
    }
    Object* object = file.objects.find(static_cast<std::uint64_t>(handle));
    return object != nullptr
               ? object
               : ERR_PTR<Object>(kernel::refuse(-ENOENT, "no object of this context has the handle {}", handle));
}

void end_look_up(Object& object) {
    if (object.uapi_object->is_file) {
        static_cast<EventFile&>(object).put();
    } else {
        drop_object(object);
    }
}

bool has_type(const UserFile& file, const ObjectType* type) {
    return type != nullptr && (file.device.object_types >> type->id & 1U) != 0;
}

Object* make_object(Command& command, const ObjectType& type) {
    if (command.context == nullptr) {
        ib_ucontext* context = command.file.context();
        if (IS_ERR(context)) {
            return ERR_CAST<Object>(context);
        }
        command.context = context;
    }
    Object* object = type.allocate();
    if (object == nullptr) {
        return ERR_PTR<Object>(-ENOMEM);
    }
    object->ufile = &command.file;
    object->context = command.context;
    object->uapi_object = &type;
    object->usecnt = {write_locked};
    references_of(*object) = 1;
    object->id = type.is_file ? current_process().install(static_cast<EventFile&>(*object))
                              : static_cast<int>(command.file.objects.reserve());
    if (const int error = object->id; error < 0) {
        end_look_up(*object);
        return ERR_PTR<Object>(error);
    }
    return object;
}

/// The reference that the object was made with passes to its handle. An event file's stays with the file.
void publish_object(UserFile& file, Object& object, Call call) {
    if (object.uapi_object->is_file) {
        // The process may move the descriptor, so it means nothing from now on.
        object.id = 0;
        file.hold();
    }
    file.objects.enlist(object);
    clear_write_lock(object, call);
    if (object.uapi_object->is_file) {
        static_cast<EventFile&>(object).published = true;
    } else {
        file.objects.publish(object);
    }
}

}  // namespace

ObjectTable::ObjectTable() {
    __spin_lock_init(&uobjects_lock_, "&file->uobjects_lock", &lock_keys().uobjects_lock);
}

ObjectTable::~ObjectTable() {
    for (Object* object : by_handle_) {
        if (object != nullptr) {
            drop_object(*object);
        }
    }
}

u32 ObjectTable::reserve() {
    engine::switch_point(Action::write, &by_handle_, caller());
    const Guard guard(guard_);
    if (free_handles_.empty()) {
        by_handle_.push_back(nullptr);
        return static_cast<u32>(by_handle_.size() - 1);
    }
    std::pop_heap(free_handles_.begin(), free_handles_.end(), std::greater<>());
    const u32 handle = free_handles_.back();
    free_handles_.pop_back();
    return handle;
}

void ObjectTable::publish(Object& object) {
    engine::switch_point(Action::write, &by_handle_, caller());
    const Guard guard(guard_);
    by_handle_[static_cast<u32>(object.id)] = &object;
}

void ObjectTable::free_handle(u32 handle) {
    engine::switch_point(Action::write, &by_handle_, caller());
    const Guard guard(guard_);
    by_handle_[handle] = nullptr;
    free_handles_.push_back(handle);
    std::push_heap(free_handles_.begin(), free_handles_.end(), std::greater<>());
}

Object* ObjectTable::find(std::uint64_t handle) {
    engine::switch_point(Action::read, &by_handle_, caller());
    const Guard guard(guard_);
    Object* object = handle < by_handle_.size() ? by_handle_[handle] : nullptr;
    if (object != nullptr) {
        hold_object(*object);
    }
    return object;
}

void ObjectTable::enlist(Object& object) {
    hold_object(object);
    spin_lock_irq(&uobjects_lock_);
    object.serial = ++last_serial_;
    by_age_.emplace_hint(by_age_.end(), object.serial, &object);
    spin_unlock_irq(&uobjects_lock_);
}

void ObjectTable::delist(Object& object) {
    spin_lock_irq(&uobjects_lock_);
    by_age_.erase(std::exchange(object.serial, 0));
    spin_unlock_irq(&uobjects_lock_);
    drop_object(object);
}

arena::Vector<Object*> ObjectTable::listed() {
    arena::Vector<Object*> objects;
    for (auto entry = by_age_.rbegin(); entry != by_age_.rend(); ++entry) {
        objects.push_back(entry->second);
    }
    return objects;
}

arena::Vector<u32> ObjectTable::handles_of(const ObjectType& type) {
    arena::Vector<u32> handles;
    spin_lock_irq(&uobjects_lock_);
    for (const Object* object : listed()) {
        if (object->uapi_object == &type) {
            handles.push_back(static_cast<u32>(object->id));
        }
    }
    spin_unlock_irq(&uobjects_lock_);
    return handles;
}

void hold_object(Object& object) {
    references_of(object).fetch_add(1, std::memory_order_relaxed);
}

void drop_object(Object& object) {
    if (--references_of(object) == 0) {
        object.uapi_object->free(object);
    }
}

Object* look_up(Command& command, const ObjectType* type, std::int64_t handle, Access access) {
    const Call call = caller("rdma_lookup_get_uobject");
    UserFile& file = command.file;
    if (!has_type(file, type)) {
        return ERR_PTR<Object>(-EINVAL);
    }
    Object* object = type->is_file ? find_event_file(file, *type, handle) : find_by_handle(file, handle);
    if (IS_ERR(object)) {
        return object;
    }
    int error = object->uapi_object == type
                    ? 0
                    : kernel::refuse(-EINVAL, "the handle {} is that of another kind of object", handle);
    if (error == 0 && access != Access::destroy) {
        if (file.device.hardware() == nullptr) {
            error = kernel::refuse(-EIO, "the device has been removed");
        } else if (try_lock_object(*object, access, call)) {
            command.context = object->context;
        } else {
            error = kernel::refuse(-EBUSY, "another thread is using the object");
        }
    }
    if (error != 0) {
        end_look_up(*object);
        return ERR_PTR<Object>(error);
    }
    return object;
}

void unlock_object(Object& object, Access access) {
    const Call call = caller("rdma_lookup_put_uobject");
    if (access == Access::read) {
        --step_on_lock(object, Action::unlock, call);
    } else if (access == Access::write) {
        clear_write_lock(object, call);
    }
    end_look_up(object);
}

Object* begin_creation(Command& command, const ObjectType& type) {
    UserFile& file = command.file;
    if (!has_type(file, &type)) {
        return ERR_PTR<Object>(-EINVAL);
    }
    if (down_read_trylock(&file.hw_destroy_rwsem) == 0) {
        return ERR_PTR<Object>(-EIO);
    }
    Object* object = make_object(command, type);
    if (IS_ERR(object)) {
        up_read(&file.hw_destroy_rwsem);
    }
    return object;
}

void end_creation(Command& command, Object& object, bool keep) {
    const Call call = caller("uverbs_finalize_object");
    UserFile& file = command.file;
    const ObjectType& type = *object.uapi_object;
    if (!keep && object.object != nullptr) {
        command.driver_udata = {};
        keep = type.destroy(object, Removal::abort, &command.driver_udata) != 0;
        if (keep) {
            check::report(Kind::warning, "WARN_ON fired: the driver refuses to destroy an object that it just made.",
                          call);
        }
    }
    if (keep) {
        publish_object(file, object, call);
    } else if (type.is_file) {
        current_process().uninstall(object.id);
    } else {
        file.objects.free_handle(static_cast<u32>(object.id));
    }
    up_read(&file.hw_destroy_rwsem);
    if (!keep || type.is_file) {
        end_look_up(object);
    }
}

int retire_object(Command& command, Object& object, Removal why) {
    command.context = object.context;
    if (object.object != nullptr) {
        if (const int error = object.uapi_object->destroy(object, why, &command.driver_udata)) {
            return error;
        }
        object.object = nullptr;
    }
    object.context = nullptr;
    if (object.serial != 0) {
        command.file.objects.delist(object);
    }
    return 0;
}

int destroy_object(Command& command, Object& object) {
    const Call call = caller("uobj_destroy");
    UserFile& file = command.file;
    down_read(&file.hw_destroy_rwsem);
    int error = -EBUSY;
    if (try_lock_object(object, Access::write, call)) {
        error = retire_object(command, object, Removal::destroy);
        if (error == 0) {
            // It stays locked, for the commands that have found it already.
            file.objects.free_handle(static_cast<u32>(object.id));
            drop_object(object);
        } else {
            clear_write_lock(object, call);
        }
    }
    up_read(&file.hw_destroy_rwsem);
    return error;
}

// An object that is in use refuses to go, so each round takes those that the round before set free.
void destroy_all_objects(UserFile& file, Removal why) {
    Command command(file);
    arena::Vector<Object*> left = file.objects.listed();
    while (std::erase_if(left, [&](Object* object) { return retire_object(command, *object, why) == 0; }) != 0) {
    }
    if (left.empty()) {
        return;
    }
    check::report(Kind::warning,
                  "WARN_ON fired: a user context is being destroyed, and the driver refuses to destroy some of its "
                  "objects. They leak.",
                  caller("uverbs_destroy_ufile_hw"));
    for (Object* object : left) {
        object->object = nullptr;
        retire_object(command, *object, why);
    }
}

}  // namespace verbsim::uapi::uverbs
