// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/hang/hang.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/check/gaps.hpp"
#include "core/check/hang/story.hpp"
#include "core/check/report.hpp"

namespace verbsim::check {
namespace {

using engine::Stall;
using engine::Task;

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

/// Nothing ties the loops to the stuck tasks, of which there are more than the oldest, which waits for all the rest.
bool are_bystanders(const Tasks& looping, const Tasks& stuck, const WaitGraph& graph) {
    const auto waits_for_a_loop = [&](const Task* task) {
        const auto edges = graph.blockers(*task);
        return std::any_of(edges.begin(), edges.end(), [&](const WaitGraph::Edge& edge) {
            return std::find(looping.begin(), looping.end(), edge.task) != looping.end();
        });
    };
    return stuck.size() > 1 && std::none_of(stuck.begin(), stuck.end(), waits_for_a_loop) &&
           std::none_of(looping.begin(), looping.end(),
                        [](const Task* task) { return polling_state(*task) != nullptr; });
}

void note_step_limit(const Tasks& looping, const Tasks& stuck) {
    std::string sentence = fmt::format(
        "The run reached verbsim's limit of steps while {} still running",
        looping.empty() ? "timers or work were" : list_names(looping) + (looping.size() == 1 ? " was" : " were"));
    if (!stuck.empty()) {
        sentence +=
            fmt::format(" and {} was waiting in {}()", list_names({stuck.front()}), stuck.front()->wait->call.function);
    }
    note_limit(sentence + ". That may be a loop that never ends, or only a long one: --max-steps raises the limit.");
}

const char* advice_on(Stall stall) {
    return stall == Stall::long_wait ? "Linux reports a task as hung once it has waited like this for 120 seconds."
                                     : "";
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
    report(tell_hang(Kind::deadlock, summarise_cycle(graph, cycle), graph, cycle));
    return true;
}

void report_stall(Stall stall, std::span<Task* const> tasks) {
    Tasks stuck;
    Tasks idle;
    Tasks looping;
    Tasks daemons;
    const bool is_boot =
        std::none_of(tasks.begin(), tasks.end(), [](const Task* task) { return task->party == engine::Party::user; });
    for (const Task* task : tasks) {
        if (task->step.call.site == 0 || (stall == Stall::nothing_can_run && !is_stuck(*task))) {
            continue;
        }
        if (!is_boot && task->party == engine::Party::resident && (!is_stuck(*task) || task->locks_held == 0)) {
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
    if (stall == Stall::step_limit) {
        note_step_limit(looping, stuck);
        return;
    }
    const WaitGraph graph(tasks);
    constexpr engine::Nanoseconds hour_ns = 3'600'000'000'000;
    const std::string uptime = counted(engine::get().now() / hour_ns, "hour");
    if (!stuck.empty() && (looping.empty() || are_bystanders(looping, stuck, graph))) {
        std::string summary = fmt::format("{} {} for ever: ", list_names(stuck), stuck.size() == 1 ? "waits" : "wait");
        summary += stall == Stall::nothing_can_run ? "nothing is left that could run."
                   : stall == Stall::endless_loop
                       ? "what still runs only repeats itself, and never ends the wait."
                       : fmt::format("what still runs has not ended the wait after {}.", uptime);
        if (!looping.empty()) {
            summary += fmt::format(" That is {}.", list_names(looping));
        }
        Finding finding = tell_hang(Kind::deadlock, std::move(summary), graph, stuck);
        finding.advice = advice_on(stall);
        report(std::move(finding));
        return;
    }
    std::string summary =
        stall == Stall::endless_loop
            ? fmt::format("{} can never leave {} loop: each round leaves everything as it was.", list_names(looping),
                          looping.size() == 1 ? "its" : "their")
            : fmt::format("{} still {} after {}.", looping.empty() ? "Something" : list_names(looping),
                          looping.size() > 1 ? "loop" : "loops", uptime);
    if (!stuck.empty()) {
        summary += fmt::format(" Meanwhile {} {}.", list_names(stuck), stuck.size() == 1 ? "waits" : "wait");
    }
    looping.insert(looping.end(), stuck.begin(), stuck.end());
    Finding finding = tell_hang(Kind::livelock, std::move(summary), graph, looping);
    finding.advice = advice_on(stall);
    report(std::move(finding));
}

}  // namespace verbsim::check
