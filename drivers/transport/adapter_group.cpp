// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/adapter_group.hpp"

#include "drivers/transport/adapter.hpp"

namespace verbsim::drivers::transport {
namespace {

/// What is left after so many steps goes to the adapters' tasks, so that a post stays short.
constexpr unsigned steps_per_doorbell = 16;

}  // namespace

AdapterGroup* machine_group() {
    return engine::is_deterministic() ? nullptr : &arena::part<AdapterGroup>();
}

void Adapter::DoorbellLock::run() {
    AdapterGroup& group = *group_;
    unsigned steps_left = steps_per_doorbell;
    // A step may ring any adapter, also one that comes earlier.
    for (std::size_t index = 0; index < group.pending.size() && steps_left != 0;) {
        Adapter& adapter = *group.pending[index++];
        if (!adapter.inbox_.empty() || !adapter.scheduled_.empty()) {
            adapter.step();
            --steps_left;
            index = 0;
        }
    }
    group.in_doorbell = false;
    for (Adapter* adapter : group.pending) {
        adapter->pending_ = false;
        if (adapter->has_work() || (!adapter->timers_.empty() && adapter->next_deadline() < adapter->sleeps_until_)) {
            adapter->ring();
        }
    }
    group.pending.clear();
}

Adapter* Adapter::member_at(const kernel::MacAddress& address) const {
    Adapter* found = nullptr;
    for (Adapter* member : group_->members) {
        // Two adapters on one interface each get a copy, which is the fabric's job.
        if (member->has_address(address) && member->pkey() == pkey() && std::exchange(found, member) != nullptr) {
            return nullptr;
        }
    }
    return found;
}

Adapter* Adapter::direct_receiver(const kernel::MacAddress& address) const {
    Adapter* found = group_ != nullptr ? member_at(address) : nullptr;
    return found != nullptr && can_bypass_fabric(*found) ? found : nullptr;
}

}  // namespace verbsim::drivers::transport
