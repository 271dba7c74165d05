// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/neighbourhood.hpp"

#include "drivers/transport/adapter.hpp"

namespace verbsim::drivers::transport {
namespace {

/// What is left after so many steps goes to the adapters' tasks, so that a post stays short.
constexpr unsigned steps_per_errand = 16;

}  // namespace

void Adapter::Errand::run() {
    Neighbourhood& neighbours = *neighbours_;
    unsigned steps_left = steps_per_errand;
    // A step may ring any adapter, also one that comes earlier.
    for (std::size_t index = 0; index < neighbours.rung.size() && steps_left != 0;) {
        Adapter& adapter = *neighbours.rung[index++];
        if (!adapter.inbox_.empty() || !adapter.scheduled_.empty()) {
            adapter.step();
            --steps_left;
            index = 0;
        }
    }
    neighbours.on_errand = false;
    for (Adapter* adapter : neighbours.rung) {
        adapter->rung_ = false;
        if (adapter->has_work() || (!adapter->timers_.empty() && adapter->next_deadline() < adapter->sleeps_until_)) {
            adapter->ring();
        }
    }
    neighbours.rung.clear();
}

Adapter* Adapter::member_at(const kernel::MacAddress& address) const {
    Adapter* found = nullptr;
    for (Adapter* member : neighbours_->members) {
        // Two adapters on one interface each get a copy, which is the fabric's job.
        if (member->has_address(address) && member->pkey() == pkey() && std::exchange(found, member) != nullptr) {
            return nullptr;
        }
    }
    return found;
}

Adapter* Adapter::neighbour(const kernel::MacAddress& address) const {
    Adapter* found = threads_are_real && neighbours_ != nullptr ? member_at(address) : nullptr;
    return found != nullptr && can_bypass_fabric(*found) ? found : nullptr;
}

}  // namespace verbsim::drivers::transport
