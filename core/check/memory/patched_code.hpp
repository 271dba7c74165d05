// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <utility>

#include "core/base/arena.hpp"
#include "core/base/call.hpp"

namespace verbsim::check {

/// An arena part: the code of a tree's core that comes from patched files. The loader fills it before the snapshot.
struct PatchedCode {
    /// Starts and ends.
    arena::Vector<std::pair<Site, Site>> ranges;
};

/// Whether the memory model may reorder an access there. The rest of a core is sequentially consistent.
inline bool is_reordered(Site site) {
    if (machine().owner_of(site) == Owner::user) {
        return true;
    }
    const auto* patched = arena::part_if_started<PatchedCode>();
    return patched != nullptr && std::any_of(patched->ranges.begin(), patched->ranges.end(), [site](const auto& range) {
               return range.first < site && site <= range.second;
           });
}

}  // namespace verbsim::check
