// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/mock/interrupt.hpp"

#include "core/kernel/deferred/callback.hpp"
#include "drivers/transport/adapter.hpp"

namespace verbsim::drivers::mock {

void Interrupt::raise() {
    if (raised_++ == handled_) {
        engine::get().spawn({name_, serve, this, engine::Context::hardirq});
    }
}

void Interrupt::serve(void* interrupt) {
    auto& self = *static_cast<Interrupt*>(interrupt);
    const Call call{"the interrupt", 0};
    engine::switch_point(engine::Action::write, transport::switch_object(), call);
    Guard held(self.guard_);
    const std::uint64_t raised = self.raised_;
    held.unlock();

    const kernel::CallbackFrame frame;
    self.handler_(self.context_);
    frame.check_return("returns from an interrupt handler", engine::current().step.call);

    engine::switch_point(engine::Action::write, transport::switch_object(), call);
    held.lock();
    self.handled_ = raised;
    if (self.raised_ != raised) {
        engine::get().spawn({self.name_, serve, &self, engine::Context::hardirq});
    }
    kernel::WaiterQueue(self.waiters_).wake_all();
}

void Interrupt::wait_for(Guard& held, std::uint64_t count, Call call) {
    kernel::wait_until(waiters_, held,
                       {.call = call, .object = transport::switch_object(), .what = "an interrupt handler to return"},
                       [&] { return handled_ >= count; });
}

void Interrupt::synchronize(Guard& held, Call call) {
    wait_for(held, raised_, call);
}

void Interrupt::quiesce(Guard& held, Call call) {
    while (handled_ != raised_) {
        wait_for(held, raised_, call);
    }
}

}  // namespace verbsim::drivers::mock
