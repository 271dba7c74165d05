// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Swim lanes. Time is not to scale: each step at which something in the picture begins or ends gets one column.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/output/html/figures.hpp"
#include "sim/support/escape.hpp"

namespace verbsim::sim::html {
namespace {

using Span = Timeline::Span;

constexpr std::size_t most_lanes = 12;
constexpr std::size_t most_spans = 48;
constexpr double gutter = 150;
constexpr double usual_width = 1080;
constexpr double row_height = 24;
constexpr double pin_radius = 9;

/// A numbered moment, or else the finding itself and the lettered places of its evidence.
struct Pin {
    Origin origin;
    std::string text;
    std::string tip;
};

class Lanes {
public:
    explicit Lanes(const Subject& subject) : subject_(subject) {
        choose_pins();
        choose_tasks();
        choose_spans();
        for (const Pin& pin : pins_) {
            steps_.insert(pin.origin.step);
        }
        for (const Span* span : spans_) {
            steps_.insert({span->origin.step, span->end});
        }
        constexpr double narrowest = 20;
        constexpr double room_for_labels = 220;
        column_width_ = std::max(
            (usual_width - gutter - room_for_labels) / static_cast<double>(std::max<std::size_t>(steps_.size(), 1)),
            narrowest);
    }

    std::string draw() {
        std::string lanes;
        for (const std::uint32_t task : tasks_) {
            lanes += draw_lane(task);
        }
        if (steps_.empty()) {
            return {};
        }
        return fmt::format(
            R"(<div class="figure"><svg class="lanes" width="{:.0f}" height="{:.0f}" role="img">{}</svg></div>)"
            R"(<p class="legend"><b class="hold">holds</b> <b class="hold shared">holds for reading</b> )"
            R"(<b class="wait">waits</b> <b class="wait open">still waits</b> Time runs to the right, not to scale, )"
            R"(from step {} to step {}.{}</p>{})",
            right_, y_, lanes, *steps_.begin(), subject_.last_step,
            left_out_ == 0 ? "" : fmt::format(" {} earlier spans are left out; --trace has them.", left_out_),
            key_.empty() ? "" : "<table>" + key_ + "</table>");
    }

private:
    [[nodiscard]] bool is_in_this_run(const Origin& origin) const {
        return origin.task != 0 && !origin.is_from_boot() && origin.stack != 0 && origin.step <= subject_.last_step;
    }

    [[nodiscard]] bool is_named_lock(const Span& span) const {
        const std::vector<std::string>& locks = subject_.finding.locks;
        return std::find(locks.begin(), locks.end(), span.name) != locks.end();
    }

    void choose_pins() {
        for (std::size_t index = 0; index < subject_.moments.size(); ++index) {
            const Origin& origin = subject_.moments[index].origin;
            if (is_in_this_run(origin)) {
                pins_.push_back({origin, std::to_string(index + 1), subject_.places.operation(origin)});
            }
        }
        if (const Origin& origin = subject_.finding.origin; pins_.empty() && is_in_this_run(origin)) {
            pin_evidence();
            pins_.push_back({origin, "!", subject_.finding.summary});
        }
    }

    /// The evidence goes back in time, from the access to the free to the allocation.
    void pin_evidence() {
        const Finding& finding = subject_.finding;
        char letter = 'A';
        for (auto each = finding.evidence.rbegin(); each != finding.evidence.rend() && letter <= 'Z'; ++each) {
            if (is_in_this_run(each->origin) && each->origin.stack != finding.origin.stack) {
                const Pin& pin = pins_.emplace_back(Pin{each->origin, {letter++}, subject_.places.text(*each)});
                key_ +=
                    fmt::format(R"(<tr><td><b class="pin">{}</b></td><td>{}</td></tr>)", pin.text, html_text(pin.tip));
            }
        }
    }

    void choose_tasks() {
        const auto add = [&](std::uint32_t task) {
            if (tasks_.size() < most_lanes) {
                tasks_.insert(task);
            }
        };
        for (const Pin& pin : pins_) {
            add(pin.origin.task);
        }
        for (const Evidence& evidence : subject_.finding.evidence) {
            if (is_in_this_run(evidence.origin)) {
                add(evidence.origin.task);
            }
        }
        const bool takes_any = tasks_.empty();
        for (const Span& span : subject_.timeline.spans) {
            if (takes_any || (span.open && is_named_lock(span))) {
                add(span.origin.task);
            }
        }
    }

