// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <type_traits>

#include "uapi/uverbs/attributes.hpp"

/// The commands and methods of each type of object, and which of them a device has.
namespace verbsim::uapi::uverbs {

using Handler = int (*)(Command& command);

/// Whether the driver has all of these ops.
template <auto... Ops>
bool has([[maybe_unused]] const ib_device_ops& ops) {
    return ((ops.*Ops != nullptr) && ...);
}

struct WriteCommand {
    u8 number;
    Handler handler;
    bool (*supported)(const ib_device_ops& ops);
    /// An extended command says in its header how long each part is, and may be of any length.
    bool is_extended = false;
    /// In a plain one, what follows the request and the response is the driver's.
    bool has_udata = false;
    u16 request_bytes = 0;
    /// If it is not 0, the request starts with the response's address.
    u16 response_bytes = 0;

    [[nodiscard]] constexpr WriteCommand with_udata() const {
        WriteCommand command = *this;
        command.has_udata = true;
        return command;
    }
};

template <class Request, class Response = void>
constexpr WriteCommand plain(u8 number, Handler handler, decltype(WriteCommand::supported) supported = has<>) {
    WriteCommand command{
        .number = number, .handler = handler, .supported = supported, .request_bytes = sizeof(Request)};
    if constexpr (!std::is_void_v<Response>) {
        command.response_bytes = sizeof(Response);
    }
    return command;
}

constexpr WriteCommand extended(u8 number, Handler handler, decltype(WriteCommand::supported) supported) {
    return {.number = number, .handler = handler, .supported = supported, .is_extended = true};
}

struct Method {
    u16 id;
    /// Runs after the object that the method destroys, if any, has gone. Null if nothing is left to do then.
    Handler handler;
    std::span<const AttributeRule> attributes;
};

struct Interface {
    const ObjectType* type;
    std::span<const WriteCommand> commands;
    std::span<const Method> methods;
};

extern const Interface device_interface, pd_interface, mr_interface, mw_interface, ah_interface, cq_interface,
    qp_interface, srq_interface, channel_interface, async_interface;

/// Null for an object that the device lacks.
const Interface* find_interface(const Device& device, u16 object_id);

/// Fills in the device's object types and write commands, from the driver's ops and `uverbs_cmd_mask`.
void enable_interfaces(Device& device, const ib_device& hardware);

/// The command that a header names, or an ERR_PTR. Below the device's highest number, one that it lacks fails only
/// after its lengths have been checked.
const WriteCommand* find_command(const Device& device, u32 header_command);

/// The handler of a write command that only names a handle to destroy.
template <const ObjectType& Type>
int destroy_by_handle(Command& command) {
    u32 handle = 0;
    const int error = command.read_request(handle);
    return error != 0 ? error : Held<void>().destroy(command, Type, handle);
}

}  // namespace verbsim::uapi::uverbs
