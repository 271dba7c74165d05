// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/hang/wait_graph.hpp"

#include <algorithm>

namespace verbsim::check {

using engine::Task;

std::span<const HeldLock> really_held_by(const Task& task) {
    const auto held = held_by(task);
    // A task that has been woken to try again is still on its way in.
    const bool entering = !held.empty() && task.entering_lock == held.back().map;
    return held.first(held.size() - (entering ? 1 : 0));
}

const TaskState* polling_state(const Task& task) {
    const auto* state = static_cast<const TaskState*>(task.checks);
    const bool polls = state != nullptr && state->refused_lock != nullptr && !is_stuck(task) &&
                       task.interrupted_by == nullptr && state->refusal.step > engine::get().steps() / 2;
    return polls ? state : nullptr;
}

WaitGraph::WaitGraph(std::span<Task* const> tasks) : tasks_(tasks) {
    for (const Task* task : tasks) {
        for (const HeldLock& lock : really_held_by(*task)) {
            holders_[lock.map].push_back({task, &lock});
        }
        if (task->wait != nullptr && task->wait->acquires && !task->wait->shared) {
            const Task*& first = first_writers_[task->wait->lock];
            if (first == nullptr || task->origin.step < first->origin.step) {
                first = task;
            }
        }
    }
}

std::vector<WaitGraph::Edge> WaitGraph::blockers(const Task& task) const {
    std::vector<Edge> edges;
    if (task.interrupted_by != nullptr) {
        edges.push_back({task.interrupted_by});
    }
    if (const TaskState* poller = polling_state(task)) {
        const auto holders = holders_.find(poller->refused_lock);
        return holders != holders_.end() ? holders->second : edges;
    }
    if (task.wait == nullptr) {
        return edges;
    }
    const engine::Wait& wait = *task.wait;
    if (wait.blockers != nullptr) {
        arena::Vector<const Task*> named;
        wait.blockers(wait, named);
        for (const Task* blocker : named) {
            edges.push_back({blocker});
        }
    } else if (wait.acquires) {
        const std::size_t before = edges.size();
        if (const auto holders = holders_.find(wait.lock); holders != holders_.end()) {
            std::copy_if(holders->second.begin(), holders->second.end(), std::back_inserter(edges),
                         [&](const Edge& edge) { return !wait.shared || edge.hold->mode == Mode::exclusive; });
        }
        // A writer that queued later does not hold a reader up.
        const auto writer = first_writers_.find(wait.lock);
        if (wait.shared && edges.size() == before && writer != first_writers_.end() &&
            writer->second->origin.step < task.origin.step) {
            edges.push_back({writer->second, nullptr, true});
        }
    }
    return edges;
}

std::vector<const Task*> WaitGraph::find_cycle() const {
    struct Step {
        const Task* task;
        std::vector<Edge> left;
    };
    enum class Mark : std::uint8_t { fresh, on_path, done };
    std::unordered_map<const Task*, Mark> marks;
    std::vector<Step> path;
    const auto enter = [&](const Task* task) {
        marks[task] = Mark::on_path;
        const bool may_end = task->interrupted_by == nullptr &&
                             (task->wait == nullptr || task->timed || task->wait->breakable || task->wait->idle);
        path.push_back({task, may_end ? std::vector<Edge>{} : blockers(*task)});
    };
    for (const Task* start : tasks_) {
        if (marks[start] == Mark::fresh) {
            enter(start);
        }
        while (!path.empty()) {
            if (path.back().left.empty()) {
                marks[path.back().task] = Mark::done;
                path.pop_back();
                continue;
            }
            const Task* next = path.back().left.back().task;
            path.back().left.pop_back();
            if (marks[next] == Mark::fresh) {
                enter(next);
            } else if (marks[next] == Mark::on_path) {
                std::vector<const Task*> cycle;
                const auto first =
                    std::find_if(path.begin(), path.end(), [&](const Step& step) { return step.task == next; });
                std::transform(first, path.end(), std::back_inserter(cycle),
                               [](const Step& step) { return step.task; });
                return cycle;
            }
        }
    }
    return {};
}

}  // namespace verbsim::check
