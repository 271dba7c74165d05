// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/lookup.hpp"

#include <algorithm>
#include <cstring>

#include "core/check/gaps.hpp"
#include "core/check/memory.hpp"
#include "core/rdma/registry.hpp"

namespace verbsim::rdma {

DevicesHeld::DevicesHeld() : LockGuard(registry().devices_lock) {}

[[gnu::noinline]] DeviceReference ib_device_get_by_index(u32 index) {
    const DevicesHeld held;
    for (ib_device* device : registered_devices()) {
        if (device->index == index && ib_device_try_get(device)) {
            return DeviceReference(device);
        }
    }
    return {};
}

bool add_link_of_type(const char* type, const char* name, net_device& interface, int& error) {
    down_read(&registry().links_lock);
    const auto types = link_types();
    const auto found = std::find_if(types.begin(), types.end(), [type](const rdma_link_ops* ops) {
        return !check::is_gone(ops) && std::strcmp(ops->type, type) == 0;
    });
    if (found != types.end()) {
        check::note_device(*found);
        error = (*found)->newlink(name, &interface);
    }
    up_read(&registry().links_lock);
    return found != types.end();
}

}  // namespace verbsim::rdma
