// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace verbsim::kernel::fabric {

/// Sees each frame as it leaves the switch, whether or not anyone listens. A run goes the same way with and without.
class Tap {
public:
    virtual ~Tap() = default;
    /// Called under the fabric's Guard.
    virtual void on_frame(std::uint64_t time_ns, std::span<const std::byte> frame) = 0;
};

/// It belongs to the host, like the machine's sink, and changes only between runs.
inline Tap* tap = nullptr;

}  // namespace verbsim::kernel::fabric
