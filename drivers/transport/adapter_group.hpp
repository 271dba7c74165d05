// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/arena.hpp"

namespace verbsim::drivers::transport {

class Adapter;

/// Adapters that share one Guard, so that on real threads one can work on another's queues.
///
/// There, a thread that posts does the work itself (see `Adapter::DoorbellLock`). While the fabric has no faults and no
/// tap, frames between members bypass it, and most messages need no frames at all (see shortcut.cpp). On fibers there
/// are no groups: the search must be able to interleave every step.
struct AdapterGroup {
    /// Guards all the rest, and each member.
    unsigned guard = 0;
    /// Those that are started.
    arena::Vector<Adapter*> members;
    /// Counts what may part two QPs: a change to one, its end, and an adapter's coming or going.
    std::uint64_t changes = 1;
    /// The Guard's holder holds a DoorbellLock, and will look at those of `pending` before it lets go.
    bool in_doorbell = false;
    arena::Vector<Adapter*> pending;
    /// Where bytes pass between two address spaces that are not ours. Empty until it is needed.
    arena::Vector<std::byte> staging;
};

/// The group for all mock devices; null on fibers.
AdapterGroup* machine_group();

}  // namespace verbsim::drivers::transport
