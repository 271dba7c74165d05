// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/fuzz/step_observer.hpp"

#include "core/base/export.hpp"

namespace verbsim::sim {
namespace {

void announce_step(int position) {
    if (step_observer != nullptr) {
        step_observer->on_workload_step(position);
    }
}

}  // namespace

VERBSIM_EXPORT_AS(verbsim_announce_step, announce_step);

}  // namespace verbsim::sim
