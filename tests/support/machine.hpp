// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <vector>

#include "core/base/finding.hpp"
#include "core/base/fixes.hpp"

namespace verbsim::test {

/// Runs `body` as the first task of a fresh machine, preempting nothing, and gives the findings. A body that hangs is
/// dropped with whatever its stack owns.
std::vector<Finding> run_in_machine(std::function<void()> body, Fixes fixes = {});
/// The same, with any task as likely as any other to run at each step.
std::vector<Finding> run_at_random(std::function<void()> body, Fixes fixes, std::uint64_t seed);

}  // namespace verbsim::test
