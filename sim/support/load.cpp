// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/support/load.hpp"

#include <sys/times.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

namespace verbsim::sim {

double OthersLoad::cpu_seconds() {
    // The columns are user, nice, system, idle, iowait, irq, softirq and steal.
    constexpr std::array is_busy{true, true, true, false, false, true, true, true};
    std::ifstream totals("/proc/stat");
    std::string label;
    totals >> label;
    double ticks = 0;
    for (const bool counts : is_busy) {
        double column = 0;
        totals >> column;
        ticks += counts ? column : 0;
    }
    tms own{};
    times(&own);
    ticks -= static_cast<double>(own.tms_utime + own.tms_stime + own.tms_cutime + own.tms_cstime);
    return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

double OthersLoad::processors() const {
    // The counts go up in ticks, of which a very short time may hold one too many.
    constexpr double shortest_seconds = 0.2;
    return std::max(cpu_seconds() - start_seconds_, 0.0) / std::max(stopwatch_.seconds(), shortest_seconds);
}

}  // namespace verbsim::sim
