// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/ucma/ucma.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "core/rdma/user_verbs.hpp"
// These have to come after that.
#include "core/abi/kthread.h"
#include "core/abi/rdma/ib_cm.h"
#include "core/abi/time.h"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/addr.hpp"
#include "core/rdma/cma/cma.hpp"
#include "drivers/devices.hpp"
#include "sim/setup/profile_file.hpp"
#include "tests/support/machine.hpp"
#include "uapi/simulated_process.hpp"

namespace verbsim::uapi {
namespace {

constexpr u32 own_host = 0xc0000201;
constexpr u16 service_port = 7174;

sockaddr_in6 cm_address(u32 host, u16 port) {
    rdma::IpAddress address{};
    address.v4 = {AF_INET, htons(port), {htonl(host)}};
    return address.v6;
}

/// One thread of a process, which writes commands as librdmacm does.
struct CmUser {
    explicit CmUser(SimulatedProcess& process) : process(process) {
        process.enter();
        input = process.allocate(4096);
        output = process.allocate(4096);
    }

    int open() { return process.adopt(ucma::open()); }

    template <class Request>
    long send(int file, u32 command, const Request& request, u16 room = 1024, bool nonblocking = false) {
        process.poke(input, rdma_ucm_cmd_hdr{command, sizeof(request), room});
        process.poke(input + sizeof(rdma_ucm_cmd_hdr), request);
        return std::min(process.write(file, input, sizeof(rdma_ucm_cmd_hdr) + sizeof(request), nonblocking), 0L);
    }

    u32 create(int file, u64 user_id, u16 space = RDMA_PS_TCP) {
        EXPECT_EQ(send(file, RDMA_USER_CM_CMD_CREATE_ID, rdma_ucm_create_id{user_id, output, space}), 0);
        return process.peek<u32>(output);
    }

    long destroy(int file, u32 id) { return send(file, RDMA_USER_CM_CMD_DESTROY_ID, rdma_ucm_destroy_id{output, id}); }

    long bind(int file, u32 id, u32 host, u16 port) {
        return send(file, RDMA_USER_CM_CMD_BIND_IP, rdma_ucm_bind_ip{0, cm_address(host, port), id});
    }

    u32 listen(int file, u32 host, u32 backlog) {
        const u32 id = create(file, 1);
        EXPECT_EQ(bind(file, id, host, service_port), 0);
        EXPECT_EQ(send(file, RDMA_USER_CM_CMD_LISTEN, rdma_ucm_listen{id, backlog}), 0);
        return id;
    }

    long get_event(int file, bool nonblocking) {
        return send(file, RDMA_USER_CM_CMD_GET_EVENT, rdma_ucm_get_event{output}, 1024, nonblocking);
    }

    void await_readable(int file) {
        msleep(100);
        EXPECT_TRUE(process.poll(file).readable);
    }

    rdma_ucm_event_resp expect_event(int file, rdma_cm_event_type type) {
        EXPECT_EQ(get_event(file, false), 0);
        const auto event = process.peek<rdma_ucm_event_resp>(output);
        EXPECT_EQ(event.event, type);
        return event;
    }

    long resolve(int file, u32 id) {
        return send(file, RDMA_USER_CM_CMD_RESOLVE_IP,
                    rdma_ucm_resolve_ip{{}, cm_address(own_host, service_port), id, 1000});
    }

    u32 find_route(int file) {
        const u32 id = create(file, 2);
        EXPECT_EQ(resolve(file, id), 0);
        expect_event(file, RDMA_CM_EVENT_ADDR_RESOLVED);
        EXPECT_EQ(send(file, RDMA_USER_CM_CMD_RESOLVE_ROUTE, rdma_ucm_resolve_route{id, 1000}), 0);
        expect_event(file, RDMA_CM_EVENT_ROUTE_RESOLVED);
        return id;
    }

    long connect(int file, u32 id) {
        const rdma_ucm_conn_param terms{.qp_num = 100 + id, .private_data = "hi", .private_data_len = 3, .valid = 1};
        return send(file, RDMA_USER_CM_CMD_CONNECT, rdma_ucm_connect{terms, id});
    }

    long migrate(int from, int to, u32 id) {
        return send(to, RDMA_USER_CM_CMD_MIGRATE_ID, rdma_ucm_migrate_id{output, id, static_cast<u32>(from)});
    }

    SimulatedProcess& process;
    UserAddress input;
    UserAddress output;
};

struct CmMachine {
    CmUser& user;
    ib_device* device;

