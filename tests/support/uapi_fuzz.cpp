// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/netlink.h>
#include <sys/socket.h>

#include "core/abi/time.h"
#include "core/kernel/errno.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/netlink.hpp"
#include "sim/workloads/clients/connections.hpp"
#include "tests/support/uapi_bench.hpp"
#include "uapi/services.hpp"
#include "uapi/ucma/ucma.hpp"
#include "uapi/uverbs/uverbs.hpp"

// It has to follow the C library's headers.
#include <rdma/rdma_user_cm.h>

namespace verbsim::test {
namespace {

using sim::bytes_of;
using sim::room_of;

/// The fuzzer's bytes, and then zeroes.
class Tape {
public:
    explicit Tape(std::span<const unsigned char> bytes) : rest_(bytes) {}

    [[nodiscard]] bool ended() const { return rest_.empty(); }
    unsigned next() { return ended() ? 0 : std::exchange(rest_, rest_.subspan(1)).front(); }

private:
    std::span<const unsigned char> rest_;
};

/// Changes up to three bytes of each call's arguments.
class Saboteur final : public sim::Caller {
public:
    using Caller::Caller;

    Tape* tape = nullptr;

private:
    void about_to_call(sim::UserAddress arguments, std::size_t bytes) override {
        for (unsigned count = tape != nullptr && bytes != 0 ? tape->next() % 4 : 0; count > 0; --count) {
            const unsigned high = tape->next();
            const sim::UserAddress victim = arguments + (high << 8U | tape->next()) % bytes;
            process.poke(victim, static_cast<u8>(process.peek<u8>(victim) ^ tape->next()));
        }
    }
};

class Fuzzed {
public:
    Fuzzed(VerbsUser& user, Tape& tape, u32 device_index)
        : user_(user),
          tape_(tape),
          device_index_(device_index),
          thread_(user.process),
          verbs_(thread_, user.verbs.file) {
        thread_.nonblocking = true;
        cm_.bind(cm_.create_id(), address_, port);
        cm_.listen(0);
        cm_.resolve_address(cm_.create_id(), address_, port);
        cm_.create_id(true);
        thread_.tape = &tape;
    }

    int step() {
        const unsigned choice = tape_.next();
        switch (choice % 4) {
            case 0:
                return usual_verb(choice / 4);
            case 1:
                return choice / 4 % 2 == 0 ? any_write_command() : any_method();
            case 2:
                return connection_command(choice / 4);
            default:
                return nldev_request(choice / 4);
        }
    }

private:
    static constexpr u16 port = 7471;

    int small() { return static_cast<int>(tape_.next() % 8); }

    /// Handles, ports and counts are small numbers, so requests of such words get past the first checks.
    template <std::size_t Count>
    std::array<u32, Count> small_words(std::size_t wanted) {
        std::array<u32, Count> words{};
        std::generate_n(words.begin(), std::min({wanted, Count, std::size_t{12}}), [&] { return small(); });
        return words;
    }

    int usual_verb(unsigned choice) {
        constexpr ib_gid group{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 239, 1, 2, 3}};
        sim::UserMr mr;
        sim::UserMw mw;
        sim::UserCq cq;
        sim::UserQp qp;
        ib_uverbs_async_event_desc event{};
        ib_uverbs_qp_attr attr{};
        const int handle = small();
        switch (choice % 18) {
            case 0:
                return verbs_.alloc_pd();
            case 1:
                return verbs_.reg_mr(user_.pd, mr);
            case 2:
                return verbs_.rereg_mr(user_.mr, handle, tape_.next() % 8, tape_.next());
            case 3:
                return verbs_.alloc_mw(user_.pd, mw);
            case 4:
                return verbs_.create_cq(user_.channel, 1, cq);
            case 5:
                return verbs_.create_srq(user_.pd, 2);
            case 6:
                return verbs_.create_qp(static_cast<ib_qp_type>(IB_QPT_RC + handle % 3), user_.pd, user_.cq.handle,
                                        small() - 3, 3, qp);
            case 7:
                return verbs_.create_ah(user_.pd, {.grh = {{0xff, 0x0e}, 0, 0, 1}, .is_global = 1, .port_num = 1});
            case 8:
                return verbs_.change_group(handle, group, small() % 2 == 0);
            case 9:
                return verbs_.destroy(static_cast<u16>(1 + small()), handle);
            case 10:
                return verbs_.move_qp(handle, static_cast<ib_qp_state>(small() % 7));
            case 11:
                return cm_.qp_attributes(handle % 4, IB_QPS_INIT + small() % 3, attr) == 0
                           ? verbs_.modify_qp(user_.qp.handle, attr)
                           : -EINVAL;
            case 12:
                return verbs_.post_send(user_.qp, {static_cast<ib_wr_opcode>(tape_.next() % 16), user_.mr.buffer,
                                                   user_.mr.buffer.addr, user_.mr.rkey});
            case 13:
                return verbs_.post_receive(user_.qp, user_.mr.buffer);
            case 14:
                return verbs_.arm(user_.cq);
            case 15:
                return verbs_.read_event(handle + 3, event);
            case 16:
                return handle % 2 == 0 ? verbs_.open_async_file() : verbs_.create_channel();
            default:
                // The first descriptor stays, since most requests need it.
                return user_.process.close(handle + 4);
        }
    }

