// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>

#include "core/base/arena.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::rdma {

/// Not in Linux, and set by `exec` alone: it is called, and may sleep, before a connection request that came at
/// `arrival` is matched to a listener.
struct RequestHook {
    void (*function)(engine::Nanoseconds arrival, const std::function<bool()>& has_listener) = nullptr;
};

template <class Condition>
void call_request_hook(engine::Nanoseconds arrival, Condition has_listener) {
    if (const RequestHook* hook = arena::part_if_started<RequestHook>()) {
        hook->function(arrival, std::ref(has_listener));
    }
}

}  // namespace verbsim::rdma
