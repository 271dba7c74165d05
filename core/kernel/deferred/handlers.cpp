// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/deferred/handlers.hpp"

#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/deferred/callback.hpp"

namespace verbsim::kernel {

/// A handler task's orders. By the time that it runs, the object may have been cancelled or armed anew.
struct Handlers::Dispatch {
    const HandlerKind* kind;
    void* object;
    Call call;
};

void Handlers::arm(const HandlerKind& kind, void* object, const void* function, engine::Nanoseconds deadline, int cpu,
                   Call call) {
    Record& record = make_pending(kind, object, function, cpu, call);
    record.party = engine::party_of(function);
    clear_alarm(record);
    if (deadline <= engine::get().now()) {
        spawn(record);
        return;
    }
    record.state = State::armed;
    record.alarm = {};
    if (deadline != engine::never) {
        record.alarm = engine::get().set_alarm(deadline, ring, this, record.party);
        armed_.emplace(record.alarm, &record);
    }
}

bool Handlers::raise(const HandlerKind& kind, void* object, const void* function, int cpu, Call call) {
    const auto found = records_.find(object);
    if (found != records_.end() && (found->second.state != State::idle || found->second.killed)) {
        return false;
    }
    Record& record = make_pending(kind, object, function, cpu, call);
    record.party = engine::party_of_work(function);
    spawn(record);
    return true;
}

bool Handlers::cancel(const void* object) {
    const auto found = records_.find(object);
    if (found == records_.end() || found->second.state == State::idle) {
        return false;
    }
    clear_pending(found->second);
    forget_if_unused(found->second);
    return true;
}

void Handlers::resume(const void* object) {
    const auto found = records_.find(object);
    if (found != records_.end() && found->second.state == State::postponed) {
        spawn(found->second);
    }
}

bool Handlers::pending(const void* object) const {
    const auto found = records_.find(object);
    return found != records_.end() && found->second.state != State::idle;
}

bool Handlers::running(const void* object) const {
    const auto found = records_.find(object);
    return found != records_.end() && !found->second.runners.empty();
}

void Handlers::wait_while_running(Guard& held, const void* object, const engine::Wait& wait) {
    watchers_.wait(
        held, wait, [&] { return !running(object); }, [&](Blockers& tasks) { list_runners(object, tasks); });
}

void Handlers::wait_while_busy(Guard& held, const void* object, const engine::Wait& wait) {
    watchers_.wait(
        held, wait, [&] { return records_.count(object) == 0; }, [&](Blockers& tasks) { list_runners(object, tasks); });
}

void Handlers::kill(const void* object, const engine::Wait& wait) {
    Guard held(guard);
    for (auto found = records_.find(object); found != records_.end(); found = records_.find(object)) {
        found->second.killed = true;
        watchers_.wait(
            held, wait, [&] { return records_.count(object) == 0 || !records_.at(object).killed; },
            [&](Blockers& tasks) { list_runners(object, tasks); });
    }
}

void Handlers::expect_idle(const void* object, Call call) {
    const Guard held(guard);
    if (!pending(object)) {
        return;
    }
    if (const char* description = records_.at(object).kind->description) {
        check::report(Kind::warning, std::string("This initialises ") + description + ", which corrupts its queue.",
                      call);
    }
    cancel(object);
}

Handlers::Record& Handlers::make_pending(const HandlerKind& kind, void* object, const void* function, int cpu,
                                         Call call) {
    Record& record = records_[object];
    if (record.state == State::idle && kind.description != nullptr) {
        check::activate(object, kind.description, function, call);
    }
    record.kind = &kind;
    record.object = object;
    record.function = function;
    record.cpu = cpu == engine::this_cpu ? engine::get().cpu() : cpu;
    return record;
}

void Handlers::clear_alarm(Record& record) {
    if (record.state == State::armed && armed_.erase(record.alarm) != 0) {
        engine::get().cancel_alarm(record.alarm);
    }
}

void Handlers::clear_pending(Record& record) {
    clear_alarm(record);
    record.state = State::idle;
    if (record.kind->description != nullptr) {
        check::deactivate(record.object);
    }
}

void Handlers::forget_if_unused(Record& record) {
    if (record.state == State::idle && record.runners.empty()) {
        const void* object = record.object;
        records_.erase(object);
    }
    watchers_.wake_satisfied();
}

void Handlers::list_runners(const void* object, Blockers& tasks) const {
    if (const auto found = records_.find(object); found != records_.end()) {
        tasks.insert(tasks.end(), found->second.runners.begin(), found->second.runners.end());
    }
}

void Handlers::spawn(Record& record) {
    const HandlerKind& kind = *record.kind;
    record.state = State::due;
    auto* dispatch = arena::create<Dispatch>(&kind, record.object, call_into(kind.dispatcher, record.function));
    engine::get().spawn({kind.task_name, handle, dispatch, kind.context, record.cpu, record.party});
}

void Handlers::ring(void* handlers) {
    auto& self = *static_cast<Handlers*>(handlers);
    const Guard held(self.guard);
    const engine::Nanoseconds now = engine::get().now();
    while (!self.armed_.empty() && self.armed_.begin()->first.deadline <= now) {
        spawn(*self.armed_.begin()->second);
        self.armed_.erase(self.armed_.begin());
    }
}

bool Handlers::begin(const Dispatch& dispatch) {
    const Guard held(guard);
    const auto found = records_.find(dispatch.object);
    if (found == records_.end() || found->second.state != State::due || found->second.kind != dispatch.kind) {
        return false;
    }
    Record& record = found->second;
    const HandlerKind& kind = *record.kind;
    if (check::is_gone(record.object) || check::is_gone(record.function)) {
        clear_pending(record);
        forget_if_unused(record);
        return false;
    }
    if ((!kind.reentrant && !record.runners.empty()) || (kind.disabled != nullptr && kind.disabled(record.object))) {
        record.state = State::postponed;
        return false;
    }
    clear_pending(record);
    record.runners.push_back(&engine::current());
    engine::current().function = record.function;
    return true;
}

void Handlers::end(const Dispatch& dispatch) {
    if (dispatch.kind->touched_afterwards) {
        check::use(dispatch.object, sizeof(void*), check::Access::write, dispatch.call);
    }
    const Guard held(guard);
    Record& record = records_.at(dispatch.object);
    std::erase(record.runners, &engine::current());
    resume(dispatch.object);
    forget_if_unused(record);
}

void Handlers::handle(void* dispatch) {
    const Dispatch orders = *static_cast<Dispatch*>(dispatch);
    arena::destroy(static_cast<Dispatch*>(dispatch));

    Handlers& self = handlers();
    const void* subject = orders.kind->shared ? &self : orders.object;
    engine::switch_point(engine::Action::write, subject, orders.call);
    if (self.begin(orders)) {
        orders.kind->run(orders.object);
        engine::current().function = nullptr;
        engine::switch_point(engine::Action::write, subject, orders.call);
        self.end(orders);
    }
}

}  // namespace verbsim::kernel
