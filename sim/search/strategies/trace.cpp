// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/trace.hpp"

#include "sim/search/strategies/random_walk.hpp"

namespace verbsim::sim {

using engine::Task;

template <class Visitor>
void Trace::visit_trails(const Task& task, Visitor visit) {
    const engine::Step& step = task.step;
    // An alarm, the landing of a handler and a sweep can each depend on any other step. Even a free can: a step on one
    // object may follow a pointer to another.
    visit(everything_, task.id == engine::clock_task_id || step.action == engine::Action::sweep ||
                           (is_starting(task) && task.context != engine::Context::process));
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
    last_task_ = task.id;
}

// The name then differs from that of the same steps in another order, which is all that the search relies on. Whether a
// step gets here depends only on what it was known to depend on, so it gets here in either order.
void Trace::add_dependency(const void* object) {
    Trail& trail = object != nullptr ? objects_[object] : everything_;
    last_past_ = mix(mix(last_past_, trail.written), trail.read);
    trail = {last_past_, 0};
    sum_of_pasts_ += last_past_;
    if (last_task_ != engine::clock_task_id) {
        pasts_[last_task_] = last_past_;
    }
}

void Trace::add_number(std::uint32_t value) {
    everything_ = {mix(sum_of_pasts_, value), 0};
    sum_of_pasts_ += everything_.written;
}

}  // namespace verbsim::sim
