// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// uverbs, as a simulated process sees it.
#include "uapi/uverbs/uverbs.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <random>

#include "core/abi/kthread.h"
#include "core/abi/rdma/user_mmap.h"
#include "core/abi/slab.h"
#include "core/abi/time.h"
#include "core/kernel/errno.hpp"
#include "drivers/devices.hpp"
#include "tests/support/command.hpp"
#include "tests/support/uapi_bench.hpp"

namespace verbsim::test {
namespace {

using sim::bytes_of;
using sim::CommandCall;
using sim::MethodCall;
using sim::room_of;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr u32 extended = IB_USER_VERBS_CMD_FLAG_EXTENDED;
constexpr u64 unmapped_address = 0x1000;

/// Runs `body` with a process that has its objects, and expects no finding.
void with_user(const std::function<void(VerbsUser&, ib_device&)>& body,
               const std::function<void(ib_device&)>& adapt = {}) {
    const auto furnished = [&](BenchDevice& bench) {
        VerbsUser user(*bench.device);
        ASSERT_TRUE(user.furnish());
        body(user, *bench.device);
    };
    EXPECT_EQ(run_with_uapi("roce", furnished, adapt), "");
}

template <class Request>
int by_write(VerbsUser& user, u32 number, const Request& request, std::span<std::byte> response = {},
             sim::DriverData driver = {}) {
    return CommandCall{number, bytes_of(request), response, driver}.by_write(user.thread, user.verbs.file);
}

int count_of(ib_device& device, rdma_restrack_type type) {
    return rdma_restrack_count(&device, type, true);
}

/// Runs beside the test, as far as it can.
template <class Body>
void start_beside(Body& body) {
    kthread_run([](void* function) { return (*static_cast<Body*>(function))(), 0; }, &body, "beside");
    msleep(10);
}

TEST(Uverbs, ListsItsNodes) {
    with_user([](VerbsUser&, ib_device& device) {
        const auto nodes = uapi::uverbs::nodes();
        ASSERT_EQ(nodes.size(), 1U);
        EXPECT_EQ(std::tuple(nodes[0].major, nodes[0].minor, nodes[0].abi_version), std::tuple(231U, 192U, 2U));
        EXPECT_EQ(uapi::uverbs::node_of(device)->driver_id, RDMA_DRIVER_RXE);
        EXPECT_EQ(PTR_ERR(uapi::uverbs::open(1)), -ENXIO);
    });
}

TEST(Uverbs, MakesOneContextAndNeedsIt) {
    const auto body = [](BenchDevice& bench) {
        VerbsUser user(*bench.device);
        EXPECT_EQ(user.verbs.alloc_pd(), -EINVAL);
        EXPECT_EQ(user.process.mmap(user.verbs.file.descriptor, 4096, 0), -EINVAL);
        // How libibverbs learns that the ioctl interface is there.
        MethodCall probe = user.verbs.method(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE);
        EXPECT_EQ(probe.constant(UVERBS_ATTR_WRITE_CMD, IB_USER_VERBS_CMD_QUERY_DEVICE).run(), -ENOSPC);

        ib_uverbs_get_context_resp response{};
        user.process.most_descriptors = 4;
        EXPECT_EQ(by_write(user, IB_USER_VERBS_CMD_GET_CONTEXT, u64{}, room_of(response)), -EMFILE);
        user.process.most_descriptors = 6;
        EXPECT_EQ(by_write(user, IB_USER_VERBS_CMD_GET_CONTEXT, u64{}, room_of(response)), 0);
        EXPECT_EQ(response.async_fd, 4U);
        EXPECT_EQ(by_write(user, IB_USER_VERBS_CMD_GET_CONTEXT, u64{}, room_of(response)), -EINVAL);
        EXPECT_EQ(user.process.close(5), -EBADF);
        EXPECT_EQ(count_of(*bench.device, RDMA_RESTRACK_CTX), 1);
    };
    EXPECT_EQ(run_with_uapi("roce", body), "");
}

TEST(Uverbs, ChecksAttributes) {
    with_user([](VerbsUser& user, ib_device&) {
        std::array<u8, 56> answer{};
        const auto port = [&](u64 number, std::size_t room = 48) {
            MethodCall call = user.verbs.method(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT);
            call.constant(UVERBS_ATTR_QUERY_PORT_PORT_NUM, number);
            return room == 0 ? call : call.output(UVERBS_ATTR_QUERY_PORT_RESP, room_of(answer).first(room));
        };
        MethodCall good = port(1, 56);
        EXPECT_EQ(good.run(), 0);
        EXPECT_EQ(answer[offsetof(ib_uverbs_query_port_resp, state)], IB_PORT_ACTIVE);
        EXPECT_EQ(good.attribute(1).flags, UVERBS_ATTR_F_MANDATORY | UVERBS_ATTR_F_VALID_OUTPUT);

        EXPECT_EQ(port(2).run(), -EINVAL);
        EXPECT_EQ(port(0x101).run(), -EINVAL);
        EXPECT_EQ(port(1, 44).run(), -EINVAL);
        EXPECT_EQ(port(1, 0).run(), -EINVAL);
        EXPECT_EQ(port(1).constant(UVERBS_ATTR_QUERY_PORT_PORT_NUM, 1).run(), -EINVAL);
        EXPECT_EQ(port(1).raw({.attr_id = 9}).run(), 0);
        EXPECT_EQ(port(1).constant(9, 0).run(), -EPROTONOSUPPORT);
        EXPECT_EQ(port(1, 0).raw({UVERBS_ATTR_QUERY_PORT_RESP, 48, 0, {}, {unmapped_address}}).run(), -EFAULT);

        EXPECT_EQ(user.verbs.method(UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE).run(), -EPROTONOSUPPORT);
        EXPECT_EQ(user.verbs.method(UVERBS_OBJECT_MR, UVERBS_METHOD_DM_MR_REG).run(), -EPROTONOSUPPORT);
        EXPECT_EQ(sim::Verbs(user.thread, {user.verbs.file.descriptor, RDMA_DRIVER_MLX5}).alloc_pd(), -EINVAL);
        EXPECT_EQ(user.process.ioctl(user.verbs.file.descriptor, RDMA_VERBS_IOCTL, unmapped_address), -EFAULT);
        EXPECT_EQ(user.process.ioctl(user.verbs.file.descriptor, RDMA_VERBS_IOCTL + 1, 0), -ENOTTY);
    });
}

TEST(Uverbs, ChecksWriteCommands) {
    with_user([](VerbsUser& user, ib_device& device) {
        ib_uverbs_ex_query_device_resp answer{};
        const u32 query = IB_USER_VERBS_CMD_QUERY_DEVICE;
        EXPECT_EQ(by_write(user, query, u64{}, room_of(answer.base)), 0);
        EXPECT_EQ(answer.base.max_qp, static_cast<u32>(device.attrs.max_qp));
        EXPECT_EQ(by_write(user, query | extended, u64{}, room_of(answer).first(192)), 0);
        EXPECT_EQ(answer.response_length, 192U);

        EXPECT_EQ(by_write(user, query, u64{}, room_of(answer).first(8)), -ENOSPC);
        EXPECT_EQ(by_write(user, query, std::array<u64, 2>{0, 0}, room_of(answer.base)), 0);
        EXPECT_EQ(by_write(user, query, std::array<u64, 2>{0, 1}, room_of(answer.base)), -EOPNOTSUPP);
        EXPECT_EQ(by_write(user, query | 0x100U, u64{}), -EINVAL);
        EXPECT_EQ(by_write(user, IB_USER_VERBS_CMD_OPEN_XRCD, ib_uverbs_open_xrcd{}), -EOPNOTSUPP);
        EXPECT_EQ(by_write(user, IB_USER_VERBS_EX_CMD_CREATE_FLOW | extended, u64{}), -EOPNOTSUPP);
        // The device has the op, but not the bit in its uverbs_cmd_mask.
        EXPECT_EQ(by_write(user, IB_USER_VERBS_CMD_POLL_CQ, ib_uverbs_poll_cq{}, room_of(answer)), -EOPNOTSUPP);
        EXPECT_EQ(user.process.write(user.verbs.file.descriptor, unmapped_address, 4), -EINVAL);
        EXPECT_EQ(user.process.write(user.verbs.file.descriptor, unmapped_address, 16), -EFAULT);
    });
}

TEST(Uverbs, GuardsHandles) {
    with_user([](VerbsUser& user, ib_device& device) {
        sim::Verbs& verbs = user.verbs;
        EXPECT_EQ(verbs.destroy(UVERBS_OBJECT_PD, user.pd), -EBUSY);
        EXPECT_EQ(verbs.destroy(UVERBS_OBJECT_CQ, user.cq.handle), -EBUSY);
        EXPECT_EQ(verbs.destroy(UVERBS_OBJECT_PD, user.mr.handle), -EINVAL);
        EXPECT_EQ(verbs.destroy(UVERBS_OBJECT_PD, 99), -ENOENT);
        EXPECT_EQ(verbs.destroy(UVERBS_OBJECT_PD, -1), -EINVAL);
        sim::UserCq cq;
        EXPECT_EQ(verbs.create_cq(user.async_file, 0, cq), -EBADF);

        EXPECT_EQ(verbs.destroy(UVERBS_OBJECT_MR, user.mr.handle), 0);
        EXPECT_EQ(verbs.alloc_pd(), user.mr.handle);
        std::array<int, 4> handles{};
        u32 count = 0;
        EXPECT_EQ(verbs.method(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INFO_HANDLES)
                      .constant(UVERBS_ATTR_INFO_OBJECT_ID, UVERBS_OBJECT_PD)
                      .output(UVERBS_ATTR_INFO_TOTAL_HANDLES, room_of(count))
                      .output(UVERBS_ATTR_INFO_HANDLES_LIST, room_of(handles))
                      .run(),
                  0);
        EXPECT_THAT(std::vector(handles.begin(), handles.begin() + count), ElementsAre(user.mr.handle, user.pd));

        // A second context of the same process reaches neither the objects of the first nor its channel.
        sim::Verbs second(user.thread, {user.process.adopt(uapi::uverbs::open(0)), device.ops.driver_id});
        ASSERT_EQ(second.make_context(), 0);
        EXPECT_EQ(second.destroy(UVERBS_OBJECT_QP, user.qp.handle), -ENOENT);
        EXPECT_EQ(second.create_cq(user.channel, 0, cq), -EBADF);
    });
}

TEST(Uverbs, UndoesAnObjectWhoseAnswerCannotBeWritten) {
    with_user([](VerbsUser& user, ib_device& device) {
        EXPECT_EQ(user.verbs.method(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE)
                      .constant(UVERBS_ATTR_WRITE_CMD, IB_USER_VERBS_CMD_ALLOC_PD)
                      .constant(UVERBS_ATTR_CORE_IN, 0)
                      .raw({UVERBS_ATTR_CORE_OUT, 4, 0, {}, {unmapped_address}})
                      .run(),
                  -EFAULT);
        EXPECT_EQ(count_of(device, RDMA_RESTRACK_PD), 1);
        EXPECT_EQ(user.verbs.alloc_pd(), user.qp.handle + 1);
    });
}

TEST(Uverbs, KeepsAQpThatIsInAGroupUntilTheFileIsClosed) {
    with_user([](VerbsUser& user, ib_device& device) {
        const ib_gid group{{0xff, 0x0e}};
        sim::UserQp qp;
        ASSERT_EQ(user.verbs.create_qp(IB_QPT_UD, user.pd, user.cq.handle, user.verbs.create_srq(user.pd, 0), 0, qp),
                  0);
        EXPECT_EQ(user.verbs.change_group(qp.handle, group, false), -EINVAL);
        EXPECT_EQ(user.verbs.change_group(qp.handle, group, true), 0);
        EXPECT_EQ(user.verbs.change_group(qp.handle, group, true), 0);
        EXPECT_EQ(user.verbs.destroy(UVERBS_OBJECT_QP, qp.handle), -EBUSY);

        // Its mappings keep the file open.
        EXPECT_EQ(user.process.close(user.verbs.file.descriptor), 0);
        EXPECT_EQ(count_of(device, RDMA_RESTRACK_QP), 2);
        user.process.exit();
        EXPECT_EQ(count_of(device, RDMA_RESTRACK_QP) + count_of(device, RDMA_RESTRACK_PD), 0);
    });
}

TEST(Uverbs, KeepsControlledKeysAndRawPacketsFromOrdinaryUsers) {
    with_user([](VerbsUser& user, ib_device&) {
        user.process.privileged = false;
        sim::UserQp qp;
        EXPECT_EQ(user.verbs.create_qp(IB_QPT_RAW_PACKET, user.pd, user.cq.handle, -1, 0, qp), -EPERM);
        EXPECT_EQ(user.verbs.modify_qp(user.qp.handle, {.qp_attr_mask = IB_QP_QKEY, .qkey = 0x8000'0001}), -EPERM);
    });
}

template <class Object>
Object& first_of(ib_device& device, rdma_restrack_type type) {
    rdma_restrack_entry* entry = ERR_PTR<rdma_restrack_entry>(-ENOENT);
    for (u32 id = 0; IS_ERR(entry); ++id) {
        entry = rdma_restrack_get_byid(&device, type, id);
    }
    rdma_restrack_put(entry);
    return *reinterpret_cast<Object*>(reinterpret_cast<std::byte*>(entry) - offsetof(Object, res));
}

TEST(Uverbs, CountsTheEventsThatWereReadAndTakesBackTheRest) {
    with_user([](VerbsUser& user, ib_device& device) {
        ib_cq& cq = first_of<ib_cq>(device, RDMA_RESTRACK_CQ);
        ib_uverbs_async_event_desc event{};
        user.thread.nonblocking = true;
        EXPECT_EQ(user.verbs.read_event(user.channel, event), -EAGAIN);
        EXPECT_FALSE(user.process.poll(user.channel).readable);

        ib_event error{&device, {&cq}, IB_EVENT_CQ_ERR};
        cq.event_handler(&error, cq.cq_context);
        cq.comp_handler(&cq, cq.cq_context);
        cq.comp_handler(&cq, cq.cq_context);
        EXPECT_EQ(user.process.read(user.channel, user.mr.buffer.addr, 4), -EINVAL);
        EXPECT_EQ(user.process.read(user.channel, user.mr.buffer.addr, 64), 8);
        EXPECT_EQ(user.process.peek<u64>(user.mr.buffer.addr), 0xc0U);
        EXPECT_EQ(user.verbs.read_event(user.async_file, event), 0);
        EXPECT_EQ(std::pair(event.element, event.event_type), std::pair(0xc0ULL, u32{IB_EVENT_CQ_ERR}));

        EXPECT_TRUE(user.process.poll(user.channel).readable);
        EXPECT_EQ(user.verbs.destroy(UVERBS_OBJECT_QP, user.qp.handle), 0);
        EXPECT_EQ(user.verbs.destroy(UVERBS_OBJECT_CQ, user.cq.handle), 2);
        EXPECT_FALSE(user.process.poll(user.channel).readable);

        user.thread.nonblocking = false;
        allow_signal(SIGUSR1);
        send_sig(SIGUSR1, get_current(), 1);
        EXPECT_EQ(user.verbs.read_event(user.channel, event), -EINTR);
        flush_signals(get_current());
    });
}

TEST(Uverbs, LeavesHandlesAndEventsBehindWhenTheDeviceGoes) {
    const auto body = [](BenchDevice& bench) {
        VerbsUser user(*bench.device);
        ASSERT_TRUE(user.furnish());
        int blocked_read = 0;
        auto reader = [&] {
            user.process.enter();
            blocked_read = static_cast<int>(user.process.read(user.channel, user.mr.buffer.addr, 8));
        };
        start_beside(reader);
        drivers::remove_device(*bench.device);
        bench.removed = true;
        msleep(10);

        EXPECT_EQ(blocked_read, -EIO);
        EXPECT_TRUE(user.process.poll(user.channel).hung_up);
        ib_uverbs_async_event_desc event{};
        EXPECT_EQ(user.verbs.read_event(user.async_file, event), 0);
        EXPECT_EQ(event.event_type, u32{IB_EVENT_DEVICE_FATAL});
        EXPECT_EQ(user.verbs.alloc_pd(), -EIO);
        EXPECT_EQ(user.verbs.post_send(user.qp, {}), -EIO);
        EXPECT_EQ(user.verbs.destroy(UVERBS_OBJECT_PD, user.pd), 0);
        EXPECT_EQ(user.verbs.destroy(UVERBS_OBJECT_PD, user.pd), -ENOENT);
        EXPECT_TRUE(uapi::uverbs::nodes().empty());
    };
    EXPECT_EQ(run_with_uapi("roce", body), "");
}

TEST(Uverbs, WaitsForTheLastFileIfTheDriverCannotDisassociate) {
    const auto body = [](BenchDevice& bench) {
        VerbsUser user(*bench.device);
        ASSERT_EQ(user.verbs.make_context(), 0);
        const int channel = user.verbs.create_channel();
        auto remover = [&] {
            drivers::remove_device(*bench.device);
            bench.removed = true;
        };
        start_beside(remover);
        EXPECT_EQ(user.verbs.alloc_pd(), 0);
        EXPECT_EQ(PTR_ERR(uapi::uverbs::open(0)), -ENXIO);
        user.process.close(user.verbs.file.descriptor);
        msleep(100);
        EXPECT_FALSE(bench.removed);
        user.process.close(channel);
        msleep(100);
        EXPECT_TRUE(bench.removed);
    };
    EXPECT_EQ(run_with_uapi("rxe-like", body), "");
}

/// What the ops below, which stand in for a driver's, have seen.
std::vector<u64> seen_by_driver;

void post_and_poll_by_commands(ib_device& device) {
    seen_by_driver.clear();
    device.uverbs_cmd_mask |= 1U << IB_USER_VERBS_CMD_POST_RECV | 1U << IB_USER_VERBS_CMD_POLL_CQ;
    device.ops.post_send = [](ib_qp*, const ib_send_wr* wr, const ib_send_wr** bad) {
        seen_by_driver = {wr->wr_id, rdma_wr(wr)->rkey, wr->sg_list[1].length, wr->next->sg_list[0].length};
        *bad = wr->next;
        return -ENOMEM;
    };
    device.ops.post_recv = [](ib_qp*, const ib_recv_wr* wr, const ib_recv_wr**) {
        seen_by_driver = {wr->wr_id, wr->sg_list[0].lkey};
        return 0;
    };
    device.ops.poll_cq = [](ib_cq* cq, int, ib_wc* wc) {
        wc->byte_len = 77;
        wc->qp = &first_of<ib_qp>(*cq->device, RDMA_RESTRACK_QP);
        return 1;
    };
}

TEST(Uverbs, CarriesWorkRequestsAndCompletions) {
    const auto body = [](VerbsUser& user, ib_device&) {
        const auto qp = static_cast<u32>(user.qp.handle);
        struct {
            std::array<u32, 6> header;
            std::array<ib_uverbs_send_wr, 2> requests;
            std::array<ib_sge, 3> buffers;
        } sends{{0, 0, qp, 2, 3, sizeof(ib_uverbs_send_wr)},
                {{{11, 2, IB_WR_RDMA_WRITE, 0, {}, {{0, 12}}}, {0, 1, IB_WR_SEND}}},
                {{{0, 1}, {0, 13}, {0, 14}}}};
        u32 refused = 0;
        EXPECT_EQ(by_write(user, IB_USER_VERBS_CMD_POST_SEND, sends, room_of(refused)), -ENOMEM);
        EXPECT_EQ(refused, 2U);
        EXPECT_THAT(seen_by_driver, ElementsAre(11, 12, 13, 14));
        sends.requests[1].num_sge = 2;
        EXPECT_EQ(by_write(user, IB_USER_VERBS_CMD_POST_SEND, sends, room_of(refused)), -EINVAL);
        sends.header[4] = 4;
        EXPECT_EQ(by_write(user, IB_USER_VERBS_CMD_POST_SEND, sends, room_of(refused)), -ENOSPC);

        const sim::Provider& by_commands = sim::provider_for(RDMA_DRIVER_UNKNOWN);
        EXPECT_EQ(by_commands.post_receive(user.thread, user.verbs.file, user.qp, {0, 0, 15}), 0);
        EXPECT_THAT(seen_by_driver, ElementsAre(0, 15));

        struct {
            u64 count;
            std::array<ib_uverbs_wc, 2> entries;
        } polled{};
        const ib_uverbs_poll_cq poll{0, static_cast<u32>(user.cq.handle), 2};
        EXPECT_EQ(by_write(user, IB_USER_VERBS_CMD_POLL_CQ, poll, room_of(polled)), 0);
        EXPECT_EQ(std::tuple(polled.count, polled.entries[1].byte_len, polled.entries[1].qp_num),
                  std::tuple(2ULL, 77U, user.qp.number));
    };
    with_user(body, post_and_poll_by_commands);
}

TEST(Uverbs, GivesTheHandleToAnMrThatReplacesAnother) {
    const auto body = [](VerbsUser& user, ib_device& device) {
        const int other_pd = user.verbs.alloc_pd();
        EXPECT_EQ(user.verbs.rereg_mr(user.mr, other_pd, 0, 0), -EINVAL);
        EXPECT_EQ(user.verbs.rereg_mr(user.mr, other_pd, 8, 0), -EOPNOTSUPP);
        EXPECT_EQ(user.verbs.rereg_mr(user.mr, other_pd, IB_MR_REREG_PD, 0), 0);
        EXPECT_EQ(count_of(device, RDMA_RESTRACK_MR), 1);
        EXPECT_EQ(user.verbs.destroy(UVERBS_OBJECT_PD, other_pd), -EBUSY);
        EXPECT_EQ(user.verbs.destroy(UVERBS_OBJECT_MR, user.mr.handle), 0);
        EXPECT_EQ(user.verbs.destroy(UVERBS_OBJECT_PD, other_pd), 0);
    };
    with_user(body);
    with_user(body, [](ib_device& device) {
        device.ops.rereg_user_mr = [](ib_mr*, int, u64 start, u64 length, u64 iova, int access, ib_pd* pd,
                                      ib_udata* udata) {
            return pd->device->ops.reg_user_mr(pd, start, length, iova, access, udata);
        };
    });
}

/// A driver with one page of registers for each context, which may forget to remove its entry.
struct Doorbell {
    static inline rdma_user_mmap_entry entry;
    static inline page* registers;
    static inline bool forgets;

    static void fit(ib_device& device) {
        seen_by_driver.clear();
        registers = alloc_pages(GFP_KERNEL | __GFP_ZERO, 0);
        device.ops.alloc_ucontext = [](ib_ucontext* context, ib_udata*) {
            entry = {};
            return rdma_user_mmap_entry_insert_range(context, &entry, 100, 5, 9);
        };
        device.ops.dealloc_ucontext = [](ib_ucontext*) { rdma_user_mmap_entry_remove(forgets ? nullptr : &entry); };
        device.ops.mmap_free = [](rdma_user_mmap_entry* freed) { seen_by_driver.push_back(freed->start_pgoff); };
        device.ops.mmap = [](ib_ucontext* context, vm_area_struct* area) {
            if (rdma_user_mmap_entry_get(context, area) == nullptr) {
                return -EINVAL;
            }
            const auto pfn = reinterpret_cast<unsigned long>(kernel::bytes_of(registers)) >> kernel::page_shift;
            const int error = rdma_user_mmap_io(context, area, pfn, kernel::page_size, {}, &entry);
            rdma_user_mmap_entry_put(&entry);
            return error;
        };
    }
};

TEST(Uverbs, TakesDeviceMemoryAwayAtAnUnplug) {
    const auto body = [](BenchDevice& bench) {
        VerbsUser user(*bench.device);
        ASSERT_EQ(user.verbs.make_context(), 0);
        const int file = user.verbs.file.descriptor;
        EXPECT_EQ(user.process.mmap(file, 4096, 4 * 4096), -EINVAL);
        EXPECT_EQ(user.process.mmap(file, 8192, 5 * 4096), -EINVAL);
        const auto address = static_cast<sim::UserAddress>(user.process.mmap(file, 4096, 5 * 4096));
        user.process.poke(address, u8{1});
        drivers::remove_device(*bench.device);
        bench.removed = true;
        user.process.poke(address, u8{2});
        EXPECT_EQ(*kernel::bytes_of(Doorbell::registers), std::byte{1});
        EXPECT_EQ(seen_by_driver.size(), Doorbell::forgets ? 0U : 1U);
    };
    Doorbell::forgets = false;
    EXPECT_EQ(run_with_uapi("roce", body, Doorbell::fit), "");
    Doorbell::forgets = true;
    EXPECT_THAT(run_with_uapi("roce", body, Doorbell::fit), HasSubstr("still has mmap entries"));
}

TEST(Uverbs, ReportsADriverThatKeepsItsObjectsAtClose) {
    const auto body = [](BenchDevice& bench) {
        VerbsUser user(*bench.device);
        EXPECT_EQ(user.verbs.make_context() + user.verbs.alloc_pd(), 0);
    };
    const auto refuse = [](ib_device& device) { device.ops.dealloc_pd = [](ib_pd*, ib_udata*) { return -EBUSY; }; };
    EXPECT_THAT(run_with_uapi("roce", body, refuse), HasSubstr("refuses to destroy"));
}

TEST(Uverbs, UnplugScenarioIsCleanInBothEngines) {
    const Outcome search = run_verbsim({"explore", "uverbs-unplug", "--schedules", "1000", "--jobs", "1"});
    EXPECT_EQ(search.status, 0) << search;
    const Outcome threaded = run_verbsim({"run", "uverbs-unplug", "--engine", "threaded"});
    EXPECT_EQ(threaded.status, 0) << threaded;
}

TEST(UapiFuzz, SpoiltRequestsHarmNothing) {
    std::mt19937 random(7);
    FuzzVerdict total;
    for (int round = 0; round < 300; ++round) {
        std::vector<unsigned char> program(600);
        std::generate(program.begin(), program.end(), [&] { return random() % 3 == 0 ? 0 : random(); });
        const FuzzVerdict verdict = feed_uapi(program);
        ASSERT_EQ(verdict.fault, "") << "in round " << round;
        total.accepted += verdict.accepted;
        total.refused += verdict.refused;
    }
    EXPECT_GT(total.accepted, total.refused / 8);
    EXPECT_GT(total.refused, total.accepted / 8);
}

}  // namespace
}  // namespace verbsim::test
