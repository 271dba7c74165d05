// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string>

#include "core/base/call.hpp"
#include "core/base/kind.hpp"

namespace verbsim {
struct Finding;
}

namespace verbsim::check {

/// Hands a finding to the machine's sink and returns its position in the run. If it has an `object` on the heap, the
/// stacks that allocated and freed that object are added.
int report(Finding&& finding);

/// The same for a finding that is one sentence about the current task's call. The run goes on.
void report(Kind kind, std::string summary, Call call);

/// For things that one place has leaked, oldest first. Each way to that place is reported with the first origin that
/// came that way, which is also that of the first evidence.
void report_leak(Finding finding, std::span<const Origin> origins);

/// For a WARN(). One in the user's code, after a time-out that the search made come early, is only giving up.
void report_warn(std::string summary, Call call);

/// For a finding that the machine cannot survive: the run ends here.
[[noreturn]] void report_fatal(Kind kind, std::string summary, Call call);

}  // namespace verbsim::check
