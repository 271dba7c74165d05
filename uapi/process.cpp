// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/process.hpp"

#include "core/kernel/sched/thread.hpp"

namespace verbsim::uapi {

Process& current_process() {
    return static_cast<Process&>(*kernel::current_thread().user_memory);
}

}  // namespace verbsim::uapi
