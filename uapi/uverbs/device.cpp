// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The uverbs client: a node for each device, and what becomes of open files when the device goes.
#include "uapi/uverbs/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/base/guard.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "uapi/uverbs/interface.hpp"
#include "uapi/uverbs/user_file.hpp"
#include "uapi/uverbs/uverbs.hpp"

namespace verbsim::uapi::uverbs {
namespace {

using engine::Action;

int ib_uverbs_add_one(ib_device* hardware);
void ib_uverbs_remove_one(ib_device* hardware, void* data);

struct UverbsModule {
    ib_client client{.name = "uverbs", .add = ib_uverbs_add_one, .remove = ib_uverbs_remove_one, .no_kverbs_req = 1};
    LockKeys keys{};
    unsigned guard = 0;
    /// By number; null where that is free.
    arena::Vector<Device*> devices;
};

/// Passes a switch point on the list of nodes, and calls `use` with it under its guard.
template <class Use>
auto with_devices(Action action, Call call, Use use) {
    auto& module = arena::part<UverbsModule>();
    engine::switch_point(action, &module.devices, call);
    const Guard guard(module.guard);
    return use(module.devices);
}

constexpr int fixed_minors = 32;
constexpr unsigned fixed_major = 231;
constexpr unsigned first_minor = 192;
/// Linux takes whichever is free.
constexpr unsigned dynamic_major = 244;

verbsim_file* ib_uverbs_open(unsigned major, unsigned minor, int /*flags*/) {
    return open(static_cast<int>(major == fixed_major ? minor - first_minor : minor + fixed_minors));
}

Node describe(const Device& device) {
    const ib_device& hardware = *device.ib_dev;
    const bool fixed = device.number < fixed_minors;
    const auto number = static_cast<unsigned>(device.number);
    Node node{.number = device.number,
              .major = fixed ? fixed_major : dynamic_major,
              .minor = fixed ? first_minor + number : number - fixed_minors,
              .abi_version = hardware.ops.uverbs_abi_ver,
              .device_index = hardware.index};
    if (hardware.ops.uverbs_no_driver_id_binding == 0) {
        node.driver_id = device.driver_id;
    }
    std::memcpy(node.device_name.data(), hardware.name, node.device_name.size());
    return node;
}

void free_device(Device* device) {
    cleanup_srcu_struct(&device->disassociate_srcu);
    mutex_destroy(&device->lists_mutex);
    kernel_delete(device);
}

int ib_uverbs_add_one(ib_device* hardware) {
    if (hardware->ops.alloc_ucontext == nullptr || hardware->type == RDMA_DEVICE_TYPE_SMI) {
        return -EOPNOTSUPP;
    }
    auto* device = kernel_new<Device>();
    if (device == nullptr) {
        return -ENOMEM;
    }
    LockKeys& keys = lock_keys();
    if (__init_srcu_struct(&device->disassociate_srcu, "&uverbs_dev->disassociate_srcu", &keys.disassociate_srcu) !=
        0) {
        kernel_delete(device);
        return -ENOMEM;
    }
    __mutex_init(&device->lists_mutex, "&uverbs_dev->lists_mutex", &keys.lists_mutex);
    device->ib_dev = hardware;
    device->driver_id = hardware->ops.driver_id;
    device->completion_vectors = static_cast<u32>(hardware->num_comp_vectors);
    device->has_mmap = hardware->ops.mmap != nullptr;
    enable_interfaces(*device, *hardware);

    with_devices(Action::write, caller(), [device](arena::Vector<Device*>& devices) {
        const auto number =
            static_cast<std::size_t>(std::find(devices.begin(), devices.end(), nullptr) - devices.begin());
        devices.resize(std::max(devices.size(), number + 1));
        devices[number] = device;
        device->number = static_cast<int>(number);
        const Node node = describe(*device);
        verbsim_add_device_node(fmt::format("infiniband/uverbs{}", number).c_str(), 0666, node.major, node.minor,
                                ib_uverbs_open);
    });
    ib_set_client_data(hardware, &arena::part<UverbsModule>().client, device);
    return 0;
}

/// Waits for the commands that are under way, then destroys all that the open files have on the device.
[[gnu::noinline]] void ib_uverbs_free_hw_resources(Device& device) {
    engine::switch_point(Action::write, &device.ib_dev, caller());
    device.ib_dev = nullptr;
    synchronize_srcu(&device.disassociate_srcu);

    mutex_lock(&device.lists_mutex);
    while (!device.files.empty()) {
        UserFile* file = device.files.front();
        device.files.erase(device.files.begin());
        file->hold();
        mutex_unlock(&device.lists_mutex);
        file->destroy_hardware(Removal::driver_remove);
        file->drop();
        mutex_lock(&device.lists_mutex);
    }
    mutex_unlock(&device.lists_mutex);
}

void ib_uverbs_remove_one(ib_device* hardware, void* data) {
    auto* device = static_cast<Device*>(data);
    with_devices(Action::write, caller(), [device](arena::Vector<Device*>& devices) {
        devices[static_cast<std::size_t>(device->number)] = nullptr;
        const Node node = describe(*device);
        verbsim_remove_device_node(node.major, node.minor);
    });
    if (hardware->ops.disassociate_ucontext != nullptr) {
        ib_uverbs_free_hw_resources(*device);
        device->put();
        return;
    }
    device->awaited = true;
    device->put();
    wait_for_completion(&device->unused);
    free_device(device);
}

}  // namespace

LockKeys& lock_keys() {
    return arena::part<UverbsModule>().keys;
}

ib_device* Device::hardware() {
    engine::switch_point(Action::read, &ib_dev, caller());
    return ib_dev.load(std::memory_order_acquire);
}

void Device::put() {
    engine::switch_point(Action::write, &users, caller());
    if (--users != 0) {
        return;
    }
    if (awaited) {
        complete(&unused);
    } else {
        free_device(this);
    }
}

Device* node_device(ib_device& device) {
    return static_cast<Device*>(ib_get_client_data(&device, &arena::part<UverbsModule>().client));
}

void start() {
    ib_register_client(&arena::part<UverbsModule>().client);
}

void stop() {
    ib_unregister_client(&arena::part<UverbsModule>().client);
}

arena::Vector<Node> nodes() {
    return with_devices(Action::read, caller(), [](const arena::Vector<Device*>& devices) {
        arena::Vector<Node> all;
        for (const Device* device : devices) {
            if (device != nullptr) {
                all.push_back(describe(*device));
            }
        }
        return all;
    });
}

std::optional<Node> node_of(const ib_device& device) {
    return with_devices(Action::read, caller(), [&](const arena::Vector<Device*>& devices) {
        const auto found = std::find_if(devices.begin(), devices.end(),
                                        [&](const Device* one) { return one != nullptr && one->ib_dev == &device; });
        return found != devices.end() ? std::optional(describe(**found)) : std::nullopt;
    });
}

File* open(int number) {
    Device* device = with_devices(Action::write, caller(), [number](const arena::Vector<Device*>& devices) {
        const auto index = static_cast<std::size_t>(number);
        Device* found = index < devices.size() ? devices[index] : nullptr;
        if (found != nullptr) {
            ++found->users;
        }
        return found;
    });
    if (device == nullptr) {
        return ERR_PTR<File>(-ENXIO);
    }
    File* file = UserFile::open(*device);
    if (IS_ERR(file)) {
        device->put();
    }
    return file;
}

}  // namespace verbsim::uapi::uverbs
