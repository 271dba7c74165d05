// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

namespace verbsim::drivers::transport {

/// What an adapter has done since it was made. A message that takes the shortcut counts as its packets would have.
struct Counters {
    std::uint64_t packets_sent = 0;
    std::uint64_t packets_received = 0;
    /// Of the former, those for which the interface was down.
    std::uint64_t packets_unsent = 0;
    std::uint64_t responses_received = 0;
    std::uint64_t duplicate_requests = 0;
    std::uint64_t early_requests = 0;
    std::uint64_t rnr_naks_sent = 0;
    std::uint64_t rnr_naks_received = 0;
    std::uint64_t sequence_naks_received = 0;
    std::uint64_t retries = 0;
    std::uint64_t retries_exhausted = 0;
    std::uint64_t rnr_retries_exhausted = 0;
    std::uint64_t sends_completed = 0;
    std::uint64_t receives_completed = 0;
    std::uint64_t link_losses = 0;
};

}  // namespace verbsim::drivers::transport
