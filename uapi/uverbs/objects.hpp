// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

#include "core/base/arena_containers.hpp"
#include "core/kernel/errno.hpp"
#include "uapi/uverbs/device.hpp"

/// What a handle or an event file's descriptor stands for, and the rules by which commands share it.
///
/// A command locks each object that it uses, for reading or for writing. It never waits for such a lock: it fails with
/// -EBUSY. When a device is disassociated, an object loses its hardware but keeps its handle until it is destroyed.
namespace verbsim::uapi::uverbs {

class Command;

enum class Removal : std::uint8_t { destroy, close, driver_remove, abort };
enum class Access : std::uint8_t { read, write, destroy, create };

/// `object` is the verbs object. It is null before that is made and after it has gone.
struct Object : ib_uobject {
    /// Its place in the order of creation; 0 while it is on no list.
    std::uint64_t serial = 0;
};

}  // namespace verbsim::uapi::uverbs

/// A type of object.
struct uverbs_api_object {
    /// The UVERBS_OBJECT value.
    u16 id;
    bool (*supported)(const ib_device_ops& ops);
    /// Destroys the verbs object, or fails and leaves it as it was.
    int (*destroy)(verbsim::uapi::uverbs::Object& object, verbsim::uapi::uverbs::Removal why, ib_udata* udata);
    verbsim::uapi::uverbs::Object* (*allocate)();
    void (*free)(verbsim::uapi::uverbs::Object& object);
    /// It is an `EventFile`, and has a descriptor for a handle.
    bool is_file;
};

namespace verbsim::uapi::uverbs {

using ObjectType = uverbs_api_object;

template <class Kind>
constexpr ObjectType object_type(u16 id, decltype(ObjectType::supported) supported,
                                 decltype(ObjectType::destroy) destroy, bool is_file = false) {
    return {id,
            supported,
            destroy,
            []() -> Object* { return kernel_new<Kind>(); },
            [](Object& object) { kernel_delete(static_cast<Kind*>(&object)); },
            is_file};
}

extern const ObjectType pd_type, mr_type, mw_type, ah_type, cq_type, qp_type, srq_type, channel_type, async_type;

/// A file's objects.
class ObjectTable {
public:
    ObjectTable();
    ObjectTable(const ObjectTable&) = delete;
    ObjectTable& operator=(const ObjectTable&) = delete;
    ~ObjectTable();

    /// The lowest free handle. It finds nothing until `publish`.
    u32 reserve();
    void publish(Object& object);
    void free_handle(u32 handle);
    /// With a reference, or null.
    Object* find(std::uint64_t handle);

    /// The list of the objects that have hardware. It holds a reference to each.
    void enlist(Object& object);
    void delist(Object& object);
    /// Newest first. They stay only while `hw_destroy_rwsem` is held for writing.
    arena::Vector<Object*> listed();
    /// The handles of one type's listed objects, newest first.
    arena::Vector<u32> handles_of(const ObjectType& type);

private:
    /// Guards the two vectors.
    unsigned guard_ = 0;
    arena::Vector<Object*> by_handle_;
    /// A heap, with the lowest on top.
    arena::Vector<u32> free_handles_;

    /// Guards the rest.
    spinlock_t uobjects_lock_{};
    arena::Map<std::uint64_t, Object*> by_age_;
    std::uint64_t last_serial_ = 0;
};

void hold_object(Object& object);
void drop_object(Object& object);

/// The object, locked as `access` asks, or an ERR_PTR. It gives the command its context. A null `type` stands for one
/// that verbsim lacks.
Object* look_up(Command& command, const ObjectType* type, std::int64_t handle, Access access);
void unlock_object(Object& object, Access access);

/// A new object with a handle that finds nothing yet, or an ERR_PTR. The file's hardware stays until `end_creation`.
Object* begin_creation(Command& command, const ObjectType& type);
/// Publishes the object, or undoes all that was done for it.
void end_creation(Command& command, Object& object, bool keep);

/// For an object that was looked up with `Access::destroy`. Its memory stays until `unlock_object`.
int destroy_object(Command& command, Object& object);
/// Destroys the hardware of an object that no command uses, and takes it off the list. It needs `hw_destroy_rwsem`.
int retire_object(Command& command, Object& object, Removal why);
/// It needs `hw_destroy_rwsem` for writing.
void destroy_all_objects(UserFile& file, Removal why);

/// An object that is locked for as long as this lives. `Verbs` is the type of its verbs object.
template <class Verbs>
class Held {
public:
    Held() = default;
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() { release(); }

    int take(Command& command, const ObjectType& type, std::int64_t handle, Access access = Access::read) {
        Object* found = look_up(command, &type, handle, access);
        if (IS_ERR(found)) {
            return PTR_ERR(found);
        }
        object_ = found;
        access_ = access;
        return 0;
    }

    /// Takes the object and destroys it. What it counted can still be read.
    int destroy(Command& command, const ObjectType& type, u32 handle) {
        const int error = take(command, type, handle, Access::destroy);
        return error != 0 ? error : destroy_object(command, *object_);
    }

    void release() {
        if (object_ != nullptr) {
            unlock_object(*std::exchange(object_, nullptr), access_);
        }
    }

    /// Null if nothing was taken.
    [[nodiscard]] Verbs* get() const { return object_ != nullptr ? static_cast<Verbs*>(object_->object) : nullptr; }
    Verbs* operator->() const { return static_cast<Verbs*>(object_->object); }
    [[nodiscard]] Object& object() const { return *object_; }

private:
    Object* object_ = nullptr;
    Access access_ = Access::read;
};

}  // namespace verbsim::uapi::uverbs
