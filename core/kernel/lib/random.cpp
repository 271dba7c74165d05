// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <cstring>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::kernel {

extern "C" unsigned long long get_random_u64() {
    engine::get().note_progress();
    return engine::get().entropy();
}

extern "C" void get_random_bytes(void* buffer, std::size_t bytes) {
    check::module_access(buffer, bytes, check::Access::write, caller());
    for (std::size_t done = 0; done < bytes; done += sizeof(std::uint64_t)) {
        const std::uint64_t bits = get_random_u64();
        std::memcpy(static_cast<char*>(buffer) + done, &bits, std::min(sizeof(bits), bytes - done));
    }
}

VERBSIM_EXPORT(get_random_u64);
VERBSIM_EXPORT(get_random_bytes);

}  // namespace verbsim::kernel
