// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/call.hpp"

namespace verbsim {

[[gnu::noinline, gnu::no_sanitize_address]] Site detail::past_glue(Site site) {
    // A frame starts with its caller's frame pointer and its return address.
    const auto* frame = static_cast<const Site*>(__builtin_frame_address(0));
    while (frame[1] != site) {
        frame = reinterpret_cast<const Site*>(frame[0]);
    }
    while (is_glue(frame[1])) {
        frame = reinterpret_cast<const Site*>(frame[0]);
    }
    return frame[1];
}

}  // namespace verbsim
