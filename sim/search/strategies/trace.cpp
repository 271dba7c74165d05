// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/trace.hpp"

#include "core/check/memory/heap.hpp"
#include "sim/search/strategies/random_walk.hpp"

namespace verbsim::sim {

using engine::Task;

template <class Visitor>
void Trace::visit_trails(const Task& task, Visitor visit) {
    const engine::Step& step = task.step;
    const std::optional<check::Block> block = check::find_block(step.object);
    const bool sweeps = step.action == engine::Action::sweep;
    // An alarm and the landing of a handler can each depend on any other step.
    visit(everything_, task.id == engine::clock_task_id || (sweeps && !block) ||
                           (is_starting(task) && task.context != engine::Context::process));
    if (block) {
        visit(blocks_[block->start], sweeps);
    }
    if (step.object != nullptr) {
        visit(objects_[step.object], !engine::only_reads(step));
    }
}

std::uint64_t Trace::past_of(const Task& task) {
    // Ids depend on the order of spawns, so a new task is named after the step that it appeared at.
    std::uint64_t& known = entry_for(pasts_, task);
    if (known == 0) {
        known = task.id == engine::clock_task_id ? 1 : mix(last_past_, task.id);
    }
    std::uint64_t past = mix(known, task.step.call.site);
    visit_trails(
        task, [&](const Trail& trail, bool writes) { past = mix(mix(past, trail.written), writes ? trail.read : 0); });
    return past;
}

void Trace::add_step(const Task& task) {
    const std::uint64_t past = past_of(task);
    visit_trails(task, [&](Trail& trail, bool writes) {
        trail = writes ? Trail{past, 0} : Trail{trail.written, trail.read + past};
    });
    sum_of_pasts_ += past;
    pasts_[task.id] = last_past_ = past;
}

void Trace::add_number(std::uint32_t value) {
    everything_ = {mix(sum_of_pasts_, value), 0};
    sum_of_pasts_ += everything_.written;
}

}  // namespace verbsim::sim