    void unplug() { drivers::remove_device(*std::exchange(device, nullptr)); }
};

/// The process exits with its files open, and must leave nothing on the device.
std::string cm_findings(const std::function<void(CmMachine&)>& body, std::uint64_t seed = 1) {
    static const drivers::Profile profile = sim::load_profile("roce");
    bool finished = false;
    const auto findings = test::run_at_random(
        [&] {
            SimulatedProcess process(100, "client");
            CmUser user(process);
            CmMachine machine{user, drivers::add_device(profile, "roce0", *kernel::add_ethernet())};
            body(machine);
            process.exit();
            if (machine.device != nullptr) {
                machine.unplug();
            }
            finished = true;
        },
        {}, seed);
    return std::accumulate(findings.begin(), findings.end(), std::string(finished ? "" : "It did not finish. "),
                           [](const std::string& text, const Finding& finding) { return text + finding.summary; });
}

class CmThread {
public:
    explicit CmThread(std::function<void()> body) : body_(std::move(body)) {
        task = kthread_run(
            [](void* argument) {
                auto& self = *static_cast<CmThread*>(argument);
                self.body_();
                complete(&self.done_);
                return 0;
            },
            this, "thread");
    }
    CmThread(const CmThread&) = delete;
    CmThread& operator=(const CmThread&) = delete;
    ~CmThread() { wait_for_completion(&done_); }

