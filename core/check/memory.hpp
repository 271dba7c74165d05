// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/call.hpp"
#include "core/base/machine.hpp"

/// The memory checker, as primitives see it. Only `module_access` can be a switch point.
namespace verbsim::check {

enum class Access : std::uint8_t { read, write };

/// Whether modules are built to call the checker at each access.
inline bool needs_hooks() {
    return checks_are_on;
}

namespace detail {
bool check_heap_access(const void* address, std::size_t bytes, Access access, Call call);
bool check_variable_access(const void* address, std::size_t bytes, Access access, Call call);
}  // namespace detail

/// Reports a use after free or an overrun, and says false for one. A freed block keeps its contents, so the caller
/// may go on. A primitive calls this on the caller's object after each switch point and each wait.
inline bool use(const void* address, std::size_t bytes, Access access, Call call) {
    const Area& heap = machine().heap;
    if (!checks_are_on) {
        return true;
    }
    return heap.offset_of(address) < heap.capacity() ? detail::check_heap_access(address, bytes, access, call)
                                                     : detail::check_variable_access(address, bytes, access, call);
}

template <class T>
bool use(const T* object, Call call) {
    return use(object, sizeof(T), Access::write, call);
}

/// `use` for bytes that verbsim reads or writes on a module's behalf, as in memcpy: the race and livelock
/// detectors see them too, and it can be a switch point. Use it for any structure that has no lock of its own.
bool module_access(const void* address, std::size_t bytes, Access access, Call call);

template <class T>
bool module_access(const T* object, Access access, Call call) {
    return module_access(object, sizeof(T), access, call);
}

/// Ends the run if an object that a module names lies in a stack frame that has returned.
void expect_live_frame(const void* object, Call call);

/// The kernel holds on to `object` until `deactivate`: freeing it, leaving its stack frame, or unloading the module
/// that holds it or `function`, is a use after free. `what` completes "holds ...": "a pending timer".
void activate(const void* object, const char* what, const void* function, Call call);
void deactivate(const void* object);
/// Whether the memory has been freed, or belongs to a module that has been unloaded.
bool is_gone(const void* address);

}  // namespace verbsim::check
