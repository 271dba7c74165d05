// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/call.hpp"

namespace verbsim::check {

/// The terms on which a subsystem calls a function that a module gave it.
struct Terms {
    /// Completes "inside ...", with the function's name after it: "the driver's".
    const char* owner;
    /// The rule that forbids it to sleep, as a sentence. Null if it may.
    const char* no_sleep_rule = nullptr;
    /// It may not call back into its own callers.
    bool defers_callbacks = false;
};

/// Marks the current task as inside such a function, for as long as this lives. No member is a switch point.
class Obligation {
public:
    Obligation(const Terms& terms, const char* function, Call entry);
    Obligation(const Obligation&) = delete;
    Obligation& operator=(const Obligation&) = delete;
    ~Obligation();

    /// The current task's, or null.
    static const Obligation* innermost();
    /// Reports a `contract` finding if any of the current task's obligations forbids `call` to sleep.
    static void check_sleep(Call call);

    const Terms& terms;
    const char* const function;
    /// The call that led to the function.
    const Origin entry;

private:
    const Obligation* outer_;
};

}  // namespace verbsim::check
