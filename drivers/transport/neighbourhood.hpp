// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/arena.hpp"

namespace verbsim::drivers::transport {

class Adapter;

/// Adapters that share one Guard, so that on real threads one can work on another's queues.
///
/// There, a thread that posts does the work itself (see `Adapter::Errand`). While the fabric has no faults and no tap,
/// frames between neighbours bypass it, and most messages need no frames at all (see shortcut.cpp). On fibers none of
/// this happens: the search must be able to interleave every step.
struct Neighbourhood {
    /// Guards all the rest, and each member.
    unsigned guard = 0;
    /// Those that are started.
    arena::Vector<Adapter*> members;
    /// Counts what may part two QPs: a change to one, its end, and an adapter's coming or going.
    std::uint64_t changes = 1;
    /// The Guard's holder is on an errand, and will look at those of `rung` before it lets go.
    bool on_errand = false;
    arena::Vector<Adapter*> rung;
    /// Where bytes pass between two address spaces that are not ours. Empty until it is needed.
    arena::Vector<std::byte> staging;
};

}  // namespace verbsim::drivers::transport
