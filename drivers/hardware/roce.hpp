// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/event.h"
#include "core/abi/rdma/mr.h"
#include "core/abi/rdma/qp.h"
#include "core/abi/rdma/wr.h"
#include "drivers/hardware/pci.hpp"

/// The transport of the `roce` device, for a model to build on: queues, keys, and RC, UC and UD on the wire.
///
/// The model decodes its own commands and WQEs, hands them over here, and encodes what comes back. The words are
/// ib_core's. The transport runs in a task of its own, and reaches memory through the device's IOMMU; a finding about
/// a buffer points at the `cause()` that the request or the region was given under.
namespace verbsim::hardware::roce {

using Gid = std::array<std::uint8_t, 16>;
using Mac = std::array<std::uint8_t, 6>;

/// The headers of the packets to a peer.
struct Path {
    Mac source_mac{};
    Mac destination_mac{};
    Gid source{};
    Gid destination{};
    std::uint32_t flow_label = 0;
    std::uint16_t udp_source_port = 0;
    std::uint8_t traffic_class = 0;
    std::uint8_t hop_limit = 64;
};

/// Where a region's bytes are. With no `pages`, an iova is a bus address. Otherwise the first byte is
/// `iova % page_bytes` into the first page.
struct Extent {
    std::uint64_t iova = 0;
    std::uint64_t length = 0;
    std::uint64_t page_bytes = 0;
    std::span<const BusAddress> pages;
};

enum class Service : std::uint8_t { rc, uc, ud };

struct QpSetup {
    Service service = Service::rc;
    std::uint32_t domain = 0;
    bool signal_all = false;
    std::optional<std::uint32_t> srq;
};

/// Only the fields of its opcode count. What the spans hold is copied at the post.
struct Send {
    std::uint64_t id = 0;
    ib_wr_opcode opcode = IB_WR_SEND;
    /// Bits of `ib_send_flags`.
    unsigned flags = 0;
    std::span<const ib_sge> list;
    /// Stands in for `list` with IB_SEND_INLINE.
    std::span<const std::byte> inline_data;
    /// In network order.
    std::uint32_t immediate = 0;

    /// The key to invalidate, or to register with this access and extent.
    std::uint32_t key = 0;
    unsigned access = 0;
    Extent extent;

    std::uint64_t remote_address = 0;
    std::uint32_t rkey = 0;
    std::uint64_t compare_or_add = 0;
    std::uint64_t swap = 0;

    Path path;
    std::uint32_t remote_qpn = 0;
    std::uint32_t qkey = 0;

    /// For a WQE that the model finds wrong: the request ends with this when its turn comes.
    ib_wc_status status = IB_WC_SUCCESS;
};

struct Completion {
    std::uint32_t qpn = 0;
    std::uint64_t id = 0;
    ib_wc_status status = IB_WC_SUCCESS;
    /// True also of a failed request.
    ib_wc_opcode opcode = IB_WC_SEND;
    std::uint32_t length = 0;

    // Of a receive.
    /// In network order.
    std::optional<std::uint32_t> immediate;
    std::optional<std::uint32_t> invalidated_key;
    std::uint32_t source_qpn = 0;
    Mac source_mac{};
    bool ipv4 = false;
    bool solicited = false;

    [[nodiscard]] bool is_receive() const { return (opcode & IB_WC_RECV) != 0; }
};

/// What a model provides. Both are called from a step of the device's task, never from within `Transport`, and not for
/// an object that has been destroyed. A move to RESET drops a QP's completions too.
class Listener {
public:
    virtual void on_completion(const Completion& completion) = 0;
    /// `number` is an SRQ's for IB_EVENT_SRQ_LIMIT_REACHED, and otherwise a QP's.
    virtual void on_event(ib_event_type event, std::uint32_t number) = 0;

protected:
    ~Listener() = default;
};

/// Make it a member of the model. The model chooses the numbers of QPs, SRQs and protection domains, and keeps the
/// limits and the CQs. A function that returns bool says false, and does nothing, if a number is unknown or taken.
class Transport {
public:
    Transport(PciDevice& device, Listener& listener);
    Transport(const Transport&) = delete;
    Transport& operator=(const Transport&) = delete;
    ~Transport();

    /// Destroys every object. Call it from the model's `reset`.
    void reset();

    /// These give the key, which is both lkey and rkey. `access` holds bits of `ib_access_flags`.
    std::uint32_t create_region(std::uint32_t domain, unsigned access, const Extent& extent);
    /// Not valid until an IB_WR_REG_MR.
    std::uint32_t create_fast_region(std::uint32_t domain);
    /// The key's low byte is ignored.
    bool destroy_region(std::uint32_t key);

    /// `qpn` is from 1 to 0xfffffe.
    bool create_qp(std::uint32_t qpn, const QpSetup& setup);
    bool destroy_qp(std::uint32_t qpn);
    /// Applies what `mask` names, without checking the transition. IB_QP_AV takes `path`, not `ah_attr`. A move to ERR
    /// flushes the queues, and so does each later post.
    bool modify_qp(std::uint32_t qpn, const ib_qp_attr& changes, int mask, const Path& path = {});
    /// What was set, with the state, `sq_draining` and the sequence numbers as they are now.
    [[nodiscard]] std::optional<ib_qp_attr> query_qp(std::uint32_t qpn) const;

    /// Queues have no bound here. A send waits until its QP is in RTS.
    bool post_send(std::uint32_t qpn, const Send& send);
    bool post_receive(std::uint32_t qpn, std::uint64_t id, std::span<const ib_sge> list);

    bool create_srq(std::uint32_t srqn, std::uint32_t domain);
    /// Also false while a QP uses it.
    bool destroy_srq(std::uint32_t srqn);
    bool post_srq_receive(std::uint32_t srqn, std::uint64_t id, std::span<const ib_sge> list);
    /// Asks for one IB_EVENT_SRQ_LIMIT_REACHED, when a message leaves fewer requests than `limit`.
    bool arm_srq(std::uint32_t srqn, std::uint32_t limit);

    bool attach_multicast(std::uint32_t qpn, const Gid& group);
    bool detach_multicast(std::uint32_t qpn, const Gid& group);

private:
    class State;

    State& state_;
};

}  // namespace verbsim::hardware::roce
