// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// `rdma resource`: a device's live objects, and whose they are.
#include <algorithm>

#include "core/abi/task.h"
#include "core/rdma/user_verbs.hpp"
// It has to come after that.
#include "core/rdma/cma/cma.hpp"
#include "uapi/nldev/commands.hpp"

namespace verbsim::uapi::nldev {
namespace {

/// One resource, and what the requester may see of it.
struct Subject {
    rdma_restrack_entry& entry;
    /// 0 for any.
    u32 port;
    /// Keys are shown.
    bool admin;

    template <class Object>
    [[nodiscard]] Object& as() const {
        return *reinterpret_cast<Object*>(reinterpret_cast<std::byte*>(&entry) - offsetof(Object, res));
    }

    /// -EAGAIN leaves it out of a dump.
    [[nodiscard]] int check_port(u32 own) const { return port != 0 && port != own ? -EAGAIN : 0; }
};

void put_owner(Writer& out, const rdma_restrack_entry& entry) {
    if (rdma_is_kernel_res(&entry)) {
        out.put_text(RDMA_NLDEV_ATTR_RES_KERN_NAME, entry.kern_name != nullptr ? entry.kern_name : "");
    } else if (entry.task != nullptr) {
        out.put_u32(RDMA_NLDEV_ATTR_RES_PID, static_cast<u32>(std::atomic_ref(entry.task->pid).load()));
    }
}

/// Each kind of user object starts with an `ib_uobject`.
void put_context(Writer& out, const void* user_object) {
    const auto* object = static_cast<const ib_uobject*>(user_object);
    if (object != nullptr && object->context != nullptr) {
        out.put_u32(RDMA_NLDEV_ATTR_RES_CTXN, object->context->res.id);
    }
}

template <class Object>
void ask_driver(Writer& out, int (*op)(sk_buff*, Object*), Object& object, int without_op = 0) {
    if (out.error() == 0) {
        out.note(op != nullptr ? op(&out.skb, &object) : without_op);
    }
}

void fill_res_qp_entry(Writer& out, const Subject& subject) {
    auto& qp = subject.as<ib_qp>();
    out.note(subject.check_port(qp.port));
    if (qp.port != 0) {
        out.put_u32(RDMA_NLDEV_ATTR_PORT_INDEX, qp.port);
    }
    out.put_u32(RDMA_NLDEV_ATTR_RES_LQPN, qp.qp_num);
    if (qp.res.user && qp.pd != nullptr) {
        out.put_u32(RDMA_NLDEV_ATTR_RES_PDN, qp.pd->res.id);
    }
    put_owner(out, qp.res);

    ib_qp_attr attr{};
    ib_qp_init_attr init_attr{};
    out.note(out.error() == 0 ? ib_query_qp(&qp, &attr, 0, &init_attr) : 0);
    const bool connected = qp.qp_type == IB_QPT_RC || qp.qp_type == IB_QPT_UC;
    if (connected) {
        out.put_u32(RDMA_NLDEV_ATTR_RES_RQPN, attr.dest_qp_num);
        out.put_u32(RDMA_NLDEV_ATTR_RES_RQ_PSN, attr.rq_psn);
    }
    out.put_u32(RDMA_NLDEV_ATTR_RES_SQ_PSN, attr.sq_psn);
    if (connected || qp.qp_type == IB_QPT_XRC_INI || qp.qp_type == IB_QPT_XRC_TGT) {
        out.put_u8(RDMA_NLDEV_ATTR_RES_PATH_MIG_STATE, attr.path_mig_state);
    }
    out.put_u8(RDMA_NLDEV_ATTR_RES_TYPE, qp.qp_type);
    out.put_u8(RDMA_NLDEV_ATTR_RES_STATE, attr.qp_state);
    ask_driver(out, qp.device->ops.fill_res_qp_entry, qp);
}

void fill_res_cm_id_entry(Writer& out, const Subject& subject) {
    rdma_cm_id& id = *rdma_res_to_id(&subject.entry);
    out.note(subject.check_port(id.port_num));
    if (id.port_num != 0) {
        out.put_u32(RDMA_NLDEV_ATTR_PORT_INDEX, id.port_num);
    }
    if (const u32 qp_number = rdma::cma::qp_number_of(id)) {
        out.put_u32(RDMA_NLDEV_ATTR_RES_LQPN, qp_number);
        out.put_u8(RDMA_NLDEV_ATTR_RES_TYPE, id.qp_type);
    }
    out.put_u32(RDMA_NLDEV_ATTR_RES_PS, id.ps);
    out.put_u8(RDMA_NLDEV_ATTR_RES_STATE, static_cast<u8>(rdma::cma::state_of(id)));
    if (id.route.addr.src_addr.ss_family != AF_UNSPEC) {
        out.put(RDMA_NLDEV_ATTR_RES_SRC_ADDR, kernel::bytes_of(id.route.addr.src_addr));
    }
    if (id.route.addr.dst_addr.ss_family != AF_UNSPEC) {
        out.put(RDMA_NLDEV_ATTR_RES_DST_ADDR, kernel::bytes_of(id.route.addr.dst_addr));
    }
    out.put_u32(RDMA_NLDEV_ATTR_RES_CM_IDN, subject.entry.id);
    put_owner(out, subject.entry);
    ask_driver(out, id.device->ops.fill_res_cm_id_entry, id);
}

u64 users_of(atomic_t& count) {
    return static_cast<u64>(std::atomic_ref(count.counter).load());
}

void fill_res_cq_entry(Writer& out, const Subject& subject) {
    auto& cq = subject.as<ib_cq>();
    out.put_u32(RDMA_NLDEV_ATTR_RES_CQE, static_cast<u32>(cq.cqe));
    out.put_u64(RDMA_NLDEV_ATTR_RES_USECNT, users_of(cq.usecnt));
    if (!cq.res.user) {
        out.put_u8(RDMA_NLDEV_ATTR_RES_POLL_CTX, cq.poll_ctx);
    }
    out.put_u8(RDMA_NLDEV_ATTR_DEV_DIM, 0);
    out.put_u32(RDMA_NLDEV_ATTR_RES_CQN, cq.res.id);
    put_context(out, cq.uobject);
    put_owner(out, cq.res);
    ask_driver(out, cq.device->ops.fill_res_cq_entry, cq);
}

void fill_res_mr_entry(Writer& out, const Subject& subject) {
    auto& mr = subject.as<ib_mr>();
    if (subject.admin) {
        out.put_u32(RDMA_NLDEV_ATTR_RES_RKEY, mr.rkey);
        out.put_u32(RDMA_NLDEV_ATTR_RES_LKEY, mr.lkey);
    }
    out.put_u64(RDMA_NLDEV_ATTR_RES_MRLEN, mr.length);
    out.put_u32(RDMA_NLDEV_ATTR_RES_MRN, mr.res.id);
    if (mr.res.user) {
        out.put_u32(RDMA_NLDEV_ATTR_RES_PDN, mr.pd->res.id);
    }
    put_owner(out, mr.res);
    ask_driver(out, mr.device->ops.fill_res_mr_entry, mr);
}

void fill_stat_mr_entry(Writer& out, const Subject& subject) {
    auto& mr = subject.as<ib_mr>();
    out.put_u32(RDMA_NLDEV_ATTR_RES_MRN, mr.res.id);
    ask_driver(out, mr.device->ops.fill_stat_mr_entry, mr);
}

void fill_res_pd_entry(Writer& out, const Subject& subject) {
    auto& pd = subject.as<ib_pd>();
    if (subject.admin) {
        out.put_u32(RDMA_NLDEV_ATTR_RES_LOCAL_DMA_LKEY, pd.local_dma_lkey);
        if ((pd.flags & IB_PD_UNSAFE_GLOBAL_RKEY) != 0) {
            out.put_u32(RDMA_NLDEV_ATTR_RES_UNSAFE_GLOBAL_RKEY, pd.unsafe_global_rkey);
        }
    }
    out.put_u64(RDMA_NLDEV_ATTR_RES_USECNT, users_of(pd.usecnt));
    out.put_u32(RDMA_NLDEV_ATTR_RES_PDN, pd.res.id);
    put_context(out, pd.uobject);
    put_owner(out, pd.res);
}

void fill_res_ctx_entry(Writer& out, const Subject& subject) {
    out.put_u32(RDMA_NLDEV_ATTR_RES_CTXN, subject.entry.id);
    put_owner(out, subject.entry);
}

/// As runs of consecutive numbers.
void put_users_of_srq(Writer& out, const ib_srq& srq) {
    arena::Vector<std::pair<u32, u32>> runs;
    for (rdma_restrack_entry* entry : rdma::hold_resources(*srq.device, RDMA_RESTRACK_QP, 0, SIZE_MAX)) {
        const auto& qp = Subject{*entry, 0, false}.as<ib_qp>();
        if (qp.srq == &srq && !runs.empty() && runs.back().second + 1 == qp.qp_num) {
            ++runs.back().second;
        } else if (qp.srq == &srq) {
            runs.emplace_back(qp.qp_num, qp.qp_num);
        }
        rdma_restrack_put(entry);
    }
    for (const auto& run : runs) {
        out.nest(RDMA_NLDEV_ATTR_RES_QP_ENTRY | NLA_F_NESTED, [&] {
            if (run.first == run.second) {
                out.put_u32(RDMA_NLDEV_ATTR_RES_LQPN, run.first);
            } else {
                out.put_u32(RDMA_NLDEV_ATTR_MIN_RANGE, run.first);
                out.put_u32(RDMA_NLDEV_ATTR_MAX_RANGE, run.second);
            }
        });
    }
}

void fill_res_srq_entry(Writer& out, const Subject& subject) {
    auto& srq = subject.as<ib_srq>();
    out.put_u32(RDMA_NLDEV_ATTR_RES_SRQN, srq.res.id);
    out.put_u8(RDMA_NLDEV_ATTR_RES_TYPE, srq.srq_type);
    out.put_u32(RDMA_NLDEV_ATTR_RES_PDN, srq.pd->res.id);
    if (srq.srq_type != IB_SRQT_BASIC) {
        out.put_u32(RDMA_NLDEV_ATTR_RES_CQN, srq.ext.cq->res.id);
    }
    out.nest(RDMA_NLDEV_ATTR_RES_QP | NLA_F_NESTED, [&] { put_users_of_srq(out, srq); });
    put_owner(out, srq.res);
    ask_driver(out, srq.device->ops.fill_res_srq_entry, srq);
}

/// What only the driver can say.
template <class Object, int (*ib_device_ops::*Op)(sk_buff*, Object*)>
void fill_raw_entry(Writer& out, const Subject& subject) {
    auto& object = subject.as<Object>();
    if constexpr (std::is_same_v<Object, ib_qp>) {
        out.note(subject.check_port(object.port));
    }
    ask_driver(out, object.device->ops.*Op, object, -EINVAL);
}

struct ResourceKind {
    rdma_restrack_type type;
    const char* name;
    u16 table;
    u16 entry;
    u16 id;
    /// A request for one must name its port; otherwise it must name none.
    bool on_port = false;
};

/// In the order of the summary.
constexpr std::array<ResourceKind, 7> resource_kinds{{
    {RDMA_RESTRACK_PD, "pd", RDMA_NLDEV_ATTR_RES_PD, RDMA_NLDEV_ATTR_RES_PD_ENTRY, RDMA_NLDEV_ATTR_RES_PDN},
    {RDMA_RESTRACK_CQ, "cq", RDMA_NLDEV_ATTR_RES_CQ, RDMA_NLDEV_ATTR_RES_CQ_ENTRY, RDMA_NLDEV_ATTR_RES_CQN},
    {RDMA_RESTRACK_QP, "qp", RDMA_NLDEV_ATTR_RES_QP, RDMA_NLDEV_ATTR_RES_QP_ENTRY, RDMA_NLDEV_ATTR_RES_LQPN, true},
    {RDMA_RESTRACK_CM_ID, "cm_id", RDMA_NLDEV_ATTR_RES_CM_ID, RDMA_NLDEV_ATTR_RES_CM_ID_ENTRY,
     RDMA_NLDEV_ATTR_RES_CM_IDN, true},
    {RDMA_RESTRACK_MR, "mr", RDMA_NLDEV_ATTR_RES_MR, RDMA_NLDEV_ATTR_RES_MR_ENTRY, RDMA_NLDEV_ATTR_RES_MRN},
    {RDMA_RESTRACK_CTX, "ctx", RDMA_NLDEV_ATTR_RES_CTX, RDMA_NLDEV_ATTR_RES_CTX_ENTRY, RDMA_NLDEV_ATTR_RES_CTXN},
    {RDMA_RESTRACK_SRQ, "srq", RDMA_NLDEV_ATTR_RES_SRQ, RDMA_NLDEV_ATTR_RES_SRQ_ENTRY, RDMA_NLDEV_ATTR_RES_SRQN},
}};

struct Listing {
    unsigned command;
    rdma_restrack_type type;
    void (*fill)(Writer& out, const Subject& subject);