    task_struct* task;

private:
    std::function<void()> body_;
    completion done_{};
};

TEST(Ucma, AConnectionCarriesPrivateDataAndEnds) {
    const auto body = [](CmMachine& machine) {
        CmUser& user = machine.user;
        const int server = user.open();
        const int client = user.open();
        user.listen(server, INADDR_ANY, 0);
        const u32 active = user.find_route(client);
        EXPECT_EQ(user.connect(client, active), 0);

        user.await_readable(server);
        const auto request = user.expect_event(server, RDMA_CM_EVENT_CONNECT_REQUEST);
        EXPECT_EQ(request.uid, 1U);
        EXPECT_EQ(request.param.conn.qp_num, 100 + active);
        EXPECT_STREQ(reinterpret_cast<const char*>(request.param.conn.private_data), "hi");
        EXPECT_EQ(user.get_event(server, true), -EAGAIN);
        EXPECT_EQ(user.send(server, RDMA_USER_CM_CMD_INIT_QP_ATTR,
                            rdma_ucm_init_qp_attr{user.output, request.id, IB_QPS_RTR}),
                  0);
        EXPECT_EQ(user.process.peek<ib_uverbs_qp_attr>(user.output).dest_qp_num, 100 + active);

        EXPECT_EQ(user.send(server, RDMA_USER_CM_CMD_ACCEPT, rdma_ucm_accept{3, {.qp_num = 7, .valid = 1}, request.id}),
                  0);
        EXPECT_EQ(user.expect_event(client, RDMA_CM_EVENT_CONNECT_RESPONSE).param.conn.qp_num, 7U);
        EXPECT_EQ(user.send(client, RDMA_USER_CM_CMD_ACCEPT, rdma_ucm_accept{.id = active}), 0);
        EXPECT_EQ(user.expect_event(server, RDMA_CM_EVENT_ESTABLISHED).uid, 3U);

        EXPECT_EQ(user.destroy(client, active), 0);
        EXPECT_EQ(user.process.peek<u32>(user.output), 3U) << "the events that were read";
        user.expect_event(server, RDMA_CM_EVENT_DISCONNECTED);
    };
    EXPECT_EQ(cm_findings(body), "");
}

TEST(Ucma, BadCommandsGetLinuxsErrors) {
    const auto body = [](CmMachine& machine) {
        CmUser& user = machine.user;
        const int file = user.open();
        const u32 id = user.create(file, 1);
        EXPECT_EQ(user.process.write(file, user.input, 7), -EINVAL);
        EXPECT_EQ(user.process.write(file, 8, 8), -EFAULT);
        EXPECT_EQ(user.send(file, RDMA_USER_CM_CMD_JOIN_MCAST + 1, 0), -EINVAL);
        EXPECT_EQ(user.send(file, RDMA_USER_CM_CMD_GET_OPTION, 0), -ENOSYS);
        EXPECT_EQ(user.send(file, RDMA_USER_CM_CMD_CREATE_ID, rdma_ucm_create_id{1, user.output, 77}), -EINVAL);
        EXPECT_EQ(user.send(file, RDMA_USER_CM_CMD_CREATE_ID, rdma_ucm_create_id{1, 8, RDMA_PS_TCP}), -EFAULT);
        EXPECT_EQ(user.send(file, RDMA_USER_CM_CMD_CREATE_ID, rdma_ucm_create_id{1, user.output, RDMA_PS_TCP}, 3),
                  -ENOSPC);
        EXPECT_EQ(user.destroy(file, id + 1), -ENOENT);
        EXPECT_EQ(user.destroy(user.open(), id), -EINVAL) << "another file's";
        EXPECT_EQ(user.connect(file, id), -EINVAL);
        EXPECT_EQ(user.send(file, RDMA_USER_CM_CMD_QUERY, rdma_ucm_query{user.output, id, 9}), -ENOSYS);
        const auto set_tos = [&](u32 bytes) {
            return user.send(file, RDMA_USER_CM_CMD_SET_OPTION,
                             rdma_ucm_set_option{user.output, id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, bytes});
        };
        EXPECT_EQ(set_tos(1), 0);
        EXPECT_EQ(set_tos(4), -EINVAL);
        EXPECT_EQ(user.migrate(99, file, id), -ENOENT);

        user.process.privileged = false;
        EXPECT_EQ(user.bind(file, id, own_host, 1023), -EACCES);
        user.process.privileged = true;
        EXPECT_EQ(user.bind(file, id, own_host, 1023), 0);
    };
    EXPECT_EQ(cm_findings(body), "");
}

TEST(Ucma, OnlyTheWildcardInfinibandAddressCanBeBound) {
    const auto body = [](CmMachine& machine) {
        CmUser& user = machine.user;
        const int file = user.open();
        const auto bind = [&](u8 gid_byte, u64 service) {
            rdma::IbAddress address{.family = AF_IB, .service_id = htobe64(service), .service_id_mask = ~u64{0}};
            address.gid.raw[0] = gid_byte;
            rdma_ucm_bind request{user.create(file, 1, RDMA_PS_IB), sizeof(address)};
            std::memcpy(&request.addr, &address, sizeof(address));
            return user.send(file, RDMA_USER_CM_CMD_BIND, request);
        };
        constexpr u64 tcp_service = RDMA_PS_TCP << 16U | service_port;
        EXPECT_EQ(bind(0xfe, tcp_service), -ENODEV);
        EXPECT_EQ(bind(0, 0x7777'0000), -EPROTONOSUPPORT);
        EXPECT_EQ(bind(0, tcp_service), 0);
        EXPECT_EQ(user.bind(file, user.create(file, 1), own_host, service_port), -EADDRNOTAVAIL);
    };
    EXPECT_EQ(cm_findings(body), "");
}

TEST(Ucma, ARequestBeyondTheBacklogIsRepeatedAndOneNeverReadIsRejected) {
    const auto body = [](CmMachine& machine) {
        CmUser& user = machine.user;
        const int server = user.open();
        const int client = user.open();
        const u32 listener = user.listen(server, own_host, 1);
        const u32 first = user.find_route(client);
        const u32 second = user.find_route(client);
        EXPECT_EQ(user.connect(client, first), 0);
        user.await_readable(server);
        EXPECT_EQ(user.connect(client, second), 0);
        msleep(1000);
        EXPECT_EQ(user.get_event(client, true), -EAGAIN);
        user.expect_event(server, RDMA_CM_EVENT_CONNECT_REQUEST);
        EXPECT_EQ(user.get_event(server, true), -EAGAIN);
        msleep(5000);
        user.await_readable(server);
        EXPECT_EQ(user.destroy(server, listener), 0);
        EXPECT_EQ(user.expect_event(client, RDMA_CM_EVENT_REJECTED).id, second);
        EXPECT_EQ(user.get_event(server, true), -EAGAIN);
    };
    EXPECT_EQ(cm_findings(body), "");
}

TEST(Ucma, AnIdMigratesWithItsUnreadEvents) {
    const auto body = [](CmMachine& machine) {
        CmUser& user = machine.user;
        const int from = user.open();
        const int to = user.open();
        const u32 id = user.create(from, 1);
        EXPECT_EQ(user.resolve(from, id), 0);
        user.await_readable(from);
        EXPECT_EQ(user.migrate(from, to, id), 0);
        EXPECT_EQ(user.get_event(from, true), -EAGAIN);
        EXPECT_EQ(user.destroy(from, id), -EINVAL);
        user.process.close(from);
        user.expect_event(to, RDMA_CM_EVENT_ADDR_RESOLVED);
    };
    EXPECT_EQ(cm_findings(body), "");
}

TEST(Ucma, APathThatWasReadCanBeSetOnAnotherId) {
    const auto body = [](CmMachine& machine) {
        CmUser& user = machine.user;
        const int file = user.open();
        const auto path_of = [&](u32 id) {
            EXPECT_EQ(user.send(file, RDMA_USER_CM_CMD_QUERY, rdma_ucm_query{user.output, id, RDMA_USER_CM_QUERY_PATH}),
                      0);
            EXPECT_EQ(user.process.peek<u32>(user.output), 1U);
            return user.process.peek<std::array<u8, sizeof(ib_path_rec_data)>>(user.output + 8);
        };
        const auto path = path_of(user.find_route(file));
        EXPECT_EQ(path[8 + 54], IB_SA_EQ << 6U | IB_MTU_1024);
        const u32 other = user.create(file, 1);
        EXPECT_EQ(user.resolve(file, other), 0);
        user.expect_event(file, RDMA_CM_EVENT_ADDR_RESOLVED);
        user.process.poke(user.output, path);
        EXPECT_EQ(user.send(file, RDMA_USER_CM_CMD_SET_OPTION,
                            rdma_ucm_set_option{user.output, other, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, sizeof(path)}),
                  0);
        user.expect_event(file, RDMA_CM_EVENT_ROUTE_RESOLVED);
        EXPECT_EQ(path_of(other), path);
    };
    EXPECT_EQ(cm_findings(body), "");
}

TEST(Ucma, AGroupHasItsOwnIdAndEvents) {
    const auto body = [](CmMachine& machine) {
        CmUser& user = machine.user;
        const int file = user.open();
        const u32 id = user.create(file, 1, RDMA_PS_UDP);
        EXPECT_EQ(user.bind(file, id, own_host, 0), 0);
        const auto join = [&] {
            const rdma_ucm_join_ip_mcast request{user.output, 5, cm_address(0xef000001, 0), id};
            EXPECT_EQ(user.send(file, RDMA_USER_CM_CMD_JOIN_IP_MCAST, request), 0);
            return user.process.peek<u32>(user.output);
        };
        const auto leave = [&](u32 group) {
            return user.send(file, RDMA_USER_CM_CMD_LEAVE_MCAST, rdma_ucm_destroy_id{user.output, group});
        };
        const u32 group = join();
        const auto event = user.expect_event(file, RDMA_CM_EVENT_MULTICAST_JOIN);
        EXPECT_EQ(event.uid, 5U);
        EXPECT_EQ(event.param.ud.ah_attr.grh.dgid[12], 0xef);
        EXPECT_EQ(leave(group), 0);
        EXPECT_EQ(user.process.peek<u32>(user.output), 1U);
        EXPECT_EQ(leave(group), -ENOENT);
        EXPECT_EQ(leave(join()), 0);
        EXPECT_EQ(user.get_event(file, true), -EAGAIN);
        join();
    };
    EXPECT_EQ(cm_findings(body), "");
}

TEST(Ucma, ADeviceGoesWithoutWaitingForTheUser) {
    const auto body = [](CmMachine& machine) {
        CmUser& user = machine.user;
        const int file = user.open();
        const u32 id = user.listen(file, own_host, 0);
        machine.unplug();
        user.expect_event(file, RDMA_CM_EVENT_DEVICE_REMOVAL);
        EXPECT_EQ(user.resolve(file, id), -ENXIO);
        EXPECT_EQ(user.destroy(file, id), 0);
    };
    EXPECT_EQ(cm_findings(body), "");
}

TEST(Ucma, ASignalEndsTheWaitForAnEvent) {
    const auto body = [](CmMachine& machine) {
        const int file = machine.user.open();
        const CmThread reader([&] {
            allow_signal(SIGINT);
            EXPECT_EQ(CmUser(machine.user.process).get_event(file, false), -EINTR);
        });
        msleep(100);
        send_sig(SIGINT, reader.task, 1);
    };
    EXPECT_EQ(cm_findings(body), "");
}

TEST(Ucma, ARequestRacesWithMigrationCloseAndUnplug) {
    const auto body = [](CmMachine& machine) {
        CmUser& user = machine.user;
        const int server = user.open();
        const int spare = user.open();
        const int client = user.open();
        const u32 listener = user.listen(server, INADDR_ANY, 0);
        const u32 active = user.find_route(client);
        user.connect(client, active);
        const CmThread mover([&] {
            CmUser other(user.process);
            other.migrate(server, spare, listener);
            other.destroy(spare, listener);
        });
        const CmThread closer([&] {
            CmUser other(user.process);
            // The request's id, before any event has named it.
            other.destroy(server, active + 1);
            user.process.close(server);
        });
        machine.unplug();
    };
    for (std::uint64_t seed = 1; seed <= 300; ++seed) {
        ASSERT_EQ(cm_findings(body, seed), "") << "with the seed " << seed;
    }
}

}  // namespace
}  // namespace verbsim::uapi
