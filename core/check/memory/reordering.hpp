// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

#include "core/base/call.hpp"

namespace verbsim::check {

/// Why a load has missed a store.
struct Reordering {
    /// What `first` and `second` are.
    enum class Type : std::uint8_t {
        loads,
        /// Loads of what a device writes.
        loads_of_dma,
        stores,
        store_and_load,
        /// A store, and the register access that makes a device read it.
        device_read,
        /// The store and the load themselves, with no barrier on the way from one to the other.
        unordered,
    };

    Type type;
    Origin load;
    Origin missed_store;
    /// In the order in which they ran. The second has taken effect first.
    Origin first;
    Origin second;
};

/// Lets later findings say what was reordered, and which barrier would forbid that.
void note_reordering(const Reordering& reordering);

}  // namespace verbsim::check