    [[nodiscard]] const ResourceKind& kind() const {
        return *std::find_if(resource_kinds.begin(), resource_kinds.end(),
                             [this](const ResourceKind& kind) { return kind.type == type; });
    }
};

constexpr std::array<Listing, 12> listings{{
    {RDMA_NLDEV_CMD_RES_PD_GET, RDMA_RESTRACK_PD, fill_res_pd_entry},
    {RDMA_NLDEV_CMD_RES_CQ_GET, RDMA_RESTRACK_CQ, fill_res_cq_entry},
    {RDMA_NLDEV_CMD_RES_QP_GET, RDMA_RESTRACK_QP, fill_res_qp_entry},
    {RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_RESTRACK_CM_ID, fill_res_cm_id_entry},
    {RDMA_NLDEV_CMD_RES_MR_GET, RDMA_RESTRACK_MR, fill_res_mr_entry},
    {RDMA_NLDEV_CMD_RES_CTX_GET, RDMA_RESTRACK_CTX, fill_res_ctx_entry},
    {RDMA_NLDEV_CMD_RES_SRQ_GET, RDMA_RESTRACK_SRQ, fill_res_srq_entry},
    {RDMA_NLDEV_CMD_STAT_GET, RDMA_RESTRACK_MR, fill_stat_mr_entry},
    {RDMA_NLDEV_CMD_RES_QP_GET_RAW, RDMA_RESTRACK_QP, fill_raw_entry<ib_qp, &ib_device_ops::fill_res_qp_entry_raw>},
    {RDMA_NLDEV_CMD_RES_CQ_GET_RAW, RDMA_RESTRACK_CQ, fill_raw_entry<ib_cq, &ib_device_ops::fill_res_cq_entry_raw>},
    {RDMA_NLDEV_CMD_RES_MR_GET_RAW, RDMA_RESTRACK_MR, fill_raw_entry<ib_mr, &ib_device_ops::fill_res_mr_entry_raw>},
    {srq_get_raw_command, RDMA_RESTRACK_SRQ, fill_raw_entry<ib_srq, &ib_device_ops::fill_res_srq_entry_raw>},
}};

const Listing& listing_for(const Request& request) {
    return *std::find_if(listings.begin(), listings.end(),
                         [&](const Listing& listing) { return listing.command == request.command(); });
}

bool wants_details(const Request& request) {
    return request.number(driver_details).value_or(0) != 0;
}

/// 0 if the request names no port, and empty if it names a wrong one.
std::optional<u32> port_filter(const Request& request, const ib_device& device) {
    return request.has(RDMA_NLDEV_ATTR_PORT_INDEX) ? request.port(device) : 0;
}

void fill_res_info(Writer& out, ib_device& device, bool details) {
    out.put_device(device);
    out.nest(RDMA_NLDEV_ATTR_RES_SUMMARY, [&] {
        for (const ResourceKind& kind : resource_kinds) {
            out.nest(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY, [&] {
                out.put_text(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME, kind.name);
                out.put_u64(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR,
                            static_cast<u64>(rdma_restrack_count(&device, kind.type, details)));
            });
        }
    });
}

/// Appends one entry of a dump's table, or nothing. It is no error that the request filters it out.
int put_entry(sk_buff& skb, const Request& request, const Subject& subject) {
    const Listing& listing = listing_for(request);
    if (listing.type == RDMA_RESTRACK_QP && subject.as<ib_qp>().qp_type >= IB_QPT_DRIVER && !wants_details(request)) {
        return 0;
    }
    const std::size_t length_before = skb.len;
    Writer out(skb);
    out.nest(listing.kind().entry, [&] { listing.fill(out, subject); });
    if (out.error() != 0) {
        kernel::skb_trim(skb, length_before);
    }
    return out.error() != -EAGAIN ? out.error() : 0;
}

}  // namespace

int nldev_res_get_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::liberal);
    const DeviceReference device = request.device();
    const auto fill = [&](Writer& out) { fill_res_info(out, *device, wants_details(request)); };
    return device ? answer(request, RDMA_NLDEV_CMD_RES_GET, fill) : -EINVAL;
}

