// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "drivers/mock/objects.hpp"

/// What makes a mock device an iWARP one: the ops that iw_cm calls, and iWARP's QP states. It follows siw.
namespace verbsim::drivers::iwarp {

/// Adds the `iw_*` ops, and what iw_cm tells the port mapper of the device.
void describe(ib_device& device, const mock::Driver& driver, ib_device_ops& ops);

// Call these two under the adapter's Guard.

int modify_qp(transport::QueuePair& queue_pair, const ib_qp_attr& changes, int mask);
/// Ends the QP's connection, and waits until neither that nor iw_cm refers to the QP. It drops `held` meanwhile.
void retire_qp(transport::QueuePair& queue_pair, Guard& held, Call call);

}  // namespace verbsim::drivers::iwarp
