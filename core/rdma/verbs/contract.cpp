// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/verbs/contract.hpp"

#include <fmt/core.h>

#include "core/base/finding.hpp"
#include "core/base/guard.hpp"
#include "core/base/history.hpp"
#include "core/check/driver_calls.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/preempt.hpp"

namespace verbsim::rdma {
namespace {

constexpr check::Contract completion_contract{
    .owner = "the consumer's", .no_sleep_rule = "A driver may call it from an interrupt, so it must not sleep."};

void report_overlap(const ib_cq* cq, const Origin& first, const Origin& second) {
    check::report({.kind = Kind::contract,
                   .summary = "The driver calls a CQ's completion handler while another call of it is still running. "
                              "Only one may run for a CQ at a time.",
                   .origin = second,
                   .evidence = {{"The second call", second}, {"The call that is still running", first}},
                   .advice = "Call the handler from one tasklet or work item for each CQ, or under a lock of the CQ.",
                   .object = cq});
}

/// The op's first unlock that turns interrupts on, if the history has one. Its site stays the op's in any case, so that
/// suppressions match with and without a history.
Evidence where_interrupts_came_on(Call op, std::uint64_t first_step) {
    Origin origin = engine::origin_of(op);
    if (const History* history = schedule_history()) {
        for (const History::Event& event : history->events()) {
            if (event.origin.task == origin.task && event.origin.step > first_step &&
                std::string_view(event.origin.call.function).ends_with("unlock_irq")) {
                origin.stack = event.origin.stack;
                return {"It turns them on here", origin};
            }
        }
    }
    return {"The op", origin, false};
}

/// False if another call is running, which has then been reported.
bool claim_handler(ib_cq* cq, const check::ContractScope& claimant) {
    const Guard guard(cq->consumer.guard);
    if (const auto* running = static_cast<const check::ContractScope*>(cq->consumer.running)) {
        report_overlap(cq, running->entry, claimant.entry);
        return false;
    }
    cq->consumer.running = &claimant;
    return true;
}

[[gnu::noinline]] void comp_handler(ib_cq* cq, void* context) {
    const Call call = caller();
    expect_deferred("completion handler", call);
    engine::switch_point(engine::Action::write, &cq->consumer, call);
    if (!check::use(cq, call)) {
        return;
    }
    const check::ContractScope contract_scope(completion_contract, "completion handler", call);
    const bool claimed = claim_handler(cq, contract_scope);
    cq->consumer.completion(cq, context);
    if (claimed) {
        engine::switch_point(engine::Action::write, &cq->consumer, call);
        if (!check::is_gone(cq)) {
            const Guard guard(cq->consumer.guard);
            cq->consumer.running = nullptr;
        }
    }
}

[[gnu::noinline]] void event_handler(ib_event* event, void* context) {
    const Call call = caller();
    expect_deferred("CQ event handler", call);
    if (check::use(event->element.cq, call)) {
        event->element.cq->consumer.event(event, context);
    }
}

}  // namespace

OpScope::OpScope(const check::Contract& contract, const char* name, Call op, Call call)
    : scope_(contract, name, call), op_(op), irqs_off_(engine::current().irqs_off) {}

OpScope::~OpScope() {
    if (machine().history != nullptr) {
        check::note_driver_call(scope_.function, op_, scope_.entry.step, result);
    }
    frame_.check_return("returns from a driver's op", op_);
    if (irqs_off_ && !engine::current().irqs_off) {
        check::report({.kind = Kind::contract,
                       .summary = fmt::format("The driver's {} was called with interrupts off, and turned them on.",
                                              scope_.function),
                       .origin = engine::origin_of(op_),
                       .evidence = {where_interrupts_came_on(op_, scope_.entry.step), {"It was called", scope_.entry}},
                       .advice = "Use spin_lock_irqsave() where an op may be called from any context."});
        kernel::disable_interrupts();
    }
}

void expect_deferred(const char* handler, Call call) {
    const check::ContractScope* op = check::ContractScope::innermost();
    if (op == nullptr || !op->contract.defers_callbacks) {
        return;
    }
    const Origin origin = engine::origin_of(call);
    check::report({.kind = Kind::contract,
                   .summary = fmt::format("The driver calls the consumer's {} from inside its {}. The consumer may "
                                          "hold a lock around {}() that its handler takes.",
                                          handler, op->function, op->entry.call.function),
                   .origin = origin,
                   .evidence = {{"It happens", origin}},
                   .advice = "Defer the callback to a tasklet or a work item."});
}

void expect_handler_ended(ib_cq& cq, const char* name, Call op) {
    const Guard guard(cq.consumer.guard);
    if (const auto* running = static_cast<const check::ContractScope*>(cq.consumer.running)) {
        const Origin origin = engine::origin_of(op);
        check::report({.kind = Kind::contract,
                       .summary = fmt::format("The driver's {} returns while the CQ's completion handler is still "
                                              "running. The CQ is freed next, and the consumer's context after it.",
                                              name),
                       .origin = origin,
                       .evidence = {{"The op", origin}, {"The call that is still running", running->entry}},
                       .advice = "Keep new events from finding the CQ, and then wait for those that have: with "
                                 "synchronize_irq(), tasklet_kill(), or a reference count and a completion."});
    }
}

void set_cq_handlers(ib_cq& cq, ib_comp_handler completion, void (*event)(ib_event*, void*)) {
    cq.consumer.completion = completion;
    cq.consumer.event = event;
    cq.comp_handler = completion != nullptr ? comp_handler : nullptr;
    cq.event_handler = event != nullptr ? event_handler : nullptr;
}

}  // namespace verbsim::rdma
