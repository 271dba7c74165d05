// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/moments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/base/machine.hpp"

namespace verbsim::sim {
namespace {

constexpr std::size_t most_moments = 12;

bool touches(const Finding& finding, const void* object) {
    return finding.object != nullptr &&
           reinterpret_cast<std::uintptr_t>(object) - reinterpret_cast<std::uintptr_t>(finding.object) <
               std::max<std::size_t>(finding.object_bytes, 1);
}

/// The step is the last or the first of a stretch in which its task was overtaken by another.
bool is_at_switch(const std::vector<const History::Event*>& events, std::size_t index) {
    const std::uint32_t task = events[index]->origin.task;
    return (index > 0 && events[index - 1]->origin.task != task) ||
           (index + 1 < events.size() && events[index + 1]->origin.task != task);
}

/// Whether the order of the steps can have led to a finding that names no memory: it took only a few preemptions, as
/// a shrunk schedule does, and another task used something that this one uses and does not merely wait for.
bool may_be_a_race(const Finding& finding, const Recording& recording,
                   const std::vector<const History::Event*>& events) {
    constexpr std::uint32_t most_preemptions = 4;
    std::set<const void*> own;
    for (const History::Event* event : events) {
        if (event->origin.task == finding.origin.task && event->object != nullptr &&
            !std::string_view(event->origin.call.function).starts_with("wait_")) {
            own.insert(event->object);
        }
    }
    return recording.preemptions != 0 && recording.preemptions <= most_preemptions &&
           std::any_of(events.begin(), events.end(), [&](const History::Event* event) {
               return event->origin.task != finding.origin.task && own.contains(event->object);
           });
}

/// Leaves out the other tasks that keep to a tree's first image, vmlinux, as the network's timers do.
void drop_housekeeping(std::vector<const History::Event*>& events, std::uint32_t own_task) {
    std::set<std::uint32_t> kept{own_task};
    for (const History::Event* event : events) {
        if (const Site site = event->origin.call.site;
            machine().image_of(site) != 0 || machine().image(0).owner != Owner::core) {
            kept.insert(event->origin.task);
        }
    }
    std::erase_if(events, [&](const History::Event* event) { return !kept.contains(event->origin.task); });
}

/// Whether the function's argument is the lock, work item or timer. Others, such as rdma_destroy_id() and kmalloc(),
/// come to it on their own.
bool is_given_the_lock(std::string_view function) {
    const auto starts_so = [&](std::string_view start) { return function.starts_with(start); };
    return (function.find("lock") != std::string_view::npos && function.find("block") == std::string_view::npos) ||
           std::ranges::any_of(
               std::array{"guard(", "down", "up", "percpu_", "mutex_", "flush_", "cancel_", "disable_work",
                          "disable_delayed_work", "drain_workqueue", "destroy_workqueue", "del_timer", "timer_",
                          "synchronize_", "wait_", "complete"},
               starts_so);
}

}  // namespace

std::vector<Moment> moments_of(const Finding& finding, const Recording& recording) {
    if (!finding.moments.empty() || is_lock_warning(finding.kind) || is_hang(finding.kind) ||
        finding.kind == Kind::leak) {
        return finding.moments;
    }
    std::vector<const History::Event*> events;
    for (const History::Event& event : recording.history.events()) {
        if (event.origin.step <= finding.origin.step && machine().image_of(event.origin.call.site) >= 0) {
            events.push_back(&event);
        }
    }
    // With an object, only the tasks that had to do with it matter.
    std::vector<std::uint32_t> involved{finding.origin.task};
    for (const Evidence& evidence : finding.evidence) {
        if (evidence.origin.stack != 0 && (&evidence != &finding.evidence.back() || finding.kind == Kind::data_race)) {
            involved.push_back(evidence.origin.task);
        }
    }
    if (finding.object != nullptr) {
        std::erase_if(events, [&](const History::Event* event) {
            return std::find(involved.begin(), involved.end(), event->origin.task) == involved.end();
        });
    } else if (finding.kind == Kind::warning ? !may_be_a_race(finding, recording, events)
                                             : recording.preemptions == 0) {
        return {};
    } else {
        drop_housekeeping(events, finding.origin.task);
    }

    std::vector<Moment> moments;
    for (std::size_t index = 0; index < events.size(); ++index) {
        const Origin& origin = events[index]->origin;
        const bool is_the_finding = origin.step == finding.origin.step && origin.call.site == finding.origin.call.site;
        const bool is_an_exit = std::string_view(origin.call.function).ends_with("_exit");
        if (!is_the_finding && !is_an_exit &&
            (is_at_switch(events, index) || touches(finding, events[index]->object))) {
            moments.push_back({.origin = origin, .object = events[index]->object});
        }
    }
    moments.push_back({.origin = finding.origin, .remark = "<- " + std::string(name_of(finding.kind))});
    if (moments.size() > most_moments) {
        moments.erase(moments.begin(), moments.end() - most_moments);
    }
    std::vector<std::uint32_t> columns;
    for (Moment& moment : moments) {
        const auto column = std::find(columns.begin(), columns.end(), moment.origin.task);
        moment.cpu = static_cast<unsigned>(column - columns.begin());
        if (column == columns.end()) {
            columns.push_back(moment.origin.task);
        }
    }
    return columns.size() > 1 ? moments : std::vector<Moment>{};
}

std::string action_of(const Moment& moment, const Places& places) {
    const std::string object = moment.object_name.empty() ? places.object(moment.object) : moment.object_name;
    const std::string operation = places.operation(moment.origin);
    if (operation == plain_read_name || operation == plain_write_name || operation.empty()) {
        return (operation.empty() ? "holds" : operation) + (object.empty() ? "" : " " + object);
    }
    if ((!moment.object_name.empty() || places.is_lock(moment.object)) && !is_given_the_lock(operation)) {
        return fmt::format("{}() {} {}", operation, moment.object_name.empty() ? "uses" : "takes", object);
    }
    return fmt::format("{}({})", operation, object);
}

std::string remark_of(const Moment& moment) {
    if (!moment.waits_for) {
        return moment.remark;
    }
    return fmt::format("{}{}waits {} [{}]", moment.remark, moment.remark.empty() ? "" : ", ",
                       moment.behind ? "behind" : "for", *moment.waits_for + 1);
}

std::uint64_t last_step_of(const Finding& finding, const Recording& recording) {
    // These are noticed after the step that they name.
    const bool comes_at_the_end = is_hang(finding.kind) || finding.kind == Kind::leak || finding.origin.step == 0;
    return comes_at_the_end ? recording.steps : std::min(finding.origin.step, recording.steps);
}

}  // namespace verbsim::sim
