// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/abi/lockdep.h"

/// How long each class of lock is waited for and held. It is for real threads with the checks off, where it takes the
/// validator's place in the locking paths; its records are the host's, and outlast any number of runs.
namespace verbsim::kernel {

struct LockTime {
    std::string name;
    std::uint64_t acquisitions = 0;
    /// Those that found it taken.
    std::uint64_t contentions = 0;
    std::uint64_t wait_ns = 0;
    std::uint64_t longest_wait_ns = 0;
    std::uint64_t hold_ns = 0;
    std::uint64_t longest_hold_ns = 0;
};

/// Change it only between runs.
inline bool locks_are_timed = false;

/// Between runs: gives each class that has been taken, and forgets them.
std::vector<LockTime> collect_lock_times();

std::uint64_t lock_clock_ns();
/// `waited_since_ns` is 0 if the lock was free.
void note_lock_taken(const lockdep_map& map, std::uint64_t waited_since_ns);
void note_lock_dropped(const lockdep_map& map);

}  // namespace verbsim::kernel
