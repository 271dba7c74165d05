// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <utility>

#include "core/abi/rdma/device.h"
#include "core/abi/rdma/restrack.h"
#include "core/base/arena.hpp"
#include "core/kernel/lock_guards.hpp"

/// Finding devices, link types and resources by what a user calls them.
namespace verbsim::rdma {

/// Keeps a device registered, or is empty.
class DeviceReference {
public:
    DeviceReference() = default;
    /// Takes over a reference, unless `device` is null.
    explicit DeviceReference(ib_device* device) : device_(device) {}
    DeviceReference(DeviceReference&& other) noexcept : device_(other.release()) {}
    DeviceReference& operator=(DeviceReference&& other) noexcept {
        std::swap(device_, other.device_);
        return *this;
    }
    ~DeviceReference() {
        if (device_ != nullptr) {
            ib_device_put(device_);
        }
    }

    explicit operator bool() const { return device_ != nullptr; }
    ib_device& operator*() const { return *device_; }
    ib_device* operator->() const { return device_; }
    [[nodiscard]] ib_device* get() const { return device_; }
    ib_device* release() { return std::exchange(device_, nullptr); }

private:
    ib_device* device_ = nullptr;
};

DeviceReference ib_device_get_by_index(u32 index);

/// Holds `devices_rwsem` for reading: while it lives, `registered_devices` stay registered and keep their names.
struct DevicesHeld : kernel::RwsemReadGuard {
    DevicesHeld();
};

/// `rdma link add` for the link type of that name. False, leaving `error` alone, if no driver has registered it.
bool add_link_of_type(const char* type, const char* name, net_device& interface, int& error);

/// The first `most` resources from `first_id` on, in order of id, each with a reference for `rdma_restrack_put`.
arena::Vector<rdma_restrack_entry*> hold_resources(const ib_device& device, rdma_restrack_type type, u32 first_id,
                                                   std::size_t most);

}  // namespace verbsim::rdma
