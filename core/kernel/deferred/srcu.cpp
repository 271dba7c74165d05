// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/deferred/rcu.hpp"
#include "core/kernel/deferred/watchers.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/preempt.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

using engine::Action;

struct Reader {
    std::uint64_t ticket;
    int index;
    /// Null and 0 after `srcu_down_read`, since any task may end that section.
    const engine::Task* task;
    std::uint32_t task_id;
};

/// The state of one `srcu_struct`. It is never released, so a task that still waits on a cleaned-up domain is safe.
struct Domain {
    /// The object of its switch points.
    const srcu_struct* srcu = nullptr;
    /// Stands for what `init_srcu_struct` allocates, so that a missing cleanup is a leak.
    void* allocation = nullptr;

    unsigned guard = 0;
    /// Oldest first.
    arena::Vector<Reader> readers;
    std::uint64_t next_ticket = 0;
    int index = 0;

    RcuCallbacks callbacks;
    const engine::Task* worker = nullptr;
    Watchers watchers;
};

/// Passes a switch point, and gives a statically defined `srcu_struct` its state.
Domain& step(Action action, srcu_struct* srcu, Call call) {
    engine::switch_point(action, srcu, call);
    check::use(srcu, call);
    const std::atomic_ref slot(srcu->domain);
    void* domain = slot.load(std::memory_order_acquire);
    if (domain == nullptr) {
        if (srcu->dep_map.name == nullptr) {
            check::report_fatal(Kind::crash, "This srcu_struct is not initialised, or has been cleaned up.", call);
        }
        auto* fresh = arena::create<Domain>(srcu);
        if (slot.compare_exchange_strong(domain, fresh)) {
            return *fresh;
        }
        arena::destroy(fresh);
    }
    return *static_cast<Domain*>(domain);
}

int enter(Domain& domain, const engine::Task* task) {
    const Guard guard(domain.guard);
    domain.readers.push_back({domain.next_ticket++, domain.index, task, task != nullptr ? task->id : 0});
    return domain.index;
}

void leave(Domain& domain, std::uint32_t task_id, int index, Call call) {
    const Guard guard(domain.guard);
    const auto reader = std::find_if(domain.readers.rbegin(), domain.readers.rend(), [&](const Reader& candidate) {
        return candidate.task_id == task_id && candidate.index == index;
    });
    if (reader == domain.readers.rend()) {
        check::report(Kind::warning, "No SRCU read-side critical section was entered with this index.", call);
        return;
    }
    domain.readers.erase(std::next(reader).base());
    domain.watchers.wake_satisfied();
}

void pass_grace_period(Domain& domain, Guard& guard, Call call) {
    const auto& readers = domain.readers;
    const auto has_old_index = [&](const Reader& reader) { return reader.index != domain.index; };
    if (std::none_of(readers.begin(), readers.end(), has_old_index)) {
        domain.index ^= 1;
    }
    const std::uint64_t first_later = domain.next_ticket;
    domain.watchers.wait(
        guard, {.call = call, .object = domain.srcu, .what = "an SRCU grace period", .lock = &domain.srcu->dep_map},
        [&] { return readers.empty() || readers.front().ticket >= first_later; },
        [&](Blockers& tasks) {
            for (const Reader& reader : readers) {
                // The ids differ if the task ended inside its section.
                if (reader.ticket < first_later && reader.task != nullptr && reader.task->id == reader.task_id) {
                    tasks.push_back(reader.task);
                }
            }
        });
}

void synchronize(srcu_struct* srcu, Call call) {
    check::synchronize(srcu->dep_map, {}, call);
    if (check::is_known_held(srcu->dep_map) || in_rcu_reader()) {
        check::suspicious_rcu(
            "This waits for an SRCU grace period inside a read-side critical section of that SRCU or of RCU.", call);
    }
    check::might_sleep(call);
    Domain& domain = step(Action::write, srcu, call);
    Guard guard(domain.guard);
    pass_grace_period(domain, guard, call);
}

/// The kernel invokes SRCU callbacks from a work item, with bottom halves off.
void srcu_invoke_callbacks(void* argument) {
    auto& domain = *static_cast<Domain*>(argument);
    Guard guard(domain.guard);
    std::uint64_t ripe = domain.callbacks.finished();
    while (!domain.callbacks.empty()) {
        const Call call = domain.callbacks.next_call();
        const auto step = [&] {
            guard.unlock();
            engine::switch_point(Action::write, domain.srcu, call);
            guard.lock();
        };
        step();
        if (domain.callbacks.finished() == ripe) {
            ripe = domain.callbacks.added();
            pass_grace_period(domain, guard, call);
        }
        guard.unlock();
        disable_bottom_halves(call);
        guard.lock();
        domain.callbacks.invoke_next(guard);
        guard.unlock();
        enable_bottom_halves(call);
        guard.lock();
        step();
        domain.callbacks.finish();
        domain.watchers.wake_satisfied();
    }
    domain.worker = nullptr;
}

