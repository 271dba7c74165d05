// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/clients/provider.hpp"

#include <rdma/siw-abi.h>

#include <cerrno>
#include <cstring>

#include "drivers/user/rxe_layout.hpp"

namespace verbsim::sim {
namespace {

namespace rxe = drivers::user::rxe;

/// `ib_uverbs_post_send` and `ib_uverbs_post_recv`, with at most one request.
template <class Request>
struct Post {
    u64 response = 0;
    u32 handle;
    u32 request_count = 1;
    u32 sge_count = 1;
    u32 request_bytes = sizeof(Request);
    Request request{};
    ib_sge buffer{};
};

template <class Request>
int post_by_write(Caller& caller, DeviceFile file, u32 command, const Post<Request>& post) {
    u32 refused = 0;
    const auto bytes = bytes_of(post).first(post.request_count != 0 ? sizeof(post) : offsetof(Post<Request>, request));
    return CommandCall{command, bytes, room_of(refused)}.by_write(caller, file);
}

int ring_doorbell(Caller& caller, DeviceFile file, const UserQp& qp) {
    return post_by_write(
        caller, file, IB_USER_VERBS_CMD_POST_SEND,
        Post<ib_uverbs_send_wr>{.handle = static_cast<u32>(qp.handle), .request_count = 0, .sge_count = 0});
}

int arm_by_command(Caller& caller, DeviceFile file, const UserCq& cq) {
    const ib_uverbs_req_notify_cq request{static_cast<u32>(cq.handle), 0};
    return CommandCall{IB_USER_VERBS_CMD_REQ_NOTIFY_CQ, bytes_of(request)}.by_ioctl(caller, file);
}

template <class T>
T answer_as(const DriverAnswer& answer) {
    T value;
    std::memcpy(static_cast<void*>(&value), answer.bytes.data(), sizeof(value));
    return value;
}

/// A queue of no size is not there, as when a QP uses an SRQ.
int map_queue(Caller& caller, DeviceFile file, u64 offset, std::size_t bytes, UserQueue& queue) {
    const long address = bytes != 0 ? caller.process.mmap(file.descriptor, bytes, offset) : 0;
    queue.start = address > 0 ? static_cast<UserAddress>(address) : 0;
    return address < 0 ? static_cast<int>(address) : 0;
}

constexpr Provider by_commands{
    .map_cq = [](Caller&, DeviceFile, const DriverAnswer&, UserCq&) { return 0; },
    .map_qp = [](Caller&, DeviceFile, const DriverAnswer&, UserQp&) { return 0; },
    .post_send =
        [](Caller& caller, DeviceFile file, UserQp& qp, const UserRequest& request) {
            Post<ib_uverbs_send_wr> post{.handle = static_cast<u32>(qp.handle), .buffer = request.buffer};
            post.request = {.num_sge = 1, .opcode = request.opcode, .send_flags = IB_SEND_SIGNALED};
            post.request.wr.rdma = {request.remote_address, request.key};
            return post_by_write(caller, file, IB_USER_VERBS_CMD_POST_SEND, post);
        },
    .post_receive =
        [](Caller& caller, DeviceFile file, UserQp& qp, const ib_sge& buffer) {
            return post_by_write(
                caller, file, IB_USER_VERBS_CMD_POST_RECV,
                Post<ib_uverbs_recv_wr>{
                    .handle = static_cast<u32>(qp.handle), .request = {.num_sge = 1}, .buffer = buffer});
        },
    .arm = arm_by_command};

template <class Entry>
int push_rxe(uapi::SimulatedProcess& process, const UserQueue& queue, Entry entry, const ib_sge& buffer) {
    const auto word = [&](std::size_t offset) { return process.peek<u32>(queue.start + offset); };
    const u32 producer = word(rxe::queue::producer);
    const u32 next = (producer + 1) & word(rxe::queue::index_mask);
    if (next == word(rxe::queue::consumer)) {
        return -ENOMEM;
    }
    entry.buffers = {.length = buffer.length, .progress = {buffer.length}, .num_sge = buffer.length != 0 ? 1U : 0U};
    const UserAddress slot = queue.start + rxe::queue::entries + (producer << word(rxe::queue::log2_entry_bytes));
    process.poke(slot, entry);
    process.poke(slot + sizeof(entry), buffer);
    process.poke(queue.start + rxe::queue::producer, next);
    return 0;
}

int post_rxe_send(Caller& caller, DeviceFile file, UserQp& qp, const UserRequest& request) {
    constexpr std::size_t iova_in_notes = 96;
    rxe::SendEntry entry{.opcode = request.opcode, .send_flags = IB_SEND_SIGNALED, .immediate_or_key = request.key};
    const bool binds = request.opcode == IB_WR_BIND_MW;
    if (binds) {
        entry.mw = {request.buffer.addr, request.buffer.length, request.buffer.lkey,
                    request.key,         request.key ^ 1U,      IB_UVERBS_ACCESS_REMOTE_WRITE};
    } else {
        entry.rdma = {request.remote_address, request.key};
        std::memcpy(&entry.unused[iova_in_notes], &request.remote_address, sizeof(u64));
    }
    const int error = push_rxe(caller.process, qp.sends, entry, binds ? ib_sge{} : request.buffer);
    return error != 0 ? error : ring_doorbell(caller, file, qp);
}

constexpr Provider for_rxe{
    .map_cq =
        [](Caller& caller, DeviceFile file, const DriverAnswer& answer, UserCq& cq) {
            const auto place = answer_as<rxe::Place>(answer);
            return map_queue(caller, file, place.offset, place.size, cq.entries);
        },
    .map_qp =
        [](Caller& caller, DeviceFile file, const DriverAnswer& answer, UserQp& qp) {
            const auto [receives, sends] = answer_as<rxe::QpAnswer>(answer);
            const int error = map_queue(caller, file, receives.offset, receives.size, qp.receives);
            return error != 0 ? error : map_queue(caller, file, sends.offset, sends.size, qp.sends);
        },
    .post_send = post_rxe_send,
    .post_receive =
        [](Caller& caller, DeviceFile, UserQp& qp, const ib_sge& buffer) {
            return push_rxe(caller.process, qp.receives, rxe::ReceiveEntry{}, buffer);
        },
    .arm = arm_by_command};

/// The flags go in last, since they hand the entry over.
template <class Entry>
int push_siw(uapi::SimulatedProcess& process, UserQueue& queue, Entry entry, const ib_sge& buffer, u16 flags) {
    if (queue.depth == 0) {
        return -EINVAL;
    }
    const UserAddress slot = queue.start + (queue.filled % queue.depth) * sizeof(Entry);
    if ((process.peek<Entry>(slot).flags & SIW_WQE_VALID) != 0) {
        return -ENOMEM;
    }
    ++queue.filled;
    entry.num_sge = 1;
    entry.sge[0] = {buffer.addr, buffer.length, buffer.lkey};
    process.poke(slot, entry);
    process.poke(slot + offsetof(Entry, flags), flags);
    return 0;
}

int post_siw_send(Caller& caller, DeviceFile file, UserQp& qp, const UserRequest& request) {
    siw_sqe entry{.opcode = SIW_OP_SEND, .rkey = request.key};
    entry.raddr = request.remote_address;
    if (request.opcode == IB_WR_RDMA_WRITE || request.opcode == IB_WR_RDMA_READ) {
        entry.opcode = request.opcode == IB_WR_RDMA_WRITE ? SIW_OP_WRITE : SIW_OP_READ;
    } else if (request.opcode != IB_WR_SEND) {
        return -EOPNOTSUPP;
    }
    const int error = push_siw(caller.process, qp.sends, entry, request.buffer, SIW_WQE_VALID | SIW_WQE_SIGNALLED);
    return error != 0 ? error : ring_doorbell(caller, file, qp);
}

constexpr Provider for_siw{
    .map_cq =
        [](Caller& caller, DeviceFile file, const DriverAnswer& answer, UserCq& cq) {
            const auto created = answer_as<siw_uresp_create_cq>(answer);
            cq.entries.depth = created.num_cqe;
            return map_queue(caller, file, created.cq_key, created.num_cqe * sizeof(siw_cqe) + sizeof(siw_cq_ctrl),
                             cq.entries);
        },
    .map_qp =
        [](Caller& caller, DeviceFile file, const DriverAnswer& answer, UserQp& qp) {
            const auto created = answer_as<siw_uresp_create_qp>(answer);
            qp.sends.depth = created.num_sqe;
            qp.receives.depth = created.num_rqe;
            const int error = map_queue(caller, file, created.sq_key, created.num_sqe * sizeof(siw_sqe), qp.sends);
            return error != 0 ? error
                              : map_queue(caller, file, created.rq_key, created.num_rqe * sizeof(siw_rqe), qp.receives);
        },
    .post_send = post_siw_send,
    .post_receive =
        [](Caller& caller, DeviceFile, UserQp& qp, const ib_sge& buffer) {
            return push_siw(caller.process, qp.receives, siw_rqe{}, buffer, SIW_WQE_VALID);
        },
    .arm =
        [](Caller& caller, DeviceFile, const UserCq& cq) {
            caller.process.poke(cq.entries.start + cq.entries.depth * sizeof(siw_cqe), u32{SIW_NOTIFY_ALL});
            return 0;
        }};

}  // namespace

bool has_own_provider(u32 driver_id) {
    return driver_id == RDMA_DRIVER_RXE || driver_id == RDMA_DRIVER_SIW;
}

const Provider& provider_for(u32 driver_id) {
    if (!has_own_provider(driver_id)) {
        return by_commands;
    }
    return driver_id == RDMA_DRIVER_RXE ? for_rxe : for_siw;
}

}  // namespace verbsim::sim
