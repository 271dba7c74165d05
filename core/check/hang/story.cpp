// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/hang/story.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/check/lockdep/explain.hpp"

namespace verbsim::check {
namespace {

using engine::Task;

/// A report on thousands of stuck tasks describes this many.
constexpr std::size_t most_described_tasks = 12;

Origin latest_origin(const Task& task) {
    if (const TaskState* poller = polling_state(task)) {
        return poller->refusal;
    }
    Origin origin = task.origin;
    if (task.wait == nullptr && machine().history == nullptr) {
        origin = {task.step.call, 0, task.id, 0};
    }
    return origin;
}

void add_once(std::vector<std::string>& names, const std::string& name) {
    if (!name.empty() && std::find(names.begin(), names.end(), name) == names.end()) {
        names.push_back(name);
    }
}

/// Builds the finding for a set of tasks that will never finish.
class Story {
public:
    Story(const WaitGraph& graph, Tasks tasks) : graph_(graph), tasks_(std::move(tasks)) {}

    Finding tell(Kind kind, std::string summary) && {
        finding_ = {.kind = kind, .summary = std::move(summary)};
        identify();
        tasks_.resize(std::min(tasks_.size(), most_described_tasks));
        std::uint32_t lowest_id = ~0U;
        for (const Task* task : tasks_) {
            lowest_id = std::min(lowest_id, task->id);
        }
        for (const Task* task : tasks_) {
            add_cells(*task, lowest_id);
        }
        lay_out();
        for (const Task* task : tasks_) {
            add_evidence(*task);
        }
        return std::move(finding_);
    }

private:
    struct Cell {
        Moment moment;
        const Task* task;
        /// Null for the task's last step.
        const HeldLock* hold;
    };

    /// What sets a hang apart is its locks and the places where tasks are stuck, in whatever order they got there.
    void identify() {
        for (const Task* task : tasks_) {
            add_once(finding_.awaited_locks, awaited_lock(*task));
            if (is_stuck(*task)) {
                finding_.other_sites.push_back(task->wait->call.site);
            }
        }
        finding_.locks = finding_.awaited_locks;
        for (const Task* task : tasks_) {
            for (const HeldLock& lock : really_held_by(*task)) {
                if (is_stuck(*task) || finding_.kind == Kind::deadlock ||
                    lock.origin.step + settled_steps < engine::get().steps()) {
                    add_once(finding_.locks, name_of(*lock.lock_class));
                }
            }
        }
        const auto last = std::max_element(tasks_.begin(), tasks_.end(), [&](const Task* left, const Task* right) {
            const bool spinner_wins = finding_.kind == Kind::livelock;
            return std::pair(is_stuck(*left) != spinner_wins, left->origin.step) <
                   std::pair(is_stuck(*right) != spinner_wins, right->origin.step);
        });
        if (last != tasks_.end()) {
            finding_.origin = latest_origin(**last);
        }
    }

    void add_hold(const Task* task, const HeldLock& hold) {
        if (std::none_of(cells_.begin(), cells_.end(), [&](const Cell& cell) { return cell.hold == &hold; })) {
            cells_.push_back({{.origin = hold.origin, .object_name = name_of(*hold.lock_class)}, task, &hold});
        }
    }

    void add_cells(const Task& task, std::uint32_t lowest_id) {
        for (const WaitGraph::Edge& edge : graph_.blockers(task)) {
            if (edge.hold != nullptr && std::find(tasks_.begin(), tasks_.end(), edge.task) != tasks_.end()) {
                add_hold(edge.task, *edge.hold);
            }
        }
        if (task.wait == nullptr && task.interrupted_by != nullptr) {
            return;
        }
        // The task that loads the module is usually just waiting for the others, and is no part of the schedule.
        if (task.id == lowest_id && tasks_.size() > 2 && task.locks_held == 0 && is_stuck(task) &&
            task.wait->lock == nullptr) {
            return;
        }
        Moment moment{.origin = latest_origin(task), .object_name = awaited_lock(task), .object = task.step.object};
        moment.remark = is_stuck(task) ? "never returns" : "and so on, for ever";
        cells_.push_back({moment, &task, nullptr});
    }

    /// A handler shares the column of the task under it.
    const Task* column_owner(const Task* task) const {
        const auto host = std::find_if(tasks_.begin(), tasks_.end(),
                                       [&](const Task* other) { return other->interrupted_by == task; });
        return host == tasks_.end() ? task : column_owner(*host);
    }

