// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <memory>

#include "drivers/profile.hpp"
#include "drivers/transport/shared_queue.hpp"

/// What a mock device says to a process: rxe's user ABI for RoCE, and siw's for iWARP, so that their providers serve.
namespace verbsim::drivers::user {

template <class Queue>
using Owned = std::unique_ptr<Queue>;

/// The driver's private part of each command. A member that makes a queue also tells the process where to map it.
///
/// Each gives 0 or a negative errno, and may sleep, as may the end of a queue: neither happens under a Guard.
class Abi {
public:
    /// Sets the driver's id, the ABI's version and the data-path commands that the provider sends.
    virtual void describe(ib_device& device, ib_device_ops& ops) const = 0;

    virtual int answer_context(const ib_device& /*device*/, ib_udata& /*udata*/) const { return 0; }
    virtual int answer_ah(std::uint32_t /*number*/, ib_udata& /*udata*/) const { return 0; }
    /// It may change the low byte of the keys.
    virtual int answer_mr(ib_mr& /*mr*/, ib_udata& /*udata*/) const { return 0; }

    virtual int make_cq(ib_cq& cq, std::uint32_t entries, ib_udata& udata,
                        Owned<transport::SharedCompletions>& completions) const = 0;
    /// It raises `capacity` to what the queues hold. A QP with an SRQ gets no receive queue.
    virtual int make_qp(ib_qp& qp, ib_qp_cap& capacity, ib_udata& udata, Owned<transport::SharedSends>& sends,
                        Owned<transport::SharedReceives>& receives) const = 0;
    virtual int make_srq(const ib_srq_attr& size, ib_udata& udata,
                         Owned<transport::SharedReceives>& receives) const = 0;

    // To resize a queue, make a second and then, under the Guard, move the entries over.
    virtual int remake_cq(ib_cq& cq, std::uint32_t entries, ib_udata& udata,
                          Owned<transport::SharedCompletions>& completions) const = 0;
    virtual int remake_srq(const ib_srq_attr& size, ib_udata& udata,
                           Owned<transport::SharedReceives>& receives) const = 0;
    /// False, and nothing moves, if there are more than `most`.
    virtual bool move_entries(transport::SharedCompletions& /*from*/, transport::SharedCompletions& /*to*/,
                              std::uint32_t /*most*/) const {
        return false;
    }
    virtual bool move_entries(transport::SharedReceives& /*from*/, transport::SharedReceives& /*to*/,
                              std::uint32_t /*most*/) const {
        return false;
    }

protected:
    ~Abi() = default;
};

const Abi& rxe_abi();
const Abi& siw_abi();

inline const Abi& abi_of(const Traits& traits) {
    return traits.transport == Transport::iwarp ? siw_abi() : rxe_abi();
}

/// Adds the ops for contexts and mappings, and calls the ABI's `describe`.
void describe(ib_device& device, const Traits& traits, ib_device_ops& ops);

}  // namespace verbsim::drivers::user
