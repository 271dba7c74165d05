// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <optional>

#include "core/abi/rdma/device_attr.h"
#include "core/base/arena.hpp"
#include "uapi/services.hpp"

/// ib_uverbs: the /dev/infiniband/uverbsN files. Every call runs in a task and may sleep.
namespace verbsim::uapi::uverbs {

/// /sys/class/infiniband_verbs/abi_version.
inline constexpr unsigned core_abi_version = 6;

/// Registers the client, as loading the module does. From then on each device with `alloc_ucontext` has a node.
void start();
/// Unregisters it. Like an unplug, this waits for the open files of drivers that lack `disassociate_ucontext`.
void stop();

struct Node {
    /// The N of uverbsN: the lowest that was free when the device came.
    int number;
    unsigned major;
    unsigned minor;
    /// The driver's `uverbs_abi_ver`.
    unsigned abi_version;
    /// Empty with `uverbs_no_driver_id_binding`.
    std::optional<rdma_driver_id> driver_id;
    u32 device_index;
    std::array<char, IB_DEVICE_NAME_MAX> device_name;
};

/// In order of their numbers.
arena::Vector<Node> nodes();
std::optional<Node> node_of(const ib_device& device);

/// Opens uverbsN: a file with one reference, or an ERR_PTR. -ENXIO says that there is no such node.
File* open(int number);

}  // namespace verbsim::uapi::uverbs
