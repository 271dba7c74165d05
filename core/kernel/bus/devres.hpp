// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

#include "core/abi/device.h"
#include "core/base/call.hpp"

/// Managed resources: what is given back, last first, when a device loses its driver or is released.
namespace verbsim::kernel {

struct Resource {
    /// These three tell one from another.
    void (*release)(device& dev, const Resource& self);
    void* object = nullptr;
    std::uint64_t number = 0;
    std::uint64_t extra = 0;
    /// What took it. A finding about its release points there.
    Call call = {};
};

void add_resource(device& dev, const Resource& resource);
/// Takes the latest that is like this one off the list, without releasing it. False if there is none.
bool forget_resource(device& dev, const Resource& like);
/// Releases it now, on behalf of `like.call`. Warns if there is none.
void release_resource(device& dev, const Resource& like);
void release_resources(device& dev);

}  // namespace verbsim::kernel
