// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/obligation.hpp"

#include <fmt/core.h>

#include "core/base/finding.hpp"
#include "core/check/report.hpp"
#include "core/check/task_state.hpp"

namespace verbsim::check {

Obligation::Obligation(const Terms& terms, const char* function, Call entry)
    : terms(terms),
      function(function),
      entry(engine::origin_of(entry)),
      outer_(std::exchange(state_of(engine::current()).obligation, this)) {}

Obligation::~Obligation() {
    state_of(engine::current()).obligation = outer_;
}

const Obligation* Obligation::innermost() {
    const void* checks = engine::current().checks;
    return checks != nullptr ? static_cast<const TaskState*>(checks)->obligation : nullptr;
}

void Obligation::check_sleep(Call call) {
    const Obligation* broken = innermost();
    while (broken != nullptr && broken->terms.no_sleep_rule == nullptr) {
        broken = broken->outer_;
    }
    if (broken == nullptr) {
        return;
    }
    const Origin origin = engine::origin_of(call);
    report({.kind = Kind::contract,
            .summary = fmt::format("{} calls {}(), which may sleep, inside {} {}. {}", engine::current().name.data(),
                                   call.function, broken->terms.owner, broken->function, broken->terms.no_sleep_rule),
            .origin = origin,
            .evidence = {{"It happens", origin}}});
}

}  // namespace verbsim::check
