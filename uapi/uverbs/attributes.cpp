// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/uverbs/attributes.hpp"

#include <algorithm>
#include <cstddef>

namespace verbsim::uapi::uverbs {

Attributes::~Attributes() {
    for (const Slot& slot : slots_) {
        if (slot.object != nullptr && slot.rule->access != Access::create) {
            unlock_object(*slot.object, slot.rule->access);
        }
    }
}

UserAddress Attributes::field_address(const Slot& slot, std::size_t offset) const {
    return array_ + slot.position * sizeof(ib_uverbs_attr) + offset;
}

int Attributes::take_buffer(const AttributeRule& rule, const ib_uverbs_attr& given, const Slot& slot) const {
    const bool too_long = given.len > rule.most_bytes;
    if (too_long && rule.extensible && rule.kind == AttributeRule::Kind::input &&
        !command_.is_cleared(address(slot.rule->id) + rule.most_bytes, given.len - rule.most_bytes)) {
        return -EOPNOTSUPP;
    }
    return given.len < rule.least_bytes || (too_long && !rule.extensible) || given.attr_data.reserved != 0 ? -EINVAL
                                                                                                           : 0;
}

int Attributes::take_handle(const AttributeRule& rule, const ib_uverbs_attr& given, Slot& slot) {
    if (given.attr_data.reserved != 0 || given.len != 0) {
        return -EINVAL;
    }
    if (rule.access == Access::create) {
        if (const int error = command_.create(*rule.type, slot.object)) {
            return error;
        }
        const s64 handle = slot.object->id;
        return deliver(field_address(slot, offsetof(ib_uverbs_attr, data)), &handle, sizeof(handle));
    }
    Object* object = look_up(command_, rule.type, given.data_s64, rule.access);
    slot.object = IS_ERR(object) ? nullptr : object;
    return PTR_ERR_OR_ZERO(object);
}

int Attributes::parse(std::span<const ib_uverbs_attr> given, std::span<const AttributeRule> rules) {
    for (std::size_t position = 0; position < given.size(); ++position) {
        const ib_uverbs_attr& attribute = given[position];
        const auto rule = std::find_if(rules.begin(), rules.end(),
                                       [&](const AttributeRule& one) { return one.id == attribute.attr_id; });
        if (rule == rules.end()) {
            if ((attribute.flags & UVERBS_ATTR_F_MANDATORY) != 0) {
                return -EPROTONOSUPPORT;
            }
            continue;
        }
        Slot& slot = slots_[index_of(rule->id)];
        if (slot.rule != nullptr) {
            return -EINVAL;
        }
        slot = {&*rule, attribute.data, nullptr, attribute.len, attribute.flags, static_cast<u16>(position)};
        if (const int error = rule->kind == AttributeRule::Kind::handle ? take_handle(*rule, attribute, slot)
                                                                        : take_buffer(*rule, attribute, slot)) {
            return error;
        }
    }
    const auto is_missing = [this](const AttributeRule& rule) { return rule.mandatory && !has(rule.id); };
    return std::any_of(rules.begin(), rules.end(), is_missing) ? -EINVAL : 0;
}

int Attributes::destroy_doomed() {
    const auto* const doomed = std::find_if(slots_.begin(), slots_.end(), [](const Slot& slot) {
        return slot.object != nullptr && slot.rule->access == Access::destroy;
    });
    return doomed != slots_.end() ? destroy_object(command_, *doomed->object) : 0;
}

UserAddress Attributes::address(u16 id) const {
    const Slot& found = slot(id);
    const bool is_inline = has(id) && found.rule->kind == AttributeRule::Kind::input && found.length <= sizeof(u64);
    return is_inline ? field_address(found, offsetof(ib_uverbs_attr, data)) : found.data;
}

ib_udata Attributes::as_udata(u16 input_id, u16 output_id) const {
    return {user_pointer(address(input_id)), user_pointer(address(output_id)), length(input_id), length(output_id)};
}

u64 Attributes::value(u16 id) const {
    return length(id) == sizeof(u32) ? static_cast<u32>(slot(id).data) : slot(id).data;
}

int Attributes::get_flags(u16 id, u32 allowed, u32& result) const {
    result = static_cast<u32>(value(id));
    return length(id) % sizeof(u32) == 0 && (value(id) & ~u64{allowed}) == 0 ? 0 : -EINVAL;
}

int Attributes::put_bytes(u16 id, const void* data, std::size_t bytes) const {
    const int error = has(id) ? deliver(address(id), data, std::min(bytes, length(id))) : -ENOENT;
    return error != 0 ? error : mark_written(id);
}

int Attributes::mark_written(u16 id) const {
    const auto flags = static_cast<u16>(slot(id).flags | UVERBS_ATTR_F_VALID_OUTPUT);
    return deliver(field_address(slot(id), offsetof(ib_uverbs_attr, flags)), &flags, sizeof(flags));
}

}  // namespace verbsim::uapi::uverbs
