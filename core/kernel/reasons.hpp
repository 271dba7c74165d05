// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <fmt/core.h>

#include <string>

#include "core/base/arena.hpp"
#include "core/base/call.hpp"

/// Why a program's call or request failed. Only `exec` listens, and without a listener no text is made. Nothing here is
/// a switch point, and all of it may be called under a Guard.
namespace verbsim::kernel {

class ReasonListener {
public:
    /// The current task's call is about to fail.
    virtual void on_refusal(std::string rule) = 0;
    /// The same on a Linux tree, where all that is known is the place that came up with this error number.
    virtual void on_error_number(int error, Site site) = 0;
    /// The current task has made an object, whose requests will be told of by its address.
    virtual void on_created(const void* object) = 0;
    /// A Linux tree gives no object, but a place.
    virtual void on_failed_request(const void* object, std::string what, Site site) = 0;

protected:
    ~ReasonListener() = default;
};

struct Reasons {
    ReasonListener* listener = nullptr;
};

inline ReasonListener* reason_listener() {
    const Reasons* reasons = arena::part_if_started<Reasons>();
    return reasons != nullptr ? reasons->listener : nullptr;
}

/// Gives `result`, which is an error number or false.
template <class Result, class... Values>
Result refuse(Result result, fmt::format_string<Values...> rule, Values&&... values) {
    if (ReasonListener* listener = reason_listener()) {
        listener->on_refusal(fmt::format(rule, std::forward<Values>(values)...));
    }
    return result;
}

/// Whether `value` is at most `limit`. If not, that is the reason.
inline bool is_within(const char* name, std::int64_t value, std::int64_t limit) {
    return value <= limit || refuse(false, "{} {} is over {}", name, value, limit);
}

}  // namespace verbsim::kernel