    void lay_out() {
        std::stable_sort(cells_.begin(), cells_.end(), [](const Cell& left, const Cell& right) {
            return left.moment.origin.step < right.moment.origin.step;
        });
        Tasks columns;
        for (Cell& cell : cells_) {
            const Task* owner = column_owner(cell.task);
            if (std::find(columns.begin(), columns.end(), owner) == columns.end()) {
                columns.push_back(owner);
            }
            cell.moment.cpu = static_cast<unsigned>(std::find(columns.begin(), columns.end(), owner) - columns.begin());
            if (cell.hold == nullptr) {
                point_at_blocker(cell);
            }
            if (owner != cell.task) {
                cell.moment.remark =
                    cell.task->context == engine::Context::hardirq ? "in an interrupt" : "in a softirq";
            }
            finding_.moments.push_back(cell.moment);
        }
    }

    void point_at_blocker(Cell& waiter) const {
        const auto edges = graph_.blockers(*waiter.task);
        for (std::size_t index = 0; index < cells_.size(); ++index) {
            for (const WaitGraph::Edge& edge : edges) {
                if (cells_[index].task == edge.task && cells_[index].hold == edge.hold) {
                    waiter.moment.waits_for = index;
                    waiter.moment.behind = edge.queued_ahead;
                    waiter.moment.remark = is_stuck(*waiter.task) ? "" : "fails each time";
                    return;
                }
            }
        }
    }

    std::string blocked_by(const Task& task) const {
        Tasks others;
        bool queued_ahead = false;
        for (const WaitGraph::Edge& edge : graph_.blockers(task)) {
            if (edge.task != task.interrupted_by &&
                std::find(others.begin(), others.end(), edge.task) == others.end()) {
                others.push_back(edge.task);
                queued_ahead = edge.queued_ahead;
            }
        }
        if (others.empty()) {
            return {};
        }
        if (!is_stuck(task)) {
            return ", held by " + list_names(others);
        }
        if (others == Tasks{&task}) {
            return task.wait->acquires ? ", which it holds itself" : ", held up by itself";
        }
        const char* relation = queued_ahead          ? "behind the queued writer"
                               : task.wait->acquires ? "held by"
                                                     : "held up by";
        return fmt::format(", {} {}", relation, list_names(others));
    }

    void add_evidence(const Task& task) {
        const char* name = task.name.data();
        for (const HeldLock& lock : really_held_by(task)) {
            finding_.evidence.push_back({fmt::format("{} holds {}", name, describe(lock)), lock.origin, false});
        }
        Evidence last{.origin = latest_origin(task)};
        if (task.wait == nullptr && task.interrupted_by != nullptr) {
            last.text = fmt::format("{} is interrupted by {} after this step", name, task.interrupted_by->name.data());
        } else if (polling_state(task) != nullptr) {
            last.text = fmt::format("{} keeps trying {}{}", name, awaited_lock(task), blocked_by(task));
        } else if (!is_stuck(task)) {
            last.text = fmt::format("{} goes round a loop", name);
        } else if (task.wait->acquires) {
            last.text = fmt::format("{} waits for {}{}{}", name, awaited_lock(task),
                                    task.wait->shared ? " for reading" : "", blocked_by(task));
        } else {
            last.text = fmt::format("{} waits for {}{{}}{}", name, task.wait->what, blocked_by(task));
            last.object = task.wait->object;
        }
        finding_.evidence.push_back(std::move(last));
        if (const auto* abandoned = arena::part_if_started<AbandonedLocks>(); abandoned != nullptr && is_stuck(task)) {
            for (const auto& [lock, holder] : abandoned->entries) {
                if (lock.map == task.wait->lock) {
                    finding_.evidence.push_back(
                        {fmt::format("{} took it and never let go", holder.data()), lock.origin});
                }
            }
        }
    }

    const WaitGraph& graph_;
    Tasks tasks_;
    std::vector<Cell> cells_;
    Finding finding_{Kind::deadlock, {}};
};

}  // namespace

Finding tell_hang(Kind kind, std::string summary, const WaitGraph& graph, Tasks tasks) {
    return Story(graph, std::move(tasks)).tell(kind, std::move(summary));
}

std::string awaited_lock(const Task& task) {
    if (const TaskState* poller = polling_state(task)) {
        return class_name(*poller->refused_lock);
    }
    if (task.wait == nullptr || task.wait->lock == nullptr) {
        return {};
    }
    const auto held = held_by(task);
    return !held.empty() && held.back().map == task.wait->lock
               ? name_of(*held.back().lock_class)
               : class_name(*static_cast<const lockdep_map*>(task.wait->lock));
}

std::string list_names(const Tasks& tasks) {
    constexpr std::size_t most_names = 4;
    const std::size_t shown = tasks.size() > most_names ? most_names - 1 : tasks.size();
    std::string text;
    for (std::size_t index = 0; index < shown; ++index) {
        text += index == 0 ? "" : index + 1 == tasks.size() ? " and " : ", ";
        text += tasks[index]->name.data();
    }
    return shown == tasks.size() ? text : text + " and " + counted(tasks.size() - shown, "other task");
}

}  // namespace verbsim::check
