// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <vector>

#include "core/check/memory/heap.hpp"

namespace verbsim::check {

/// Those of `blocks` that a tree's kernel can still find: from its static data, from a live block that is not among
/// them, or through a pending timer or the like. Any word that has the value of a pointer into one counts. Both lists
/// are in order of address.
///
/// For blocks that are newer than the snapshot, it reads only the memory that has been written since.
std::vector<const Block*> reachable_among(std::span<const Block* const> blocks);

}  // namespace verbsim::check
