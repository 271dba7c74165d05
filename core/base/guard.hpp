// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>

namespace verbsim {

/// True while tasks are real threads. The threaded engine sets it before it starts its first.
inline bool threads_are_real = false;

/// Holds the word that guards a primitive's or a subsystem's own state against other real threads; on fibers it
/// costs one branch. It is no simulated lock: while it is held, never reach a switch point, park, or call a module.
class Guard {
public:
    explicit Guard(unsigned& word) : word_(word) { lock(); }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() { unlock(); }

    void lock() {
        if (threads_are_real && std::atomic_ref(word_).exchange(1, std::memory_order_acquire) != 0) {
            contend();
        }
    }

    void unlock() {
        if (threads_are_real) {
            std::atomic_ref(word_).store(0, std::memory_order_release);
        }
    }

private:
    void contend();

    unsigned& word_;
};

}  // namespace verbsim
