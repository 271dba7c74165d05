// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "uapi/uverbs/command.hpp"

/// The attributes of an ioctl method: what each may be, and what a call has given.
namespace verbsim::uapi::uverbs {

struct AttributeRule {
    enum class Kind : std::uint8_t { input, output, handle };

    u16 id;
    Kind kind;
    u16 least_bytes = 0;
    u16 most_bytes = 0;
    /// A structure that later kernels may extend. It may be longer; an input then has zeroes for the rest.
    bool extensible = false;
    /// Of a handle. Null stands for a type that verbsim lacks.
    const ObjectType* type = nullptr;
    Access access = Access::read;
    bool mandatory = true;

    [[nodiscard]] constexpr AttributeRule optional() const {
        AttributeRule rule = *this;
        rule.mandatory = false;
        return rule;
    }
};

inline constexpr u16 any_length = std::numeric_limits<u16>::max();

constexpr AttributeRule handle(u16 id, const ObjectType* type, Access access = Access::read) {
    return {.id = id, .kind = AttributeRule::Kind::handle, .type = type, .access = access};
}

constexpr AttributeRule input_bytes(u16 id, u16 least, u16 most = any_length) {
    return {id, AttributeRule::Kind::input, least, most};
}

constexpr AttributeRule output_bytes(u16 id, u16 least, u16 most = any_length) {
    return {id, AttributeRule::Kind::output, least, most};
}

template <class T>
constexpr AttributeRule input(u16 id) {
    return input_bytes(id, sizeof(T), sizeof(T));
}

template <class T>
constexpr AttributeRule output(u16 id) {
    return output_bytes(id, sizeof(T), sizeof(T));
}

constexpr AttributeRule extensible(AttributeRule rule) {
    rule.extensible = true;
    return rule;
}

/// A constant always takes 64 bits, and flags 32 or 64.
constexpr AttributeRule constant(u16 id) {
    return input<u64>(id);
}

constexpr AttributeRule flag_set(u16 id) {
    return input_bytes(id, sizeof(u32), sizeof(u64));
}

/// The driver's own request and response.
inline constexpr AttributeRule driver_input = input_bytes(UVERBS_ATTR_UHW_IN, 0).optional();
inline constexpr AttributeRule driver_output = output_bytes(UVERBS_ATTR_UHW_OUT, 0).optional();

/// It holds the objects that its handles name, locked, for as long as it lives. Unless a function says otherwise, an
/// attribute that is absent gives -ENOENT.
class Attributes {
public:
    Attributes(Command& command, UserAddress array) : command_(command), array_(array) {}
    Attributes(const Attributes&) = delete;
    Attributes& operator=(const Attributes&) = delete;
    ~Attributes();

    /// `given` is a copy of the process's array.
    int parse(std::span<const ib_uverbs_attr> given, std::span<const AttributeRule> rules);
    /// Destroys the object that the method is to destroy, if there is one.
    int destroy_doomed();

    [[nodiscard]] bool has(u16 id) const { return slot(id).rule != nullptr; }
    /// 0 for one that is absent.
    [[nodiscard]] std::size_t length(u16 id) const { return slot(id).length; }
    /// Where the process has its bytes. Up to eight of an input are in the attribute itself.
    [[nodiscard]] UserAddress address(u16 id) const;
    [[nodiscard]] ib_udata as_udata(u16 input_id, u16 output_id) const;

    /// An input of up to eight bytes; 0 for one that is absent.
    [[nodiscard]] u64 value(u16 id) const;
    /// A mandatory constant, or -EINVAL if it does not fit.
    template <class T>
    int get_constant(u16 id, T& result) const {
        result = static_cast<T>(value(id));
        return value(id) <= std::numeric_limits<T>::max() ? 0 : -EINVAL;
    }
    /// -EINVAL for flags that are not `allowed`. None are set in one that is absent.
    int get_flags(u16 id, u32 allowed, u32& result) const;

    /// Null for one that is absent.
    template <class Kind>
    [[nodiscard]] Kind* object(u16 id) const {
        return static_cast<Kind*>(slot(id).object);
    }
    template <class Verbs>
    [[nodiscard]] Verbs* verbs(u16 id) const {
        return has(id) ? static_cast<Verbs*>(slot(id).object->object) : nullptr;
    }

    /// Writes as much as there is room for.
    [[nodiscard]] int put_bytes(u16 id, const void* data, std::size_t bytes) const;
    /// Also clears the room that is left.
    template <class T>
    [[nodiscard]] int put(u16 id, const T& data) const {
        const int error = has(id) ? deliver_padded(address(id), length(id), &data, sizeof(T)) : -ENOENT;
        return error != 0 ? error : mark_written(id);
    }
    template <class T>
    [[nodiscard]] int put_if_wanted(u16 id, const T& data) const {
        return has(id) ? put(id, data) : 0;
    }
    [[nodiscard]] int mark_written(u16 id) const;

private:
    struct Slot {
        const AttributeRule* rule;
        u64 data;
        Object* object;
        u16 length;
        u16 flags;
        /// In the process's array.
        u16 position;
    };

    /// The core's attributes are numbered from 0, and the driver's two follow them here.
    static constexpr std::size_t core_slots = 16;
    static std::size_t index_of(u16 id) { return id >= UVERBS_ATTR_UHW_IN ? core_slots + id - UVERBS_ATTR_UHW_IN : id; }
    [[nodiscard]] const Slot& slot(u16 id) const { return slots_[index_of(id)]; }
    [[nodiscard]] UserAddress field_address(const Slot& slot, std::size_t offset) const;
    int take_buffer(const AttributeRule& rule, const ib_uverbs_attr& given, const Slot& slot) const;
    int take_handle(const AttributeRule& rule, const ib_uverbs_attr& given, Slot& slot);

    Command& command_;
    UserAddress array_;
    std::array<Slot, core_slots + 2> slots_{};
};

}  // namespace verbsim::uapi::uverbs
