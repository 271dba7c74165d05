// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/bus/irq.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/check/driver_calls.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/bus/devres.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/deferred/watchers.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/memory/outstanding.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel::irq {
namespace {

/// The numbers below it are the legacy controllers'.
constexpr unsigned first_number = 24;

struct Line;

struct Request {
    irq_handler_t handler;
    irq_handler_t thread;
    unsigned long flags;
    const char* name;
    void* cookie;
    Origin origin = {};
    Line* line = nullptr;
    bool thread_is_wanted = false;
    engine::Task* thread_task = nullptr;
};

/// It is the object of its own switch points, and is never freed.
struct Line {
    unsigned number;
    mutex request_mutex{};
    arena::Vector<Request*> requests = {};
    /// How many times it is disabled.
    unsigned depth = 1;
    bool removed = false;
    bool has_affinity_hint = false;
    bool pending = false;
    /// A task has been spawned for it, which is `handler_task` once it has begun to call the handlers.
    bool dispatched = false;
    const engine::Task* handler_task = nullptr;
    Blockers thread_tasks = {};
};

struct Lines {
    unsigned guard = 0;
    arena::Vector<Line*> all;
    Watchers watchers;
    lock_class_key request_key{};
};

Lines& lines() {
    return arena::part<Lines>();
}

Line* find_line(unsigned number) {
    const Guard guard(lines().guard);
    Line* line = number - first_number < lines().all.size() ? lines().all[number - first_number] : nullptr;
    return line != nullptr && !line->removed ? line : nullptr;
}

/// A switch point on a line, and then the Guard.
class LineStep : public Guard {
public:
    LineStep(Line& line, Call call)
        : Guard((engine::switch_point(engine::Action::write, &line, call), lines().guard)) {}
};

irqreturn_t call_handler(const Request& request, irq_handler_t handler, const char* occasion) {
    if (check::is_gone(reinterpret_cast<const void*>(handler))) {
        return IRQ_NONE;
    }
    const CallbackFrame frame;
    const std::uint64_t first_step = machine().history != nullptr ? engine::get().steps() : 0;
    const irqreturn_t result = handler(static_cast<int>(request.line->number), request.cookie);
    check::note_driver_call("interrupt handler", call_into("handle_irq_event", handler), first_step, result);
    frame.check_return(occasion, call_into("handle_irq_event", handler));
    return result;
}

void run_thread(void* argument) {
    auto& request = *static_cast<Request*>(argument);
    for (;;) {
        {
            const LineStep step(*request.line, call_into("irq_thread", request.thread));
            if (!std::exchange(request.thread_is_wanted, false)) {
                std::erase(request.line->thread_tasks, std::exchange(request.thread_task, nullptr));
                lines().watchers.wake_satisfied();
                return;
            }
        }
        call_handler(request, request.thread, "returns from a threaded interrupt handler");
    }
}

void wake_thread(Request& request) {
    if (request.thread == nullptr) {
        check::report(Kind::warning, "An interrupt handler returns IRQ_WAKE_THREAD, and has no thread function.",
                      call_into("handle_irq_event", request.handler));
        return;
    }
    const Guard guard(lines().guard);
    request.thread_is_wanted = true;
    if (request.thread_task == nullptr) {
        std::array<char, 32> name{};
        fmt::format_to_n(name.data(), name.size() - 1, "irq/{}-{}", request.line->number,
                         request.name != nullptr ? request.name : "");
        request.thread_task = &engine::get().spawn({name.data(), run_thread, &request});
        request.line->thread_tasks.push_back(request.thread_task);
    }
}

bool can_deliver(const Line& line) {
    return line.depth == 0 && !line.requests.empty();
}

void serve(void* argument);

void dispatch_if_due(Line& line) {
    if (line.pending && can_deliver(line) && !std::exchange(line.dispatched, true)) {
        std::array<char, 32> name{};
        fmt::format_to_n(name.data(), name.size() - 1, "irq {}", line.number);
        engine::get().spawn({name.data(), serve, &line, engine::Context::hardirq});
    }
}

void serve(void* argument) {
    auto& line = *static_cast<Line*>(argument);
    const Call call{"the interrupt", 0};
    arena::Vector<Request*> requests;
    if (const LineStep step(line, call); can_deliver(line)) {
        line.pending = false;
        line.handler_task = &engine::current();
        requests = line.requests;
    }
    for (Request* request : requests) {
        if (request->handler == nullptr ||
            (call_handler(*request, request->handler, "returns from an interrupt handler") & IRQ_WAKE_THREAD) != 0) {
            wake_thread(*request);
        }
    }
    const LineStep step(line, call);
    line.handler_task = nullptr;
    line.dispatched = false;
    dispatch_if_due(line);
    lines().watchers.wake_satisfied();
}

template <class Condition>
void wait_for_handlers(Guard& held, Line& line, Call call, Condition done) {
    lines().watchers.wait(held, {.call = call, .object = &line, .what = "an interrupt handler to return"}, done,
                          [&](Blockers& tasks) {
                              tasks.insert(tasks.end(), line.thread_tasks.begin(), line.thread_tasks.end());
                              if (line.handler_task != nullptr) {
                                  tasks.push_back(line.handler_task);
                              }
                          });
}

void synchronize(Guard& held, Line& line, Call call) {
    wait_for_handlers(held, line, call, [&] { return line.handler_task == nullptr; });
    wait_for_handlers(held, line, call, [&] { return line.thread_tasks.empty(); });
}

/// A handler must bear an interrupt from the moment that it is requested until it has been freed.
void provoke_if_wanted(Line& line, Call call) {
    if (faults::strikes(faults::Type::spurious_interrupt, call)) {
        LineStep step(line, call);
        line.pending = line.pending || can_deliver(line);
        dispatch_if_due(line);
        wait_for_handlers(step, line, call, [&] { return !line.dispatched && line.thread_tasks.empty(); });
    }
}

int install(Line& line, const Request& wanted, Call call) {
    const LineStep step(line, call);
    if (!line.requests.empty() && (line.requests.front()->flags & wanted.flags & IRQF_SHARED) == 0) {
        return -EBUSY;
    }
    if (line.requests.empty()) {
        line.depth = (wanted.flags & IRQF_NO_AUTOEN) != 0 ? 1 : 0;
    }
    Request& request = *line.requests.emplace_back(arena::create<Request>(wanted));
    request.origin = engine::origin_with_stack(call);
    request.line = &line;
    dispatch_if_due(line);
    return 0;
}

int request(unsigned number, const Request& wanted, Call call) {
    Line* line = find_line(number);
    const bool shared = (wanted.flags & IRQF_SHARED) != 0;
    if (line == nullptr || (wanted.handler == nullptr && wanted.thread == nullptr) ||
        (shared && (wanted.cookie == nullptr || (wanted.flags & IRQF_NO_AUTOEN) != 0))) {
        return -EINVAL;
    }
    allocate(0, GFP_KERNEL, call);
    if (faults::strikes(faults::Type::interrupt_request, call)) {
        return -ENOMEM;
    }
    lock_sleeping(&line->request_mutex, {}, Sleep::uninterruptible, call);
    const int error = install(*line, wanted, call);
    unlock_sleeping(&line->request_mutex, check::Mode::exclusive, call);
    if (error == 0) {
        provoke_if_wanted(*line, call);
    }
    return error;
}

const char* uninstall(Line& line, const void* cookie, Call call) {
    LineStep step(line, call);
    const auto found = std::find_if(line.requests.begin(), line.requests.end(),
                                    [cookie](const Request* request) { return request->cookie == cookie; });
    if (found == line.requests.end()) {
        check::report(Kind::warning,
                      fmt::format("{}() is given IRQ {}, which {}.", call.function, line.number,
                                  line.requests.empty() ? "is free already" : "was requested with another dev_id"),
                      call);
        return nullptr;
    }
    Request* request = *found;
    line.requests.erase(found);
    if (std::exchange(line.has_affinity_hint, false)) {
        check::report(Kind::warning, fmt::format("IRQ {} is freed while it still has an affinity hint.", line.number),
                      call);
    }
    synchronize(step, line, call);
    const char* name = request->name;
    arena::destroy(request);
    return name;
}

const char* give_back(unsigned number, const void* cookie, Call call) {
    Line* line = find_line(number);
    if (line == nullptr) {
        return nullptr;
    }
    provoke_if_wanted(*line, call);
    lock_sleeping(&line->request_mutex, {}, Sleep::uninterruptible, call);
    const char* name = uninstall(*line, cookie, call);
    unlock_sleeping(&line->request_mutex, check::Mode::exclusive, call);
    return name;
}

void free_managed(device& /*dev*/, const Resource& self) {
    give_back(static_cast<unsigned>(self.number), self.object, self.call);
}

int request_managed(device* dev, unsigned number, Request wanted, Call call) {
    wanted.name = wanted.name != nullptr ? wanted.name : dev_name(dev);
    const int error = request(number, wanted, call);
    if (error == 0) {
        add_resource(*dev, {.release = free_managed, .object = wanted.cookie, .number = number, .call = call});
    }
    return error;
}

/// Runs `change` as a step on the line, if there is one.
template <class Change>
int with_line(unsigned number, Call call, Change change) {
    Line* line = find_line(number);
    if (line == nullptr) {
        return -EINVAL;
    }
    LineStep step(*line, call);
    change(*line, step);
    return 0;
}

}  // namespace

