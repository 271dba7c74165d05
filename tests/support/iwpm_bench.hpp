// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string>
#include <vector>

namespace verbsim::test {

struct IwpmVerdict {
    /// Some message of the datagram has a handler, and all the attributes that it needs.
    bool well_formed = false;
    /// The kernel sent something back.
    bool answered = false;
    /// What is wrong with the kernel's reaction; empty if nothing is.
    std::string fault;
};

/// A valid datagram of each kind that a daemon sends. The answers fit the requests that `feed_iwpm` has waiting.
std::vector<std::vector<unsigned char>> iwpm_samples();

/// Sends a datagram to the port mapper of a fresh machine with every iwpm fix, in which a mapping is recorded and a
/// registration, a mapping and a query wait for their answers. No datagram may cause a finding. One that a second,
/// plain parser calls malformed must get errors or silence, end no request and change nothing.
IwpmVerdict feed_iwpm(std::span<const unsigned char> datagram);

}  // namespace verbsim::test
