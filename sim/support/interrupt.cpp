// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/support/interrupt.hpp"

#include <csignal>

namespace verbsim::sim {
namespace {

volatile std::sig_atomic_t signalled = 0;

}  // namespace

void catch_interrupts() {
    struct sigaction action {};
    action.sa_handler = [](int /*signal*/) { signalled = 1; };
    action.sa_flags = SA_RESTART | SA_ONSTACK;
    sigaction(SIGTERM, &action, nullptr);
    action.sa_flags |= static_cast<int>(SA_RESETHAND);
    sigaction(SIGINT, &action, nullptr);
}

bool interrupted() {
    return signalled != 0;
}

}  // namespace verbsim::sim
