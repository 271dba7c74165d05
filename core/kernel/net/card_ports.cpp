// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Where a core has its own network stack, the simulated kernel's `ethN` only tells card N how its port stands.
#include <algorithm>

#include "core/abi/cards.h"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/kernel/net/interfaces.hpp"

namespace verbsim::kernel {

extern "C" void verbsim_set_port(unsigned number, const unsigned char* mac, unsigned mtu, int passes_traffic) {
    constexpr unsigned long no_carrier = 1UL << __LINK_STATE_NOCARRIER;
    Interfaces& state = interfaces();
    const Guard guard(state.guard);
    while (state.all.size() <= number) {
        state.all.push_back(arena::create<Interface>(static_cast<unsigned>(state.all.size())));
    }
    Interface& port = *state.all[number];
    if (!std::equal(mac, mac + ETH_ALEN, port.mac.begin())) {
        std::copy_n(mac, ETH_ALEN, port.mac.begin());
    }
    __atomic_store_n(&port.mtu, mtu, __ATOMIC_RELAXED);
    __atomic_store_n(&port.state, passes_traffic != 0 ? port.state & ~no_carrier : port.state | no_carrier,
                     __ATOMIC_RELAXED);
}
VERBSIM_EXPORT(verbsim_set_port);

}  // namespace verbsim::kernel
