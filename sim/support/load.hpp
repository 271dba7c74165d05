// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/support/stopwatch.hpp"

namespace verbsim::sim {

/// How much of the host other processes, and other guests of its hypervisor, have used since this was made.
class OthersLoad {
public:
    /// The mean number of processors.
    [[nodiscard]] double processors() const;

private:
    static double cpu_seconds();

    Stopwatch stopwatch_;
    double start_seconds_ = cpu_seconds();
};

}  // namespace verbsim::sim
