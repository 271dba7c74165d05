// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/workqueue.h"

namespace verbsim::kernel {

/// `system_wq`, `system_highpri_wq` and so on.
enum class SystemQueue : unsigned char {
    normal,
    highpri,
    long_running,
    unbound,
    freezable,
    power_efficient,
    freezable_power_efficient,
    bh,
    bh_highpri,
};

workqueue_struct* const& system_queue(SystemQueue which);

/// A queue that Linux makes as it boots, and that is never destroyed. Unlike `alloc_workqueue` this cannot sleep, so
/// an arena part's constructor, which runs in whatever context first needs the part, may call it.
workqueue_struct* make_permanent_queue(const char* name, unsigned flags, int max_active);

}  // namespace verbsim::kernel
