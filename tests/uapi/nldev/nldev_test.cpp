// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <gtest/gtest.h>

#include <map>

#include "core/abi/rdma/verbs.h"
#include "core/kernel/errno.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/netlink.hpp"
#include "drivers/devices.hpp"
#include "sim/setup/profile_file.hpp"
#include "tests/support/machine.hpp"
#include "uapi/modules.hpp"
#include "uapi/services.hpp"
#include "uapi/simulated_process.hpp"

namespace verbsim::uapi {
namespace {

struct NldevUser {
    static constexpr std::size_t buffer_bytes = 8192;

    void open() {
        socket = kernel::open_netlink(NETLINK_RDMA, SOCK_RAW);
        process.adopt(socket);
    }

    void ask(unsigned command, u16 flags, const std::map<u16, u32>& attributes) {
        u32 length = sizeof(nlmsghdr);
        for (const auto& [type, value] : attributes) {
            process.poke(buffer + length, nlattr{8, type});
            process.poke(buffer + length + 4, value);
            length += 8;
        }
        process.poke(buffer, nlmsghdr{length, rdma::rdma_nl_type(RDMA_NL_NLDEV, command),
                                      static_cast<u16>(flags | NLM_F_REQUEST), 1, 0});
        EXPECT_EQ(socket->sendto(buffer, length, 0, 0, 0), length);
    }

    long receive(int flags = 0, std::size_t room = buffer_bytes) {
        return socket->recvfrom(buffer, room, flags | MSG_DONTWAIT, 0, 0);
    }

    int error_of(unsigned command, const std::map<u16, u32>& attributes) {
        ask(command, NLM_F_ACK, attributes);
        receive();
        EXPECT_EQ(process.peek<nlmsghdr>(buffer).nlmsg_type, NLMSG_ERROR);
        return process.peek<int>(buffer + sizeof(nlmsghdr));
    }

    /// How many attributes of that type the PDs' table has, in all the packets of a dump.
    int count_in_pds(u16 wanted) {
        ask(RDMA_NLDEV_CMD_RES_PD_GET, NLM_F_DUMP, {{RDMA_NLDEV_ATTR_DEV_INDEX, 0}});
        int count = 0;
        while (receive() > 0 && process.peek<nlmsghdr>(buffer).nlmsg_type != NLMSG_DONE) {
            const UserAddress end = buffer + process.peek<nlmsghdr>(buffer).nlmsg_len;
            for (UserAddress at = buffer + sizeof(nlmsghdr); at < end;) {
                const auto attribute = process.peek<nlattr>(at);
                const bool nests =
                    attribute.nla_type == RDMA_NLDEV_ATTR_RES_PD || attribute.nla_type == RDMA_NLDEV_ATTR_RES_PD_ENTRY;
                count += attribute.nla_type == wanted ? 1 : 0;
                at += nests ? sizeof(attribute) : NLA_ALIGN(attribute.nla_len);
            }
        }
        return count;
    }

