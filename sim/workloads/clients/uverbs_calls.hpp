// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "core/rdma/user_verbs.hpp"
#include "sim/workloads/clients/caller.hpp"

/// The framing of uverbs' methods and write commands.
namespace verbsim::sim {

/// An open uverbsN.
struct DeviceFile {
    int descriptor = -1;
    u32 driver_id = RDMA_DRIVER_UNKNOWN;
};

/// The driver's own part of a call. Either may be empty.
struct DriverData {
    std::span<const std::byte> request = {};
    std::span<std::byte> response = {};
};

/// Gathers a method's attributes, each marked as mandatory. `run` fills in the outputs if it succeeds.
class MethodCall {
public:
    MethodCall(Caller& caller, DeviceFile file, u16 object, u16 method)
        : caller_(caller), file_(file), object_(object), method_(method) {}

    MethodCall& handle(u16 id, s64 value);
    /// `run` returns the new handle.
    MethodCall& new_handle(u16 id);
    MethodCall& input(u16 id, std::span<const std::byte> bytes);
    MethodCall& output(u16 id, std::span<std::byte> room);
    MethodCall& constant(u16 id, u64 value) { return input(id, bytes_of(value)); }
    MethodCall& word(u16 id, u32 value) { return input(id, bytes_of(value)); }
    MethodCall& driver(const DriverData& data);
    /// An attribute exactly as it is.
    MethodCall& raw(const ib_uverbs_attr& attribute);

    int run();
    /// After `run`: the attribute at a position, as the kernel left it.
    [[nodiscard]] ib_uverbs_attr attribute(std::size_t position) const;

private:
    static constexpr std::size_t most_attributes = 18;

    Caller& caller_;
    DeviceFile file_;
    u16 object_;
    u16 method_;
    std::size_t count_ = 0;
    std::array<ib_uverbs_attr, most_attributes> attributes_{};
    std::array<std::span<std::byte>, most_attributes> outputs_{};
    std::size_t created_ = most_attributes;
    UserAddress array_ = 0;
};

/// A write command. A plain request that has a response starts with room for that response's address.
struct CommandCall {
    /// With IB_USER_VERBS_CMD_FLAG_EXTENDED for an extended one.
    u32 number;
    std::span<const std::byte> request;
    std::span<std::byte> response = {};
    DriverData driver = {};

    int by_write(Caller& caller, DeviceFile file) const;
    int by_ioctl(Caller& caller, DeviceFile file) const;
};

}  // namespace verbsim::sim
