// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/uverbs/post.hpp"

#include "core/rdma/verbs/objects.hpp"

namespace verbsim::uapi::uverbs {
namespace {

/// The three commands start alike. The work requests follow, and then all their scatter entries.
struct PostHeader {
    u64 response;
    u32 handle;
    u32 request_count;
    u32 sge_count;
    u32 request_bytes;
};
static_assert(sizeof(PostHeader) == sizeof(ib_uverbs_post_send) && sizeof(PostHeader) == sizeof(ib_uverbs_post_recv));

/// Turns a process's work requests into a chain of the kernel's, which it owns. Each is a block from kmalloc, so that
/// a driver that reads past one, or keeps it, is reported.
template <class Request>
class RequestChain {
public:
    explicit RequestChain(Command& command) : command_(command) {}
    RequestChain(const RequestChain&) = delete;
    RequestChain& operator=(const RequestChain&) = delete;
    ~RequestChain() {
        while (first_ != nullptr) {
            kfree(std::exchange(first_, first_->next));
        }
    }

    int read_header() {
        const UserAddress start = user_address(command_.ucore.inbuf);
        next_request_ = start + sizeof(header);
        return command_.ucore.inlen < sizeof(header) ? -ENOSPC : command_.fetch(&header, start, sizeof(header));
    }

    int check_lengths() {
        const std::size_t room = command_.ucore.inlen - sizeof(header);
        const std::size_t request_bytes = std::size_t{header.request_count} * header.request_bytes;
        const std::size_t sge_bytes = header.sge_count * sizeof(ib_sge);
        if (request_bytes > room || sge_bytes > room - request_bytes) {
            return -ENOSPC;
        }
        next_sge_ = next_request_ + request_bytes;
        sges_left_ = header.sge_count;
        return command_.is_cleared(next_sge_ + sge_bytes, room - request_bytes - sge_bytes) ? 0 : -EOPNOTSUPP;
    }

    /// Linux allocates room for one of the process's requests, whether or not there is any.
    [[nodiscard]] int check_request_size(std::size_t least_bytes) const {
        constexpr std::size_t largest_kmalloc_bytes = std::size_t{4} << 20U;
        if (header.request_bytes < least_bytes) {
            return -EINVAL;
        }
        return header.request_bytes > largest_kmalloc_bytes ? -ENOMEM : 0;
    }

    template <class Given>
    int read_next(Given& given) {
        const int error = command_.fetch(&given, next_request_, sizeof(given));
        next_request_ += header.request_bytes;
        return error == 0 && given.num_sge > sges_left_ ? -EINVAL : error;
    }

    /// Appends a copy of `whole`, which starts with a `Request`, and gives it its scatter entries.
    template <class Whole>
    int append(const Whole& whole, u32 sge_count) {
        const std::size_t sge_bytes = sge_count * sizeof(ib_sge);
        void* memory = kmalloc(sizeof(Whole) + sge_bytes, GFP_KERNEL);
        if (memory == nullptr) {
            return -ENOMEM;
        }
        auto* copy = new (memory) Whole(whole);
        auto* request = reinterpret_cast<Request*>(copy);
        request->num_sge = static_cast<int>(sge_count);
        request->sg_list = sge_count != 0 ? reinterpret_cast<ib_sge*>(copy + 1) : nullptr;
        *end_ = request;
        end_ = &request->next;
        sges_left_ -= sge_count;
        return command_.fetch(copy + 1, std::exchange(next_sge_, next_sge_ + sge_bytes), sge_bytes);
    }

    [[nodiscard]] const Request* first() const { return first_; }

    /// The response is the position of the request that was refused, from 1.
    int respond(int result, const Request* refused) const {
        u32 position = 0;
        for (const Request* request = first_; result != 0 && request != nullptr; request = request->next) {
            ++position;
            if (request == refused) {
                break;
            }
        }
        const int error = command_.respond(position);
        return error != 0 ? error : result;
    }

    PostHeader header{};

private:
    Command& command_;
    UserAddress next_request_ = 0;
    UserAddress next_sge_ = 0;
    u32 sges_left_ = 0;
    Request* first_ = nullptr;
    Request** end_ = &first_;
};

/// The address handles of a chain, locked until it has been posted.
struct HeldAddresses {
    HeldAddresses() = default;
    HeldAddresses(const HeldAddresses&) = delete;
    HeldAddresses& operator=(const HeldAddresses&) = delete;
    ~HeldAddresses() {
        for (Object* object : objects) {
            unlock_object(*object, Access::read);
        }
    }

