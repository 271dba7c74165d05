// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <utility>

#include "core/kernel/faults.hpp"

namespace verbsim::sim {

/// While it lives, every run follows its plan: to inject one fault or, with none, to list the fault points that it
/// meets.
class Injection {
public:
    Injection(std::optional<kernel::faults::Fault> fault, int shallow_image, bool is_for_workload = false)
        : plan_{fault, shallow_image, is_for_workload}, outer_(std::exchange(kernel::faults::plan, &plan_)) {}
    Injection(const Injection&) = delete;
    Injection& operator=(const Injection&) = delete;
    ~Injection() { kernel::faults::plan = outer_; }

    /// As the latest run left it.
    [[nodiscard]] const kernel::faults::Plan& plan() const { return plan_; }

private:
    kernel::faults::Plan plan_;
    kernel::faults::Plan* outer_;
};

}  // namespace verbsim::sim
