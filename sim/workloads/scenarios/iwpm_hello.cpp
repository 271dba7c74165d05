// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/scenarios/iwpm_hello.hpp"

#include <sys/socket.h>

#include "core/abi/kthread.h"
#include "core/abi/time.h"
#include "core/kernel/core.hpp"
#include "core/kernel/errno.hpp"
#include "core/rdma/netlink.hpp"
#include "uapi/simulated_process.hpp"

namespace verbsim::sim {
namespace {

struct Hello {
    nlmsghdr header{.nlmsg_len = sizeof(Hello),
                    .nlmsg_type = rdma::rdma_nl_type(RDMA_NL_IWCM, RDMA_NL_IWPM_HELLO),
                    .nlmsg_flags = NLM_F_REQUEST,
                    .nlmsg_seq = 1,
                    .nlmsg_pid = 0};
    nlattr attribute{.nla_len = sizeof(nlattr) + sizeof(u16), .nla_type = IWPM_NLA_HELLO_ABI_VERSION};
    u16 abi_version = IWPM_UABI_VERSION;
    u16 padding = 0;
};

int send_hello(void* finished) {
    uapi::SimulatedProcess user(0, "");
    user.privileged = 0;
    kernel::use_user_memory(&user);
    if (kernel::Socket* socket = kernel::open_netlink(NETLINK_RDMA, SOCK_RAW); !IS_ERR(socket)) {
        socket->kernel_send(kernel::bytes_of(Hello{}));
        socket->put();
    }
    user.exit();
    complete(static_cast<completion*>(finished));
    return 0;
}

int unload_iw_cm(void* finished) {
    // Short enough to race with the hello, which it lets go first more often than not.
    msleep(1);
    kernel::core().unload_module("iw_cm");
    complete(static_cast<completion*>(finished));
    return 0;
}

}  // namespace

int run_iwpm_hello() {
    completion finished{};
    kernel::core().load_module("iw_cm");
    kthread_run(send_hello, &finished, "iwpm_hello");
    kthread_run(unload_iw_cm, &finished, "rmmod");
    wait_for_completion(&finished);
    wait_for_completion(&finished);
    return 0;
}

}  // namespace verbsim::sim
