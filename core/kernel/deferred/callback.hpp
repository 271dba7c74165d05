// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/call.hpp"

namespace verbsim::kernel {

/// The kernel's `dispatcher` calling a module's `function`, placed at the first line of that function.
template <class Function>
Call call_into(const char* dispatcher, Function* function) {
    // A site is a return address, which points past the instruction that it stands for.
    return {dispatcher, reinterpret_cast<Site>(function) + 1};
}

/// What a task holds and masks before it calls a module's function, which must leave all that as it was.
class CallbackFrame {
public:
    CallbackFrame();

    /// Reports a difference and undoes it. `occasion` is as for `check::expect_no_locks`.
    void check_return(const char* occasion, Call call) const;

private:
    int locks_;
    int preempt_depth_;
    int bh_depth_;
    bool irqs_off_;
};

}  // namespace verbsim::kernel
