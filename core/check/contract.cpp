// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/contract.hpp"

#include <fmt/core.h>

#include "core/base/finding.hpp"
#include "core/check/report.hpp"
#include "core/check/task_state.hpp"

namespace verbsim::check {

ContractScope::ContractScope(const Contract& contract, const char* function, Call entry)
    : contract(contract),
      function(function),
      entry(engine::origin_of(entry)),
      outer_(std::exchange(state_of(engine::current()).contract_scope, this)) {}

ContractScope::~ContractScope() {
    state_of(engine::current()).contract_scope = outer_;
}

const ContractScope* ContractScope::innermost() {
    const void* checks = engine::current().checks;
    return checks != nullptr ? static_cast<const TaskState*>(checks)->contract_scope : nullptr;
}

void ContractScope::check_sleep(Call call) {
    const ContractScope* broken = innermost();
    while (broken != nullptr && broken->contract.no_sleep_rule == nullptr) {
        broken = broken->outer_;
    }
    if (broken == nullptr) {
        return;
    }
    const Origin origin = engine::origin_of(call);
    report({.kind = Kind::contract,
            .summary =
                fmt::format("{} calls {}(), which may sleep, inside {} {}. {}", engine::current().name.data(),
                            call.function, broken->contract.owner, broken->function, broken->contract.no_sleep_rule),
            .origin = origin,
            .evidence = {{"It happens", origin}}});
}

}  // namespace verbsim::check