void wait_for_callbacks(Domain& domain, Guard& guard, Call call) {
    const std::uint64_t last = domain.callbacks.added();
    domain.watchers.wait(
        guard, {.call = call, .object = domain.srcu, .what = "the queued SRCU callbacks to run"},
        [&] { return domain.callbacks.finished() >= last; },
        [&](Blockers& tasks) {
            if (domain.worker != nullptr) {
                tasks.push_back(domain.worker);
            }
        });
}

/// False if the domain is still in use, which the kernel answers by leaking it.
bool quiesce(Domain& domain, Call call) {
    Guard guard(domain.guard);
    if (!domain.readers.empty()) {
        check::report(Kind::warning, "This cleans up an srcu_struct that still has readers.", call);
        return false;
    }
    if (!domain.callbacks.empty()) {
        check::report(Kind::warning, "This cleans up an srcu_struct with callbacks queued: call srcu_barrier() first.",
                      call);
        return false;
    }
    wait_for_callbacks(domain, guard, call);
    return true;
}

}  // namespace

extern "C" {

int __init_srcu_struct(srcu_struct* srcu, const char* name, lock_class_key* key) {
    const Call call = caller("init_srcu_struct");
    check::use(srcu, call);
    check::init_lock(srcu->dep_map, name, key);
    void* allocation = allocate(sizeof(Domain), GFP_KERNEL, call);
    if (allocation == nullptr) {
        return -ENOMEM;
    }
    srcu->domain = arena::create<Domain>(srcu, allocation);
    return 0;
}

void cleanup_srcu_struct(srcu_struct* srcu) {
    const Call call = caller();
    check::might_sleep(call);
    Domain& domain = step(Action::write, srcu, call);
    if (quiesce(domain, call) && domain.allocation != nullptr) {
        release(domain.allocation, call);
        srcu->domain = nullptr;
        srcu->dep_map.name = nullptr;
    }
}

int srcu_read_lock(srcu_struct* srcu) {
    const Call call = caller();
    const int index = enter(step(Action::lock, srcu, call), &engine::current());
    check::acquire(srcu->dep_map, {.mode = check::Mode::recursive}, call);
    return index;
}

void srcu_read_unlock(srcu_struct* srcu, int index) {
    const Call call = caller();
    Domain& domain = step(Action::unlock, srcu, call);
    if (check::release(srcu->dep_map, call)) {
        leave(domain, engine::current().id, index, call);
    }
}

/// These two leave the validator to their caller, as Linux's inline functions expect.
int __srcu_read_lock(srcu_struct* srcu) {
    return enter(step(Action::lock, srcu, caller("srcu_read_lock")), &engine::current());
}

void __srcu_read_unlock(srcu_struct* srcu, int index) {
    const Call call = caller("srcu_read_unlock");
    leave(step(Action::unlock, srcu, call), engine::current().id, index, call);
}

int srcu_down_read(srcu_struct* srcu) {
    return enter(step(Action::lock, srcu, caller()), nullptr);
}

void srcu_up_read(srcu_struct* srcu, int index) {
    const Call call = caller();
    leave(step(Action::unlock, srcu, call), 0, index, call);
}

void synchronize_srcu(srcu_struct* srcu) {
    synchronize(srcu, caller());
}

void synchronize_srcu_expedited(srcu_struct* srcu) {
    synchronize(srcu, caller());
}

void call_srcu(srcu_struct* srcu, rcu_head* head, rcu_callback_t func) {
    const Call call = caller();
    Domain& domain = step(Action::write, srcu, call);
    Guard guard(domain.guard);
    domain.callbacks.give_way(guard, call, [&] { return domain.worker; });
    if (check::use(head, call) && domain.callbacks.add({head, func, nullptr, call}) && domain.worker == nullptr) {
        domain.worker = &engine::get().spawn({"kworker/rcu_gp", srcu_invoke_callbacks, &domain});
    }
}

void srcu_barrier(srcu_struct* srcu) {
    const Call call = caller();
    check::might_sleep(call);
    Domain& domain = step(Action::write, srcu, call);
    Guard guard(domain.guard);
    wait_for_callbacks(domain, guard, call);
}

}  // extern "C"

VERBSIM_EXPORT(__init_srcu_struct);
VERBSIM_EXPORT(cleanup_srcu_struct);
VERBSIM_EXPORT(srcu_read_lock);
VERBSIM_EXPORT(srcu_read_unlock);
VERBSIM_EXPORT(__srcu_read_lock);
VERBSIM_EXPORT(__srcu_read_unlock);
VERBSIM_EXPORT(srcu_down_read);
VERBSIM_EXPORT(srcu_up_read);
VERBSIM_EXPORT(synchronize_srcu);
VERBSIM_EXPORT(synchronize_srcu_expedited);
VERBSIM_EXPORT(call_srcu);
VERBSIM_EXPORT(srcu_barrier);

}  // namespace verbsim::kernel
