// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/fs/process.hpp"

#include <atomic>

#include "core/base/export.hpp"
#include "core/kernel/sched/thread.hpp"

namespace verbsim::kernel {
namespace {

struct Credentials {
    std::atomic<std::uint64_t> last = 0;
};

Process* current_process_if_any() {
    const Thread* thread = current_thread_if_any();
    return thread != nullptr && thread->user_memory != nullptr ? thread->user_memory->as_process() : nullptr;
}

}  // namespace

Process::Process() : verbsim_process{.privileged = 1}, credentials(++arena::part<Credentials>().last) {}

void Process::release_core_data() {
    if (void* data = std::exchange(core_data, nullptr)) {
        on_exit(data);
    }
}

Process& current_process() {
    return *current_process_if_any();
}

std::uint64_t current_credentials() {
    const Process* process = current_process_if_any();
    return process != nullptr ? process->credentials : 0;
}

bool is_privileged() {
    const Process* process = current_process_if_any();
    return process == nullptr || process->privileged != 0;
}

extern "C" verbsim_process* verbsim_current_process() {
    return current_process_if_any();
}

VERBSIM_EXPORT(verbsim_current_process);

}  // namespace verbsim::kernel
