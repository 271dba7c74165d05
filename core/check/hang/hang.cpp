// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/hang/hang.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/check/hang/wait_graph.hpp"
#include "core/check/lockdep/explain.hpp"
#include "core/check/report.hpp"

namespace verbsim::check {
namespace {

using engine::Stall;
using engine::Task;
using Tasks = std::vector<const Task*>;

/// A report on thousands of stuck tasks describes this many.
constexpr std::size_t most_described_tasks = 12;
/// A running task, or a lock that it holds, belongs to a hang only if it has been there for this long.
constexpr std::uint64_t settled_steps = 1000;

bool is_stuck(const Task& task) {
    return task.wait != nullptr && !task.timed;
}

Origin latest_origin(const Task& task) {
    Origin origin = task.origin;
    if (task.wait == nullptr && machine().history == nullptr) {
        origin = {task.step.call, 0, task.id, 0};
    }
    return origin;
}

/// Empty if the wait has no lock or pseudo-lock.
std::string awaited_lock(const Task& task) {
    if (task.wait == nullptr || task.wait->lock == nullptr) {
        return {};
    }
    const auto held = held_by(task);
    return !held.empty() && held.back().map == task.wait->lock
               ? name_of(*held.back().lock_class)
               : class_name(*static_cast<const lockdep_map*>(task.wait->lock));
}

void add_once(std::vector<std::string>& names, const std::string& name) {
    if (!name.empty() && std::find(names.begin(), names.end(), name) == names.end()) {
        names.push_back(name);
    }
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

/// Builds the finding for a set of tasks that will never finish.
class Story {
public:
    Story(const WaitGraph& graph, Tasks tasks) : graph_(graph), tasks_(std::move(tasks)) {}

    Finding tell(Kind kind, std::string summary) && {
        finding_ = {.kind = kind, .summary = std::move(summary)};
        identify();
        tasks_.resize(std::min(tasks_.size(), most_described_tasks));
        for (const Task* task : tasks_) {
            add_cells(*task);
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

    void add_cells(const Task& task) {
        for (const WaitGraph::Edge& edge : graph_.blockers(task)) {
            if (edge.hold != nullptr && std::find(tasks_.begin(), tasks_.end(), edge.task) != tasks_.end()) {
                add_hold(edge.task, *edge.hold);
            }
        }
        if (task.wait == nullptr && task.interrupted_by != nullptr) {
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
                    waiter.moment.remark.clear();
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
            last.text = fmt::format("{} is interrupted by {}, after its step", name, task.interrupted_by->name.data());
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

std::string summarise_cycle(const WaitGraph& graph, const Tasks& cycle) {
    for (const Task* task : cycle) {
        const std::string lock = awaited_lock(*task);
        if (cycle.size() == 1) {
            return task->wait->acquires
                       ? fmt::format("Self-deadlock: {} waits for {}, which it holds itself.", task->name.data(), lock)
                       : fmt::format("Self-deadlock: {} calls {}(), which waits for that same task.", task->name.data(),
                                     task->wait->call.function);
        }
        if (task->interrupted_by != nullptr && cycle.size() == 2) {
            return fmt::format(
                "The handler {0} has interrupted {1} and waits for it, and {1} cannot go on until the "
                "handler returns.",
                task->interrupted_by->name.data(), task->name.data());
        }
        for (const WaitGraph::Edge& edge : graph.blockers(*task)) {
            if (edge.queued_ahead) {
                return fmt::format(
                    "Reader/writer deadlock: {} is queued to write {}, so {} cannot take it for reading; and the "
                    "writer waits for a reader that {}.",
                    edge.task->name.data(), lock, task->name.data(),
                    cycle.size() == 2 ? fmt::format("is {} itself", task->name.data()) : "cannot finish until then");
            }
        }
    }
    return fmt::format("{} wait for each other.", list_names(cycle));
}

void sort_by_age(Tasks& tasks) {
    std::sort(tasks.begin(), tasks.end(), [](const Task* left, const Task* right) { return left->id < right->id; });
}

}  // namespace

bool report_wait_cycle(std::span<Task* const> tasks) {
    if (std::none_of(tasks.begin(), tasks.end(), [](const Task* task) {
            return is_stuck(*task) && (task->wait->acquires || task->wait->blockers != nullptr);
        })) {
        return false;
    }
    const WaitGraph graph(tasks);
    Tasks cycle = graph.find_cycle();
    if (cycle.empty()) {
        return false;
    }
    sort_by_age(cycle);
    report(Story(graph, cycle).tell(Kind::deadlock, summarise_cycle(graph, cycle)));
    return true;
}

void report_stall(Stall stall, std::span<Task* const> tasks) {
    Tasks stuck;
    Tasks idle;
    Tasks looping;
    Tasks daemons;
    for (const Task* task : tasks) {
        if (task->step.call.site == 0 || (stall == Stall::nothing_can_run && !is_stuck(*task))) {
            continue;
        }
        if (!is_stuck(*task)) {
            // A periodic timer or work item is a new task each time.
            const bool passing = task->first_step + settled_steps > engine::get().steps();
            (task->daemon || passing ? daemons : looping).push_back(task);
        } else {
            (task->wait->idle && task->locks_held == 0 ? idle : stuck).push_back(task);
        }
    }
    if (stuck.empty() && looping.empty()) {
        (idle.empty() ? looping : stuck) = idle.empty() ? daemons : idle;
    }
    sort_by_age(stuck);
    sort_by_age(looping);
    const WaitGraph graph(tasks);
    const char* limit = "The run reached its limit of steps; --max-steps raises it.";
    if (looping.empty() && !stuck.empty()) {
        std::string summary = fmt::format("{} {} for ever: ", list_names(stuck), stuck.size() == 1 ? "waits" : "wait");
        summary += stall == Stall::nothing_can_run ? "nothing is left that could run."
                                                   : "what still runs only repeats itself, and never ends the wait.";
        Finding finding = Story(graph, stuck).tell(Kind::deadlock, std::move(summary));
        finding.advice = stall == Stall::step_limit ? limit : "";
        report(std::move(finding));
        return;
    }
    std::string summary =
        stall == Stall::endless_loop
            ? fmt::format("{} can never leave {} loop: each round leaves everything as it was.", list_names(looping),
                          looping.size() == 1 ? "its" : "their")
            : fmt::format("{} still {} after {}.", looping.empty() ? "Something" : list_names(looping),
                          looping.size() > 1 ? "loop" : "loops", counted(engine::get().steps(), "step"));
    if (!stuck.empty()) {
        summary += fmt::format(" Meanwhile {} {}.", list_names(stuck), stuck.size() == 1 ? "waits" : "wait");
    }
    looping.insert(looping.end(), stuck.begin(), stuck.end());
    Finding finding = Story(graph, looping).tell(Kind::livelock, std::move(summary));
    finding.advice = stall == Stall::step_limit ? limit : "";
    report(std::move(finding));
}

}  // namespace verbsim::check
