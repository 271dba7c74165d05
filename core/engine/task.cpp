// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/guard.hpp"
#include "core/base/history.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::engine {

void prepare(Task& task, const Spawn& spawn, std::uint32_t id, std::uint64_t step) {
    task.id = id;
    task.first_step = step;
    task.rested_step = step;
    task.party = spawn.party;
    task.context = spawn.context;
    task.irqs_off = spawn.context == Context::hardirq;
    spawn.name.copy(task.name.data(), task.name.size() - 1);
    task.body = spawn.body;
    task.argument = spawn.argument;
    task.step.call.function = "start";
    if (History* history = machine().history) {
        const Guard guard(history->guard);
        history->name_task(id, task.name.data());
    }
}

}  // namespace verbsim::engine
