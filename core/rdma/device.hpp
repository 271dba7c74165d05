// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/device.h"
#include "core/base/arena.hpp"
#include "core/base/call.hpp"

/// Devices, as the rest of verbsim needs them beyond core/abi/rdma/device.h.
namespace verbsim::rdma {

/// `ib_wq`.
workqueue_struct* const& core_queue();
/// `ib_comp_wq` and `ib_comp_unbound_wq`.
workqueue_struct* const& completion_queue(bool unbound);

/// In order of registration, with no reference taken and no switch point.
arena::Vector<ib_device*> registered_devices();

/// `rdma dev set NAME name NEW`: 0 or -EEXIST. The clients are told.
int rename_device(ib_device& device, const char* name);

/// The link types that drivers have registered, oldest first.
arena::Vector<const rdma_link_ops*> link_types();
/// `rdma link add NAME type TYPE netdev INTERFACE`.
int add_link(const rdma_link_ops& type, const char* name, net_device& interface);

/// For when no module is left: reports the references that they kept, and drops them, so that the device can go.
void reclaim_references(ib_device& device);

/// `rdma_restrack_add` for an object that is no verbs object, such as a connection's identifier.
void track_resource(ib_device& device, rdma_restrack_entry& entry);
/// `rdma_restrack_begin_del`, for an object whose destruction may yet fail.
void hide_resource(rdma_restrack_entry& entry, Call call);

}  // namespace verbsim::rdma