    arena::Vector<Object*> objects;
};

int append_send(RequestChain<ib_send_wr>& chain, Command& command, HeldAddresses* datagram_addresses) {
    ib_uverbs_send_wr given{};
    if (const int error = chain.read_next(given)) {
        return error;
    }
    const auto is = [&](auto... opcodes) { return ((given.opcode == opcodes) || ...); };
    if (given.opcode > IB_WR_SEND_WITH_INV) {
        return -EINVAL;
    }
    ib_send_wr wr{.opcode = static_cast<ib_wr_opcode>(given.opcode), .send_flags = static_cast<int>(given.send_flags)};
    wr.wr_id = given.wr_id;
    if (is(IB_WR_SEND_WITH_IMM, IB_WR_RDMA_WRITE_WITH_IMM, IB_WR_SEND_WITH_INV)) {
        wr.ex.imm_data = given.ex.imm_data;
    }

    if (datagram_addresses != nullptr) {
        Object* ah = is(IB_WR_SEND, IB_WR_SEND_WITH_IMM) ? look_up(command, &ah_type, given.wr.ud.ah, Access::read)
                                                         : ERR_PTR<Object>(-EINVAL);
        if (IS_ERR(ah)) {
            return PTR_ERR(ah);
        }
        datagram_addresses->objects.push_back(ah);
        return chain.append(ib_ud_wr{.wr = wr,
                                     .ah = static_cast<ib_ah*>(ah->object),
                                     .remote_qpn = given.wr.ud.remote_qpn,
                                     .remote_qkey = given.wr.ud.remote_qkey},
                            given.num_sge);
    }
    if (is(IB_WR_RDMA_WRITE, IB_WR_RDMA_WRITE_WITH_IMM, IB_WR_RDMA_READ)) {
        return chain.append(ib_rdma_wr{wr, given.wr.rdma.remote_addr, given.wr.rdma.rkey}, given.num_sge);
    }
    if (is(IB_WR_ATOMIC_CMP_AND_SWP, IB_WR_ATOMIC_FETCH_AND_ADD)) {
        const auto& atomic = given.wr.atomic;
        return chain.append(ib_atomic_wr{wr, atomic.remote_addr, atomic.compare_add, atomic.swap, 0, 0, atomic.rkey},
                            given.num_sge);
    }
    return is(IB_WR_SEND, IB_WR_SEND_WITH_IMM, IB_WR_SEND_WITH_INV) ? chain.append(wr, given.num_sge) : -EINVAL;
}

/// `post` gives the chain to the driver.
template <class Queue, class Post>
int post_receives_to(Command& command, const ObjectType& type, Post post) {
    RequestChain<ib_recv_wr> chain(command);
    int error = chain.read_header();
    if (error != 0 || (error = chain.header.request_bytes < sizeof(ib_uverbs_recv_wr) ? -EINVAL : 0) != 0 ||
        (error = chain.check_lengths()) != 0 || (error = chain.check_request_size(0)) != 0) {
        return error;
    }
    for (u32 count = 0; count < chain.header.request_count; ++count) {
        ib_uverbs_recv_wr given{};
        if ((error = chain.read_next(given)) != 0) {
            return error;
        }
        ib_recv_wr wr{};
        wr.wr_id = given.wr_id;
        if ((error = chain.append(wr, given.num_sge)) != 0) {
            return error;
        }
    }
    Held<Queue> queue;
    if ((error = queue.take(command, type, chain.header.handle)) != 0) {
        return error;
    }
    const ib_recv_wr* refused = nullptr;
    error = post(queue.get(), chain.first(), &refused);
    queue.release();
    return chain.respond(error, refused);
}

}  // namespace

int post_sends(Command& command) {
    RequestChain<ib_send_wr> chain(command);
    HeldAddresses addresses;
    Held<ib_qp> qp;
    int error = chain.read_header();
    if (error != 0 || (error = chain.check_lengths()) != 0 ||
        (error = chain.check_request_size(sizeof(ib_uverbs_send_wr))) != 0 ||
        (error = qp.take(command, qp_type, chain.header.handle)) != 0) {
        return error;
    }
    for (u32 count = 0; count < chain.header.request_count; ++count) {
        if ((error = append_send(chain, command, qp->qp_type == IB_QPT_UD ? &addresses : nullptr)) != 0) {
            return error;
        }
    }
    const ib_send_wr* refused = nullptr;
    error = rdma::post_send(qp.get(), chain.first(), &refused, caller("ib_uverbs_post_send"));
    return chain.respond(error, refused);
}

int post_receives(Command& command) {
    return post_receives_to<ib_qp>(command, qp_type, ib_post_recv);
}

int post_srq_receives(Command& command) {
    return post_receives_to<ib_srq>(command, srq_type, ib_post_srq_recv);
}

}  // namespace verbsim::uapi::uverbs