unsigned add_line() {
    const Guard guard(lines().guard);
    Line& line =
        *lines().all.emplace_back(arena::create<Line>(first_number + static_cast<unsigned>(lines().all.size())));
    check::init_lock(line.request_mutex.dep_map, "&desc->request_mutex", &lines().request_key, LD_WAIT_SLEEP);
    return line.number;
}

void remove_line(unsigned number, Call call) {
    Line& line = *find_line(number);
    const Guard guard(lines().guard);
    line.removed = true;
    // A handler that is running keeps its request, so those are not destroyed.
    for (const Request* request : std::exchange(line.requests, {})) {
        check::report(
            {.kind = Kind::leak,
             .summary = fmt::format("The vector of IRQ {} is freed while it still has a handler.", number),
             .origin = request->origin,
             .evidence = {{"It was requested", request->origin}, {"The vector is freed", engine::origin_of(call)}},
             .advice = "Call free_irq() first."});
    }
}

void raise(unsigned number) {
    if (Line* line = find_line(number)) {
        const Guard guard(lines().guard);
        line->pending = true;
        dispatch_if_due(*line);
    }
}

void raise_if_handled(unsigned number) {
    if (Line* line = find_line(number)) {
        const Guard guard(lines().guard);
        line->pending = line->pending || can_deliver(*line);
        dispatch_if_due(*line);
    }
}

