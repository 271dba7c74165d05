// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/watched_clients.hpp"

#include "core/check/gaps.hpp"
#include "core/kernel/core.hpp"

namespace verbsim::sim {
namespace {

int (*linux_register_client)(void* client) = nullptr;
void (*linux_unregister_client)(void* client) = nullptr;

int register_watched_client(void* client) {
    const Site site = caller().site;
    if (kernel::list_devices().empty()) {
        check::expect_device(client, site, "An RDMA client", "Add one with --device, such as --device rxe.");
    }
    return linux_register_client(client);
}

void unregister_watched_client(void* client) {
    if (!kernel::list_devices().empty()) {
        check::note_device(client);
    }
    linux_unregister_client(client);
}

}  // namespace

void* with_clients_watched(std::string_view name, void* address) {
    if (name == "ib_register_client") {
        linux_register_client = reinterpret_cast<int (*)(void*)>(address);
        return reinterpret_cast<void*>(register_watched_client);
    }
    if (name == "ib_unregister_client") {
        linux_unregister_client = reinterpret_cast<void (*)(void*)>(address);
        return reinterpret_cast<void*>(unregister_watched_client);
    }
    return address;
}

}  // namespace verbsim::sim
