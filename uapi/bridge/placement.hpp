// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sched.h>

#include <cstdint>

namespace verbsim::uapi::bridge {

/// Keeps the calling thread where a steady stream of doorbells is served best. The host's scheduler, left alone, wakes
/// it beside a client that spins, and then both ends of a connection queue for one core.
class Placement {
public:
    Placement();
    Placement(const Placement&) = delete;
    Placement& operator=(const Placement&) = delete;
    ~Placement();

    /// A caller that pauses between doorbells sleeps through each, so its core is free. One in a hurry spins on it.
    void note_write(int callers_cpu, bool hurried);

private:
    enum class Side : std::uint8_t { anywhere, beside, apart };

    void move(Side side);

    cpu_set_t allowed_{};
    Side side_ = Side::anywhere;
    int cpu_ = -1;
    /// Writes in a row from that CPU, and how many of the latest were hurried.
    int streak_ = 0;
    int haste_ = 0;
};

}  // namespace verbsim::uapi::bridge
