// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A poller is a tasklet with two bits: whoever holds SCHED may poll, and DISABLE turns new requests away.
#include "core/abi/irq_poll.h"

#include <atomic>

#include "core/abi/time.h"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::kernel {
namespace {

constexpr unsigned long scheduled = 1UL << IRQ_POLL_F_SCHED;
constexpr unsigned long disabled = 1UL << IRQ_POLL_F_DISABLE;

std::atomic_ref<unsigned long> state_of(irq_poll* poller, Call call) {
    engine::switch_point(engine::Action::write, &poller->state, call);
    check::use(poller, call);
    return std::atomic_ref(poller->state);
}

[[gnu::noinline]] void irq_poll_softirq(tasklet_struct* tasklet) {
    auto* poller = reinterpret_cast<irq_poll*>(tasklet);
    const int budget = poller->weight;
    if (poller->poll(poller, budget) < budget) {
        return;
    }
    const auto state = state_of(poller, caller());
    if ((state & disabled) != 0) {
        state &= ~scheduled;
    } else {
        tasklet_schedule(tasklet);
    }
}

}  // namespace

extern "C" {

void irq_poll_init(irq_poll* iop, int weight, irq_poll_fn* poll) {
    check::use(iop, caller());
    tasklet_setup(&iop->tasklet, irq_poll_softirq);
    iop->state = 0;
    iop->weight = weight;
    iop->poll = poll;
}

void irq_poll_sched(irq_poll* iop) {
    unsigned long idle = 0;
    if (state_of(iop, caller()).compare_exchange_strong(idle, scheduled)) {
        tasklet_schedule(&iop->tasklet);
    }
}

void irq_poll_complete(irq_poll* iop) {
    state_of(iop, caller()) &= ~scheduled;
}

void irq_poll_disable(irq_poll* iop) {
    const Call call = caller();
    check::might_sleep(call);
    state_of(iop, call) |= disabled;
    while ((state_of(iop, call).fetch_or(scheduled) & scheduled) != 0) {
        msleep(1);
    }
    tasklet_unlock_wait(&iop->tasklet);
    state_of(iop, call) &= ~disabled;
}

void irq_poll_enable(irq_poll* iop) {
    state_of(iop, caller()) &= ~scheduled;
}

}  // extern "C"

VERBSIM_EXPORT(irq_poll_init);
VERBSIM_EXPORT(irq_poll_sched);
VERBSIM_EXPORT(irq_poll_complete);
VERBSIM_EXPORT(irq_poll_disable);
VERBSIM_EXPORT(irq_poll_enable);

}  // namespace verbsim::kernel