    int any_write_command() {
        const unsigned form = tape_.next();
        const u32 number = tape_.next() % 64 | ((form & 1U) != 0 ? IB_USER_VERBS_CMD_FLAG_EXTENDED : 0);
        const std::size_t word_count = tape_.next() % 32;
        const auto words = small_words<32>(word_count);
        std::array<std::byte, 320> response{};
        sim::DriverAnswer answer;
        const sim::CommandCall call{number,
                                    bytes_of(words).first(word_count * sizeof(u32)),
                                    std::span(response).first(tape_.next() % 41 * 8),
                                    {{}, std::span(answer.bytes).first((form & 4U) != 0 ? 64 : 0)}};
        return (form & 2U) != 0 ? call.by_write(thread_, verbs_.file) : call.by_ioctl(thread_, verbs_.file);
    }

    int any_method() {
        std::array<std::byte, 128> room{};
        const auto object = static_cast<u16>(tape_.next() % 9);
        sim::MethodCall call = verbs_.method(object, static_cast<u16>(small()));
        for (u16 id = 0, count = static_cast<u16>(tape_.next() % 10); id < count; ++id) {
            const unsigned form = tape_.next();
            if (form % 5 == 0) {
                call.handle(id, small());
            } else if (form % 5 == 1) {
                call.constant(id, form / 5);
            } else if (form % 5 == 2) {
                call.word(id, form / 5 % 2);
            } else if (form % 5 == 3) {
                call.output(id, std::span(room).first(form / 5 % 32 * 4));
            }
        }
        return call.run();
    }

    int connection_command(unsigned choice) {
        const int id = small() % 4;
        sim::CmEvent event{};
        switch (choice % 16) {
            case 0:
                return cm_.create_id(id % 2 == 0);
            case 1:
                return cm_.destroy_id(id);
            case 2:
                return cm_.bind(id, address_, static_cast<u16>(port + small()));
            case 3:
                return cm_.listen(id);
            case 4:
                return cm_.resolve_address(id, address_, port);
            case 5:
                return cm_.resolve_route(id);
            case 6:
                return cm_.connect(id, user_.qp.number, {});
            case 7:
                return cm_.accept(id, user_.qp.number, {});
            case 8:
                return cm_.establish(id);
            case 9:
                return cm_.disconnect(id);
            case 10:
                msleep(1);
                return cm_.next_event(event);
            case 11:
                return join_group(id);
            case 12:
                return set_option(id);
            default:
                return any_connection_command();
        }
    }

    int join_group(int id) {
        rdma_ucm_join_mcast request{.id = static_cast<u32>(id), .addr_size = sizeof(sockaddr_in)};
        reinterpret_cast<sockaddr_in&>(request.addr) = {AF_INET, 0, {htonl(0xef010203)}};
        u32 membership = 0;
        return cm_.command(RDMA_USER_CM_CMD_JOIN_MCAST, bytes_of(request), room_of(membership));
    }

