// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// iw_cm's use of the port mapper.
#include <cerrno>
#include <cstring>

#include "core/abi/device.h"
#include "core/rdma/iwcm/id.hpp"
#include "core/rdma/iwpm/iwpm.hpp"

namespace verbsim::rdma::iwcm {
namespace {

template <std::size_t bytes>
bool copy_name(std::array<char, bytes>& field, const char* name) {
    const std::size_t length = strnlen(name, bytes);
    std::memcpy(field.data(), name, length);
    return length < bytes;
}

}  // namespace

void fill_wildcard(const sockaddr_storage& mapped, const sockaddr_storage& actual, sockaddr_storage& result) {
    if (!is_wildcard(mapped)) {
        return;
    }
    if (mapped.ss_family == AF_INET) {
        reinterpret_cast<sockaddr_in&>(result).sin_addr = reinterpret_cast<const sockaddr_in&>(actual).sin_addr;
    } else {
        reinterpret_cast<sockaddr_in6&>(result).sin6_addr = reinterpret_cast<const sockaddr_in6&>(actual).sin6_addr;
    }
}

[[gnu::noinline]] int iw_cm_map(Id& id, bool active) {
    IwpmNames names;
    if (!copy_name(names.device, dev_name(&id.device->dev)) || !copy_name(names.interface, id.device->iw_ifname)) {
        return -EINVAL;
    }
    id.m_local_addr = id.local_addr;
    id.m_remote_addr = id.remote_addr;
    if (iwpm_register_pid(names) != 0 || !iwpm_valid_pid()) {
        return 0;
    }
    id.mapped = true;
    // If the daemon is lost just now, Linux takes its mapped addresses from uninitialised stack.
    IwpmAddresses addresses{id.local_addr, id.local_addr, id.remote_addr, id.remote_addr};
    if ((id.device->iw_driver_flags & IW_F_NO_PORT_MAP) != 0) {
        addresses.flags = IwpmAddresses::no_port_map;
    }
    if ((active ? iwpm_add_and_query_mapping(addresses) : iwpm_add_mapping(addresses)) == 0) {
        id.m_local_addr = addresses.mapped_local;
        if (active) {
            id.m_remote_addr = addresses.mapped_remote;
            fill_wildcard(addresses.mapped_remote, id.remote_addr, id.m_remote_addr);
        }
    }
    return iwpm_create_mapinfo(id.local_addr, id.m_local_addr, addresses.flags);
}

void iw_cm_unmap(Id& id) {
    if (id.mapped) {
        iwpm_remove_mapinfo(id.local_addr, id.m_local_addr);
        iwpm_remove_mapping(id.local_addr);
    }
}

}  // namespace verbsim::rdma::iwcm