void report_leaks() {
    if (arena::part_if_started<Lines>() == nullptr) {
        return;
    }
    std::vector<Origin> origins;
    for (const Line* line : lines().all) {
        for (const Request* request : line->requests) {
            origins.push_back(request->origin);
        }
    }
    report_outstanding(std::move(origins), "interrupt handler", "installed", "free_irq()");
}

extern "C" {

int request_irq(unsigned irq, irq_handler_t handler, unsigned long flags, const char* name, void* cookie) {
    return request(irq, {handler, nullptr, flags, name, cookie}, caller());
}

int request_threaded_irq(unsigned irq, irq_handler_t handler, irq_handler_t thread, unsigned long flags,
                         const char* name, void* cookie) {
    return request(irq, {handler, thread, flags, name, cookie}, caller());
}

const void* free_irq(unsigned irq, void* cookie) {
    return give_back(irq, cookie, caller());
}

int devm_request_irq(device* dev, unsigned irq, irq_handler_t handler, unsigned long flags, const char* name,
                     void* cookie) {
    return request_managed(dev, irq, {handler, nullptr, flags, name, cookie}, caller());
}

int devm_request_threaded_irq(device* dev, unsigned irq, irq_handler_t handler, irq_handler_t thread,
                              unsigned long flags, const char* name, void* cookie) {
    return request_managed(dev, irq, {handler, thread, flags, name, cookie}, caller());
}

void devm_free_irq(device* dev, unsigned irq, void* cookie) {
    release_resource(*dev, {.release = free_managed, .object = cookie, .number = irq, .call = caller()});
}

void synchronize_irq(unsigned irq) {
    const Call call = caller();
    check::might_sleep(call);
    with_line(irq, call, [&](Line& line, Guard& held) { synchronize(held, line, call); });
}

bool synchronize_hardirq(unsigned irq) {
    const Call call = caller();
    bool idle = true;
    with_line(irq, call, [&](Line& line, Guard& held) {
        wait_for_handlers(held, line, call, [&] { return line.handler_task == nullptr; });
        idle = line.thread_tasks.empty();
    });
    return idle;
}

void disable_irq(unsigned irq) {
    const Call call = caller();
    check::might_sleep(call);
    with_line(irq, call, [&](Line& line, Guard& held) {
        ++line.depth;
        synchronize(held, line, call);
    });
}

void disable_irq_nosync(unsigned irq) {
    with_line(irq, caller(), [](Line& line, Guard& /*held*/) { ++line.depth; });
}

void enable_irq(unsigned irq) {
    const Call call = caller();
    with_line(irq, call, [&](Line& line, Guard& /*held*/) {
        if (line.depth == 0) {
            check::report(Kind::warning, fmt::format("IRQ {} is enabled more often than it was disabled.", irq), call);
            return;
        }
        --line.depth;
        dispatch_if_due(line);
    });
}

int irq_set_affinity(unsigned irq, const cpumask* mask) {
    return mask != nullptr && find_line(irq) != nullptr ? 0 : -EINVAL;
}

int irq_update_affinity_hint(unsigned irq, const cpumask* mask) {
    return with_line(irq, caller(), [&](Line& line, Guard& /*held*/) { line.has_affinity_hint = mask != nullptr; });
}

}  // extern "C"

VERBSIM_EXPORT(request_irq);
VERBSIM_EXPORT(request_threaded_irq);
VERBSIM_EXPORT(free_irq);
VERBSIM_EXPORT(devm_request_irq);
VERBSIM_EXPORT(devm_request_threaded_irq);
VERBSIM_EXPORT(devm_free_irq);
VERBSIM_EXPORT(synchronize_irq);
VERBSIM_EXPORT(synchronize_hardirq);
VERBSIM_EXPORT(disable_irq);
VERBSIM_EXPORT(disable_irq_nosync);
VERBSIM_EXPORT(enable_irq);
VERBSIM_EXPORT(irq_set_affinity);
VERBSIM_EXPORT(irq_update_affinity_hint);

}  // namespace verbsim::kernel::irq