    SimulatedProcess process{100, "rdma"};
    UserAddress buffer = process.allocate(buffer_bytes);
    Socket* socket = nullptr;
    ib_device* device = nullptr;
};

void with_nldev(const std::function<void(NldevUser&)>& body) {
    static const drivers::Profile profile = sim::load_profile("roce");
    const auto findings = test::run_in_machine([&] {
        NldevUser user;
        user.device = drivers::add_device(profile, "roce0", *kernel::add_ethernet());
        start();
        user.process.enter();
        user.open();
        body(user);
        user.process.exit();
        stop();
        drivers::remove_device(*user.device);
    });
    EXPECT_EQ(findings.empty() ? "" : findings.front().summary, "");
}

TEST(Nldev, ADatagramCanBeMeasuredBeforeItIsTaken) {
    with_nldev([](NldevUser& user) {
        bool readable = true;
        user.socket->watch([](void* flag, Readiness now) { *static_cast<bool*>(flag) = now.readable; }, &readable);
        EXPECT_FALSE(readable);
        EXPECT_EQ(user.receive(), -EAGAIN);
        user.ask(RDMA_NLDEV_CMD_GET, 0, {{RDMA_NLDEV_ATTR_DEV_INDEX, 0}});
        const long length = user.receive(MSG_PEEK | MSG_TRUNC, sizeof(nlmsghdr));
        EXPECT_EQ(length, user.process.peek<nlmsghdr>(user.buffer).nlmsg_len);
        EXPECT_TRUE(readable);
        EXPECT_EQ(user.receive(0, 20), 20);
        EXPECT_FALSE(readable);
        user.socket->watch(nullptr, nullptr);
    });
}

TEST(Nldev, ALongDumpHasEachObjectOnceAndKeysOnlyForAnAdministrator) {
    with_nldev([](NldevUser& user) {
        const int before = user.count_in_pds(RDMA_NLDEV_ATTR_RES_PDN);
        std::array<ib_pd*, 300> domains{};
        for (ib_pd*& pd : domains) {
            pd = ib_alloc_pd(user.device, 0, "test");
        }
        EXPECT_EQ(user.count_in_pds(RDMA_NLDEV_ATTR_RES_PDN), before + 300);
        EXPECT_EQ(user.count_in_pds(RDMA_NLDEV_ATTR_RES_LOCAL_DMA_LKEY), before + 300);
        user.process.privileged = false;
        user.open();
        EXPECT_EQ(user.count_in_pds(RDMA_NLDEV_ATTR_RES_LOCAL_DMA_LKEY), 0);
        std::for_each(domains.begin(), domains.end(), ib_dealloc_pd);
    });
}

TEST(Nldev, BadRequestsGetLinuxsErrors) {
    with_nldev([](NldevUser& user) {
        constexpr u16 index = RDMA_NLDEV_ATTR_DEV_INDEX;
        EXPECT_EQ(user.error_of(RDMA_NLDEV_CMD_GET, {}), -EINVAL);
        EXPECT_EQ(user.error_of(RDMA_NLDEV_CMD_GET, {{index, 9}}), -EINVAL);
        EXPECT_EQ(user.error_of(RDMA_NLDEV_CMD_PORT_GET, {{index, 0}, {RDMA_NLDEV_ATTR_PORT_INDEX, 2}}), -EINVAL);
        EXPECT_EQ(user.error_of(RDMA_NLDEV_CMD_RES_PD_GET, {{index, 0}, {RDMA_NLDEV_ATTR_RES_PDN, 999}}), -ENOENT);
        EXPECT_EQ(user.error_of(RDMA_NLDEV_CMD_RES_QP_GET, {{index, 0}, {RDMA_NLDEV_ATTR_RES_LQPN, 9}}), -EINVAL);
        EXPECT_EQ(user.error_of(RDMA_NLDEV_CMD_GET_CHARDEV, {{RDMA_NLDEV_ATTR_CHARDEV_TYPE, 'x'}}), -EOPNOTSUPP);
        EXPECT_EQ(user.error_of(RDMA_NLDEV_CMD_SET, {{index, 0}, {999, 0}}), -EINVAL) << "it is strict";
        constexpr unsigned delete_device_command = RDMA_NLDEV_CMD_STAT_GET_STATUS + 3;
        EXPECT_EQ(user.error_of(delete_device_command, {{index, 0}}), -EOPNOTSUPP);
        user.process.privileged = false;
        user.open();
        EXPECT_EQ(user.error_of(RDMA_NLDEV_CMD_DELLINK, {{index, 0}}), -EPERM);
    });
}

TEST(Sysfs, FilesAndPathsGiveLinuxsErrors) {
    with_nldev([](NldevUser& user) {
        const std::string port = "/sys/class/infiniband/roce0/ports/1/";
        kernel::NodeStatus status;
        EXPECT_EQ(kernel::stat_node(port + "gids/00", status), -ENOENT);
        EXPECT_EQ(kernel::stat_node(port + "state/", status), -ENOTDIR);
        EXPECT_EQ(kernel::stat_node("/sys/class/infiniband_mad", status), -ENOENT);
        EXPECT_EQ(user.process.adopt(kernel::open_node(port + "state", O_WRONLY)), -EACCES);
        const int empty_gid = user.process.adopt(kernel::open_node(port + "gid_attrs/types/5", O_RDONLY));
        EXPECT_EQ(user.process.read(empty_gid, user.buffer, 100), -EINVAL);

        const int state = user.process.adopt(kernel::open_node(port + "state", O_RDONLY));
        const int outlived = user.process.adopt(kernel::open_node(port + "state", O_RDONLY));
        EXPECT_EQ(user.process.read(state, user.buffer, 3), 3);
        EXPECT_EQ(user.process.read(state, user.buffer + 3, 100), 7);
        EXPECT_STREQ((user.process.peek<std::array<char, 11>>(user.buffer).data()), "4: ACTIVE\n");
        EXPECT_EQ(user.process.read(state, user.buffer, 100), 0);
        EXPECT_EQ(user.error_of(RDMA_NLDEV_CMD_DELLINK, {{RDMA_NLDEV_ATTR_DEV_INDEX, 0}}), 0);
        EXPECT_EQ(user.process.read(outlived, user.buffer, 100), -ENODEV);
    });
}

}  // namespace
}  // namespace verbsim::uapi
