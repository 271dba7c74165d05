// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/guard.hpp"

#include <sched.h>

namespace verbsim {

void Guard::contend() {
    constexpr int spins_before_yield = 64;
    const std::atomic_ref word(word_);
    for (int spins = 0; word.load(std::memory_order_relaxed) != 0 || word.exchange(1, std::memory_order_acquire) != 0;
         ++spins) {
        if (spins >= spins_before_yield) {
            sched_yield();
        }
    }
}

}  // namespace verbsim
