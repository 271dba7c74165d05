// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::sim {

class StepObserver {
public:
    virtual ~StepObserver() = default;
    /// The current task starts the workload's step at this position or, with -1, to remove what the steps have left.
    virtual void on_workload_step(int position) = 0;
};

/// If not null, the interpreter tells it of each step.
inline StepObserver* step_observer = nullptr;

}  // namespace verbsim::sim
