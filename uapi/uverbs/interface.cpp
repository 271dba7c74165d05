// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/uverbs/interface.hpp"

#include <algorithm>

namespace verbsim::uapi::uverbs {
namespace {

constexpr std::array all_interfaces{&device_interface,  &pd_interface,   &mr_interface, &mw_interface,
                                    &ah_interface,      &cq_interface,   &qp_interface, &srq_interface,
                                    &channel_interface, &async_interface};

constexpr WriteCommand lacking_command{.handler = [](Command& /*command*/) { return -EOPNOTSUPP; }};

}  // namespace

const Interface* find_interface(const Device& device, u16 object_id) {
    const auto* const found = std::find_if(all_interfaces.begin(), all_interfaces.end(),
                                           [object_id](const Interface* one) { return one->type->id == object_id; });
    return found != all_interfaces.end() && (device.object_types >> object_id & 1U) != 0 ? *found : nullptr;
}

void enable_interfaces(Device& device, const ib_device& hardware) {
    for (const Interface* interface : all_interfaces) {
        if (!interface->type->supported(hardware.ops)) {
            continue;
        }
        device.object_types |= 1U << interface->type->id;
        for (const WriteCommand& command : interface->commands) {
            if (command.supported(hardware.ops) &&
                (command.is_extended || (hardware.uverbs_cmd_mask >> command.number & 1U) != 0)) {
                WriteTable& table = command.is_extended ? device.extended_commands : device.plain_commands;
                table.by_number[command.number] = &command;
                table.end = std::max(table.end, command.number + 1U);
            }
        }
    }
}

const WriteCommand* find_command(const Device& device, u32 header_command) {
    const u32 number = header_command & ~IB_USER_VERBS_CMD_FLAG_EXTENDED;
    if (number > IB_USER_VERBS_CMD_COMMAND_MASK) {
        return ERR_PTR<WriteCommand>(-EINVAL);
    }
    const WriteTable& table = number != header_command ? device.extended_commands : device.plain_commands;
    if (number >= table.end) {
        return ERR_PTR<WriteCommand>(-EOPNOTSUPP);
    }
    return table.by_number[number] != nullptr ? table.by_number[number] : &lacking_command;
}

}  // namespace verbsim::uapi::uverbs
