// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/timeline.hpp"

#include <algorithm>
#include <set>

namespace verbsim::sim {
namespace {

using Mark = History::Mark;
using Span = Timeline::Span;

class TimelineBuilder {
public:
    TimelineBuilder(const History& history, std::uint64_t last_step) : history_(history), last_step_(last_step) {}

    Timeline build() && {
        add_runs();
        for (const Mark& mark : history_.marks()) {
            if (mark.origin.step <= last_step_) {
                add(mark);
            }
        }
        for (Span& span : timeline_.spans) {
            span.end = span.open ? last_step_ + 1 : span.end;
        }
        std::stable_sort(timeline_.spans.begin(), timeline_.spans.end(),
                         [](const Span& left, const Span& right) { return left.origin.step < right.origin.step; });
        return std::move(timeline_);
    }

private:
    void add_runs() {
        std::vector<Span>& spans = timeline_.spans;
        for (const History::Event& event : history_.events()) {
            if (event.origin.step > last_step_) {
                break;
            }
            steps_by_task_[event.origin.task].push_back(event.origin.step);
            if (spans.empty() || spans.back().origin.task != event.origin.task) {
                spans.push_back({.type = Span::Type::run, .origin = event.origin, .open = false});
            }
            spans.back().end = event.origin.step + 1;
        }
    }

    void add(const Mark& mark) {
        std::vector<std::size_t>& held = held_by_task_[mark.origin.task];
        const auto latest = std::find_if(held.rbegin(), held.rend(), [&](std::size_t index) {
            return timeline_.spans[index].object == mark.object;
        });
        if (mark.type == Mark::Type::asks || mark.type == Mark::Type::tries) {
            if (mark.type == Mark::Type::asks && !held.empty()) {
                add_order(timeline_.spans[held.back()].name, mark);
            }
            held.push_back(begin_hold(mark));
        } else if (mark.type == Mark::Type::waits) {
            add_wait(mark);
        } else if (latest == held.rend()) {
            // The marks have forgotten when it was taken.
        } else if (Span& span = timeline_.spans[*latest]; mark.type == Mark::Type::waits_to_take) {
            span.type = Span::Type::lock_wait;
        } else if (mark.type == Mark::Type::releases) {
            end(span, mark.origin.step);
            held.erase(std::next(latest).base());
        } else if (span.type == Span::Type::lock_wait) {
            end(span, mark.origin.step);
            *latest = begin_hold(mark);
        }
    }

    static void end(Span& span, std::uint64_t step) {
        span.end = std::max(step, span.origin.step + 1);
        span.open = false;
    }

    std::size_t begin_hold(const Mark& mark) {
        timeline_.spans.push_back({Span::Type::hold, mark.origin, 0, true, mark.name, mark.shared, mark.object});
        return timeline_.spans.size() - 1;
    }

    void add_order(const std::string& held, const Mark& wanted) {
        if (known_orders_.emplace(held, wanted.name).second) {
            timeline_.orders.push_back({held, wanted.name, wanted.origin});
        }
    }

    void add_wait(const Mark& mark) {
        if (mark.name.empty()) {
            return;
        }
        Span span{Span::Type::wait, mark.origin, 0, true, mark.name, false, mark.object};
        const std::vector<std::uint64_t>& steps = steps_by_task_[mark.origin.task];
        if (const auto next = std::upper_bound(steps.begin(), steps.end(), mark.origin.step); next != steps.end()) {
            end(span, *next);
        }
        timeline_.spans.push_back(std::move(span));
    }

    const History& history_;
    std::uint64_t last_step_;
    Timeline timeline_;
    std::map<std::uint32_t, std::vector<std::uint64_t>> steps_by_task_;
    /// Positions among the spans, oldest first.
    std::map<std::uint32_t, std::vector<std::size_t>> held_by_task_;
    std::set<std::pair<std::string, std::string>> known_orders_;
};

}  // namespace

std::string Timeline::Span::label() const {
    if (type == Type::run) {
        return "runs";
    }
    return (type == Type::hold ? "holds " : "waits for ") + name + (shared ? " for reading" : "");
}

Timeline timeline_of(const History& history, std::uint64_t last_step) {
    return TimelineBuilder(history, last_step).build();
}

}  // namespace verbsim::sim