int nldev_res_get_dumpit(sk_buff* skb, NetlinkCallback* callback) {
    return dump_each_device(*skb, *callback, [](Writer& out, ib_device& device) { fill_res_info(out, device, false); });
}

int res_get_common_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::liberal);
    const Listing& listing = listing_for(request);
    const auto id = request.number(listing.kind().id);
    const DeviceReference device = request.device();
    const auto port = device ? port_filter(request, *device) : std::nullopt;
    if (!id || !port || (*port != 0) != listing.kind().on_port) {
        return -EINVAL;
    }
    rdma_restrack_entry* entry = rdma_restrack_get_byid(device.get(), listing.type, *id);
    if (IS_ERR(entry)) {
        return PTR_ERR(entry);
    }
    const int error = answer(request, request.command(), [&](Writer& out) {
        out.put_device(*device);
        listing.fill(out, {*entry, *port, request.is_admin()});
    });
    rdma_restrack_put(entry);
    return error;
}

int res_get_common_dumpit(sk_buff* skb, NetlinkCallback* callback) {
    constexpr std::size_t most_per_packet = 128;
    const Request request(*callback);
    const Listing& listing = listing_for(request);
    const DeviceReference device = request.device();
    const auto port = device ? port_filter(request, *device) : std::nullopt;
    if (!port) {
        return -EINVAL;
    }
    long& next_id = callback->args[0];
    const long first_id = next_id;
    const auto entries = rdma::hold_resources(*device, listing.type, static_cast<u32>(first_id), most_per_packet);
    if (entries.empty()) {
        return 0;
    }
    const int error = put_message(*skb, request, request.command(), NLM_F_MULTI, [&](Writer& out) {
        out.put_device(*device);
        out.nest(listing.kind().table, [&] {
            for (rdma_restrack_entry* entry : entries) {
                if (const int failure = put_entry(*skb, request, {*entry, *port, request.is_admin()})) {
                    // The rest goes into the next packet, unless it would not fit there either.
                    out.note(failure == -EMSGSIZE && next_id != first_id ? 0 : failure);
                    break;
                }
                next_id = entry->id + 1L;
            }
        });
    });
    std::for_each(entries.begin(), entries.end(), rdma_restrack_put);
    return error != 0 ? error : static_cast<int>(skb->len);
}

}  // namespace verbsim::uapi::nldev