    /// First what is still going on or has a pin in it, then the finding's locks, then the rest; of each, the latest.
    void choose_spans() {
        const auto rank = [&](const Span* span) {
            const bool pinned = std::any_of(pins_.begin(), pins_.end(), [&](const Pin& pin) {
                return pin.origin.task == span->origin.task && pin.origin.step >= span->origin.step &&
                       pin.origin.step < span->end;
            });
            return std::pair(span->open || pinned ? 2 : is_named_lock(*span) ? 1 : 0, span->origin.step);
        };
        for (const Span& span : subject_.timeline.spans) {
            // Such as fs_reclaim at each allocation.
            const bool is_fleeting = span.end == span.origin.step + 1 && rank(&span).first == 0;
            if (span.type != Span::Type::run && !is_fleeting && tasks_.contains(span.origin.task)) {
                spans_.push_back(&span);
            }
        }
        std::sort(spans_.begin(), spans_.end(), [&](auto* left, auto* right) { return rank(left) > rank(right); });
        constexpr std::size_t most_other_spans = 16;
        const auto needed = static_cast<std::size_t>(
            std::count_if(spans_.begin(), spans_.end(), [&](const Span* span) { return rank(span).first == 2; }));
        left_out_ = spans_.size() - std::min({spans_.size(), most_spans, needed + most_other_spans});
        spans_.resize(spans_.size() - left_out_);
        std::sort(spans_.begin(), spans_.end());
    }

    [[nodiscard]] double x_of(std::uint64_t step) const {
        return gutter + pin_radius +
               column_width_ * static_cast<double>(std::distance(steps_.begin(), steps_.find(step)));
    }

    /// Puts it in the first row where neither its bar nor its label meets another's.
    std::string draw_span(const Span& span, std::vector<double>& row_ends) {
        constexpr double padding = 5;
        std::string label = span.label();
        if (const std::string object = subject_.places.object(span.object);
            span.type == Span::Type::wait && !object.empty()) {
            label += " (" + object + ")";
        }
        const double left = x_of(span.origin.step);
        const double right = x_of(span.end);
        auto row = std::find_if(row_ends.begin(), row_ends.end(), [&](double end) { return end <= left; });
        row = row != row_ends.end() ? row : row_ends.insert(row, 0);
        *row = std::max(right, left + letter_width * static_cast<double>(label.size()) + 2 * padding);
        right_ = std::max(right_, *row);
        const double top = y_ + row_height * static_cast<double>(row - row_ends.begin() + 1);
        const std::string bar = fmt::format(
            R"(<rect class="{}{}{}" x="{:.0f}" y="{:.0f}" width="{:.0f}" height="20" rx="3"/>)"
            R"(<text x="{:.0f}" y="{:.0f}">{}</text><title>from step {}</title>)",
            span.type == Span::Type::hold ? "hold" : "wait", span.shared ? " shared" : "", span.open ? " open" : "",
            left, top, right - left - 1, left + padding, top + 14, html_text(label), span.origin.step);
        return subject_.sources.link(subject_.places.stack(span.origin), bar);
    }

    std::string draw_lane(std::uint32_t task) {
        std::string body;
        std::vector<double> row_ends;
        for (const Span* span : spans_) {
            body += span->origin.task == task ? draw_span(*span, row_ends) : "";
        }
        std::map<std::uint64_t, int> pins_at_step;
        for (const Pin& pin : pins_) {
            if (pin.origin.task == task) {
                const double x = x_of(pin.origin.step) + 2 * pin_radius * pins_at_step[pin.origin.step]++;
                body += subject_.sources.link(
                    subject_.places.stack(pin.origin),
                    fmt::format(R"(<circle class="pin" cx="{0:.0f}" cy="{1:.0f}" r="{2}"/>)"
                                R"(<text class="pin" x="{0:.0f}" y="{1:.0f}" dy="4">{3}</text><title>{4}</title>)",
                                x, y_ + row_height / 2, pin_radius, pin.text, html_text(pin.tip)));
            }
        }
        constexpr std::size_t most_name_letters = 18;
        const double height = row_height * static_cast<double>(row_ends.size() + 1) + 4;
        const std::string name = subject_.places.task({.task = task});
        const std::string lane =
            fmt::format(R"(<g><rect class="lane" y="{0:.0f}" width="100%" height="{1:.0f}"/>)"
                        R"(<text class="task" x="8" y="{0:.0f}" dy="17">{2}<title>{3}</title></text>{4}</g>)",
                        y_, height, html_text(name.substr(0, most_name_letters)), html_text(name), body);
        y_ += height + 3;
        return lane;
    }

    const Subject& subject_;
    std::vector<Pin> pins_;
    /// Table rows that explain the letters.
    std::string key_;
    std::set<std::uint32_t> tasks_;
    std::vector<const Span*> spans_;
    std::size_t left_out_ = 0;
    std::set<std::uint64_t> steps_;
    double column_width_ = 0;
    double y_ = 0;
    double right_ = usual_width;
};

}  // namespace

std::string swim_lanes(const Subject& subject) {
    return Lanes(subject).draw();
}

}  // namespace verbsim::sim::html
