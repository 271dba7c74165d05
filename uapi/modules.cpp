// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/modules.hpp"

#include "core/rdma/iwpm/iwpm.hpp"
#include "core/rdma/netlink.hpp"
#include "uapi/nldev/nldev.hpp"
#include "uapi/sysfs/node.hpp"
#include "uapi/ucma/ucma.hpp"
#include "uapi/uverbs/uverbs.hpp"

namespace verbsim::uapi {

void start() {
    nldev::start();
    rdma::iw_cm_init();
    uverbs::start();
    verbsim_add_device_node(
        "infiniband/rdma_cm", 0666, ucma::device_major, ucma::device_minor,
        [](unsigned /*major*/, unsigned /*minor*/, int /*flags*/) -> verbsim_file* { return ucma::open(); });
    verbsim_mount_sysfs(&sysfs::operations);
}

void stop() {
    verbsim_mount_sysfs(nullptr);
    verbsim_remove_device_node(ucma::device_major, ucma::device_minor);
    uverbs::stop();
    nldev::stop();
}

}  // namespace verbsim::uapi
