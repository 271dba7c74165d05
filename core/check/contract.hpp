// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/call.hpp"
#include "core/base/machine.hpp"

namespace verbsim::check {

/// The rules under which a subsystem calls a function that a module gave it.
struct Contract {
    /// Completes "inside ...", with the function's name after it: "the driver's".
    const char* owner;
    /// The rule that forbids it to sleep, as a sentence. Null if it may.
    const char* no_sleep_rule = nullptr;
    /// It may not call back into its own callers.
    bool defers_callbacks = false;
};

/// If not, such a function is simply called.
inline bool enforces_contracts() {
    return checks_are_on;
}

/// Marks the current task as inside such a function, for as long as this lives. No member is a switch point.
class ContractScope {
public:
    ContractScope(const Contract& contract, const char* function, Call entry);
    ContractScope(const ContractScope&) = delete;
    ContractScope& operator=(const ContractScope&) = delete;
    ~ContractScope();

    /// The current task's, or null.
    static const ContractScope* innermost();
    /// Reports a `contract` finding if any of the current task's contracts forbids `call` to sleep.
    static void check_sleep(Call call);

    const Contract& contract;
    const char* const function;
    /// The call that led to the function.
    const Origin entry;

private:
    const ContractScope* outer_;
};

}  // namespace verbsim::check
