// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <pthread.h>

#include <cstddef>
#include <span>

namespace verbsim::engine {

/// The stack that the host gave the calling thread.
inline std::span<std::byte> own_stack() {
    pthread_attr_t attributes;
    void* start = nullptr;
    std::size_t bytes = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
    return {static_cast<std::byte*>(start), bytes};
}

}  // namespace verbsim::engine
