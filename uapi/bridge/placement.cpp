// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/placement.hpp"

#include <algorithm>

namespace verbsim::uapi::bridge {

Placement::Placement() {
    sched_getaffinity(0, sizeof(allowed_), &allowed_);
}

Placement::~Placement() {
    move(Side::anywhere);
}

void Placement::note_write(int callers_cpu, bool hurried) {
    constexpr int steady = 16;
    haste_ = std::clamp(haste_ + (hurried ? 1 : -1), 0, steady);
    streak_ = callers_cpu == cpu_ ? std::min(streak_ + 1, steady) : 0;
    cpu_ = callers_cpu;
    if (streak_ < steady || cpu_ < 0 || cpu_ >= CPU_SETSIZE || !CPU_ISSET(cpu_, &allowed_) ||
        CPU_COUNT(&allowed_) < 2) {
        move(Side::anywhere);
    } else if (haste_ == 0) {
        move(Side::beside);
    } else if (haste_ == steady) {
        move(Side::apart);
    }
}

void Placement::move(Side side) {
    if (side == side_) {
        return;
    }
    side_ = side;
    cpu_set_t cpus = allowed_;
    if (side == Side::beside) {
        CPU_ZERO(&cpus);
        CPU_SET(cpu_, &cpus);
    } else if (side == Side::apart) {
        CPU_CLR(cpu_, &cpus);
    }
    sched_setaffinity(0, sizeof(cpus), &cpus);
}

}  // namespace verbsim::uapi::bridge
