// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "core/engine/observer.hpp"

namespace verbsim::check {

/// Reports a `deadlock` if some of the tasks wait for one another, whatever the rest are doing.
bool report_wait_cycle(std::span<engine::Task* const> tasks);

/// Reports a run that cannot end as a `deadlock` or a `livelock`.
void report_stall(engine::Stall stall, std::span<engine::Task* const> tasks);

}  // namespace verbsim::check