    int set_option(int id) {
        constexpr std::array<u32, 3> lengths{1, sizeof(int), sizeof(ib_path_rec_data)};
        const ib_path_rec_data value{.flags = IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL};
        const auto words = small_words<3>(3);
        const rdma_ucm_set_option request{thread_.place(bytes_of(value)), static_cast<u32>(id), words[0] % 2,
                                          words[1] % 4, lengths.at(words[2] % 3)};
        return cm_.command(RDMA_USER_CM_CMD_SET_OPTION, bytes_of(request));
    }

    int any_connection_command() {
        const u32 number = tape_.next() % 24;
        const auto words = small_words<80>(4);
        std::array<std::byte, 512> response{};
        return cm_.command(number, bytes_of(words), std::span(response).first(small() % 2 * response.size()));
    }

    /// It names the device and its port, and has one more attribute.
    int nldev_request(unsigned command) {
        struct Word {
            nlattr header;
            u32 value;
        };
        struct Request {
            nlmsghdr header;
            std::array<Word, 3> attributes;
        };
        const unsigned form = tape_.next();
        const auto word = [](unsigned type, u32 value) { return Word{{sizeof(Word), static_cast<u16>(type)}, value}; };
        const auto extra = word(tape_.next() % 128, static_cast<u32>(small()));
        const Request request{
            {static_cast<u32>(sizeof(nlmsghdr) + (form % 4) * sizeof(Word)),
             static_cast<u16>(RDMA_NL_NLDEV << 10U | command % 32),
             static_cast<u16>(NLM_F_REQUEST | ((form & 4U) != 0 ? NLM_F_DUMP : NLM_F_ACK))},
            {word(RDMA_NLDEV_ATTR_DEV_INDEX, device_index_), extra, word(RDMA_NLDEV_ATTR_PORT_INDEX, 1)}};
        const int result = thread_.write(netlink_, thread_.place(bytes_of(request).first(request.header.nlmsg_len)));
        for (int answers = 0; answers < 8 && thread_.read(netlink_, thread_.reserve(2048), 2048) == 0; ++answers) {
        }
        return result;
    }

    VerbsUser& user_;
    Tape& tape_;
    u32 device_index_;
    __be32 address_ = kernel::address_of(kernel::ethernet(0));
    Saboteur thread_;
    sim::Verbs verbs_;
    sim::Connections cm_{thread_, user_.process.adopt(uapi::ucma::open())};
    int netlink_ = user_.process.adopt(kernel::open_netlink(NETLINK_RDMA, SOCK_RAW));
};

bool is_intact(VerbsUser& user) {
    user.process.enter();
    sim::Verbs& verbs = user.verbs;
    return verbs.destroy(UVERBS_OBJECT_QP, user.qp.handle) >= 0 &&
           verbs.destroy(UVERBS_OBJECT_CQ, user.cq.handle) >= 0 &&
           verbs.destroy(UVERBS_OBJECT_MR, user.mr.handle) == 0 && verbs.destroy(UVERBS_OBJECT_PD, user.pd) == 0;
}

}  // namespace

FuzzVerdict feed_uapi(std::span<const unsigned char> program) {
    constexpr unsigned most_requests = 64;
    Tape tape(program);
    FuzzVerdict verdict;
    const std::string findings = run_with_uapi(tape.next() % 2 == 0 ? "roce" : "iwarp", [&](BenchDevice& bench) {
        VerbsUser bystander(*bench.device);
        const bool furnished = bystander.furnish();
        VerbsUser user(*bench.device);
        if (!furnished || !user.furnish()) {
            verdict.fault += "The first objects cannot be made.\n";
            return;
        }
        Fuzzed fuzzed(user, tape, bench.device->index);
        for (unsigned count = 0; count < most_requests && !tape.ended(); ++count) {
            const int result = fuzzed.step();
            ++(result >= 0 ? verdict.accepted : verdict.refused);
            if (result <= -ERESTARTSYS) {
                verdict.fault += "A request fails with " + std::to_string(result) + ".\n";
            }
        }
        if (!is_intact(bystander)) {
            verdict.fault += "The other process has lost an object.\n";
        }
    });
    verdict.fault += findings;
    return verdict;
}

}  // namespace verbsim::test
