// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "core/kernel/reasons.hpp"
#include "drivers/transport/queue_pair.hpp"

/// Why a request fails, for `exec`. Use it under the adapter's Guard.
namespace verbsim::drivers::transport {

/// Why a key does not open that range. `kind` is "lkey" or "rkey", and `range` is what the range is called.
std::string why_closed(const QueuePair& queue_pair, Accessor accessor, const char* kind, std::uint32_t key,
                       const char* range, std::uint64_t iova, std::uint64_t length, unsigned rights);
/// The same for the first element of a list that is not open.
std::string why_closed(const QueuePair& queue_pair, Accessor accessor, std::span<const ib_sge> list, unsigned rights);

/// Tells of a request that is ending with an error other than a flush.
void explain_send(const QueuePair& queue_pair, const SendRequest& request, ib_wc_status status);
void explain_receive(const QueuePair& queue_pair, ib_wc_status status);

}  // namespace verbsim::drivers::transport
