// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/kernel/waiters.hpp"

namespace verbsim::drivers::mock {

/// An interrupt line: its handler runs in hard-interrupt context at some time after `raise`, and never twice at once.
/// Call the members under the Guard on `guard`.
class Interrupt {
public:
    /// The handler runs with no Guard held.
    Interrupt(const char* name, unsigned& guard, void (*handler)(void* context), void* context)
        : name_(name), guard_(guard), handler_(handler), context_(context) {}

    void raise();
    /// Waits until what has been raised so far is handled. It drops `held` meanwhile.
    void synchronize(Guard& held, Call call);
    /// Waits until nothing is raised or running, after which the line may be freed.
    void quiesce(Guard& held, Call call);

private:
    static void serve(void* interrupt);
    void wait_for(Guard& held, std::uint64_t count, Call call);

    const char* name_;
    unsigned& guard_;
    void (*handler_)(void* context);
    void* context_;
    std::uint64_t raised_ = 0;
    std::uint64_t handled_ = 0;
    verbsim_waiters waiters_{};
};

}  // namespace verbsim::drivers::mock
