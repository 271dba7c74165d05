// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/time.h"
#include "core/base/arena.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::rdma {

/// How long a connection request waits for a listener before it is refused. Real programs need some: one that tells its
/// peer to connect and then listens is in time between two hosts, but not where both ends share a busy CPU.
struct ListenerPatience {
    engine::Nanoseconds ns = 0;
};

inline engine::Nanoseconds& listener_patience_ns() {
    return arena::part<ListenerPatience>().ns;
}

/// Sleeps until `listens()`, or until a request that came at `arrival` has waited long enough.
template <class Condition>
void await_listener(engine::Nanoseconds arrival, Condition listens) {
    constexpr unsigned long period_us = 1000;
    const engine::Nanoseconds patience = listener_patience_ns();
    while (patience != 0 && !listens() && engine::get().now() < arrival + patience) {
        usleep_range(period_us, period_us);
    }
}

}  // namespace verbsim::rdma
