// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a consumer can ask about an id or an event. The names are those that Linux prints, as logs are compared.
#include <cstring>

#include "core/base/export.hpp"
#include "core/rdma/cma/id.hpp"

namespace verbsim::rdma::cma {
namespace {

constexpr std::array event_names{
    "address resolved", "address error",   "route resolved ", "route error",   "connect request", "connect response",
    "connect error",    "unreachable",     "rejected",        "established",   "disconnected",    "device removal",
    "multicast join",   "multicast error", "address change",  "timewait exit",
};

constexpr const char* unknown_reason = "unrecognized reason";

// clang-format off
constexpr std::array reject_reasons{
    unknown_reason, "no QP", "no EEC", "no resources", "timeout", "unsupported", "invalid comm ID",
    "invalid comm instance", "invalid service ID", "invalid transport type", "stale conn", "RDC not exist",
    "invalid GID", "invalid LID", "invalid SL", "invalid traffic class", "invalid hop limit", "invalid packet rate",
    "invalid alt GID", "invalid alt LID", "invalid alt SL", "invalid alt traffic class", "invalid alt hop limit",
    "invalid alt packet rate", "port CM redirect", "port redirect", "invalid MTU", "insufficient resp resources",
    "consumer defined", "invalid RNR retry", "duplicate local comm ID", "invalid class version", "invalid flow label",
    "invalid alt flow label", unknown_reason, "vendor option is not supported",
};
// clang-format on
static_assert(reject_reasons.size() == IB_CM_REJ_VENDOR_OPTION_NOT_SUPPORTED + 1);

void read_gid(Id& id, const IpAddress& address, const unsigned char* link_address, ib_gid* gid) {
    if (gid == nullptr) {
        return;
    }
    *gid = {};
    if (id.device != nullptr && id.uses_ib_cm()) {
        *gid = address.gid();
    } else if (id.device != nullptr) {
        std::memcpy(gid->raw, link_address, sizeof(*gid));
    }
}

}  // namespace

extern "C" {

const char* rdma_event_msg(rdma_cm_event_type event) {
    const auto index = static_cast<std::size_t>(event);
    return index < event_names.size() ? event_names[index] : "unrecognized event";
}

const char* ibcm_reject_msg(int reason) {
    const auto index = static_cast<std::size_t>(reason);
    return index < reject_reasons.size() ? reject_reasons[index] : unknown_reason;
}

const char* rdma_reject_msg(rdma_cm_id* id, int reason) {
    return static_cast<Id*>(id)->uses_ib_cm() ? ibcm_reject_msg(reason) : iwcm_reject_msg(reason);
}

const void* rdma_consumer_reject_data(rdma_cm_id* id, rdma_cm_event* event, u8* length) {
    const int by_consumer = static_cast<Id*>(id)->uses_ib_cm() ? int{IB_CM_REJ_CONSUMER_DEFINED} : -ECONNREFUSED;
    *length = event->status == by_consumer ? event->param.conn.private_data_len : 0;
    return event->status == by_consumer ? event->param.conn.private_data : nullptr;
}

__be64 rdma_get_service_id(rdma_cm_id* id, sockaddr* address) {
    const IpAddress whole = IpAddress::from(address);
    return whole.family() == AF_IB ? whole.ib.service_id : htobe64(service_of(id->ps, whole.port()));
}

void rdma_read_gids(rdma_cm_id* cm_id, ib_gid* sgid, ib_gid* dgid) {
    if (Id* id = live_id(cm_id, caller())) {
        read_gid(*id, id->source(), id->link().src_dev_addr, sgid);
        read_gid(*id, id->destination(), id->link().dst_dev_addr, dgid);
    }
}

iw_cm_id* rdma_iw_cm_id(rdma_cm_id* cm_id) {
    Id* id = live_id(cm_id, caller());
    return id != nullptr ? id->iwarp_id : nullptr;
}

}  // extern "C"

VERBSIM_EXPORT(rdma_event_msg);
VERBSIM_EXPORT(ibcm_reject_msg);
VERBSIM_EXPORT(rdma_reject_msg);
VERBSIM_EXPORT(rdma_consumer_reject_data);
VERBSIM_EXPORT(rdma_get_service_id);
VERBSIM_EXPORT(rdma_read_gids);
VERBSIM_EXPORT(rdma_iw_cm_id);

}  // namespace verbsim::rdma::cma
