// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>
#include <type_traits>

#include "core/abi/rdma/cq.h"
#include "core/base/machine.hpp"
#include "core/check/contract.hpp"
#include "core/kernel/deferred/callback.hpp"

/// The rules of the kernel's Documentation/infiniband/core_locking.rst, checked wherever a call crosses between a
/// consumer and a driver.
namespace verbsim::rdma {

inline constexpr check::Contract sleeping_op{.owner = "the driver's", .defers_callbacks = true};
inline constexpr check::Contract atomic_op{
    .owner = "the driver's",
    .no_sleep_rule = "Consumers may call that op from any context, so it must not sleep.",
    .defers_callbacks = true};
inline constexpr check::Contract atomic_ah_op{
    .owner = "the driver's",
    .no_sleep_rule = "That op may sleep only when its flags say SLEEPABLE, and these do not.",
    .defers_callbacks = true};
/// A driver that drains by itself has to process the CQ, and so calls its handler.
inline constexpr check::Contract drain_op{.owner = "the driver's"};

/// Lives for one call of a driver's op, which must leave the task's locks and masks as it found them.
class OpScope {
public:
    template <class Op>
    OpScope(const check::Contract& contract, const char* name, Op* op, Call call)
        : OpScope(contract, name, kernel::call_into(call.function, op), call) {}
    OpScope(const OpScope&) = delete;
    OpScope& operator=(const OpScope&) = delete;
    ~OpScope();

    /// What the op returned, for the reports.
    std::optional<int> result;

private:
    OpScope(const check::Contract& contract, const char* name, Call op, Call call);

    check::ContractScope scope_;
    kernel::CallbackFrame frame_;
    Call op_;
    bool irqs_off_;
};

template <class Op, class... Arguments>
[[gnu::always_inline]] inline auto call_op(const check::Contract& contract, const char* name, Op* op, Call call,
                                           Arguments... arguments) {
    if (!check::enforces_contracts()) {
        return op(arguments...);
    }
    OpScope scope(contract, name, op, call);
    if constexpr (std::is_same_v<decltype(op(arguments...)), int>) {
        return scope.result.emplace(op(arguments...));
    } else {
        return op(arguments...);
    }
}

/// A verb of the data path: `checked`, or in a machine that is being timed nothing but the driver's op.
template <auto checked, auto op, class Object, class... Arguments>
[[gnu::always_inline]] inline int call_data_path(Call call, Object* object, Arguments... arguments) {
    return check::enforces_contracts() ? checked(object, arguments..., call)
                                       : (object->device->ops.*op)(object, arguments...);
}

/// Reports a driver that calls the consumer's `handler` from inside one of its ops.
void expect_deferred(const char* handler, Call call);

/// Reports a driver whose `op` has destroyed the CQ, but has not waited for a call of its completion handler.
void expect_handler_ended(ib_cq& cq, const char* name, Call op);

/// Gives the CQ the handlers that its driver calls: they check the rules, then call these. Either may be null.
void set_cq_handlers(ib_cq& cq, ib_comp_handler completion, void (*event)(ib_event*, void*));

}  // namespace verbsim::rdma
