// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <map>

#include "sim/reader/explanation.hpp"

namespace verbsim::sim::reader {

/// The kernel's warnings that a WQ_MEM_RECLAIM workqueue, or a task that reclaims memory, flushes a workqueue without
/// that flag: each different one once, by its offset in a normalised log.
std::map<std::size_t, Explanation> read_flush_warnings(std::string_view text);

}  // namespace verbsim::sim::reader
