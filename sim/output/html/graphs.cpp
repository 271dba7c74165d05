// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the two graphs of a finding hold: who waits for whom, and which lock is taken under which.
#include <fmt/core.h>

#include <algorithm>

#include "sim/output/html/figures.hpp"
#include "sim/output/html/ring.hpp"
#include "sim/output/moments.hpp"
#include "sim/support/escape.hpp"

namespace verbsim::sim::html {
namespace {

/// Unless the bad edges need more.
constexpr std::size_t most_lock_nodes = 8;

/// A warning's columns are code paths that could run at once, not tasks that did.
std::string column_name(const Subject& subject, const Moment& moment) {
    const std::string cpu = fmt::format("CPU{}", moment.cpu);
    return predicts_hang(subject.finding.kind) ? cpu : cpu + " " + subject.places.task(moment.origin);
}

/// The orders that the finding is about: in each column, from the locks that others wait for to the one that it wants.
std::vector<Timeline::Order> bad_orders(const Subject& subject) {
    const std::vector<Moment>& moments = subject.moments;
    std::vector<Timeline::Order> orders;
    for (const Moment& wanted : moments) {
        for (const Moment& held : moments) {
            if (wanted.waits_for && !held.waits_for && held.cpu == wanted.cpu && !held.object_name.empty() &&
                !wanted.object_name.empty()) {
                orders.push_back({held.object_name, wanted.object_name, wanted.origin});
            }
        }
    }
    if (const Finding& finding = subject.finding; finding.kind == Kind::recursive_locking) {
        orders.push_back({finding.locks.front(), finding.locks.front(), finding.origin});
    }
    return orders;
}

class OrderGraph {
public:
    explicit OrderGraph(const Subject& subject) : subject_(subject) {}

    std::string draw() && {
        for (const Timeline::Order& order : bad_orders(subject_)) {
            add(order, true);
        }
        for (const std::string& lock : subject_.finding.locks) {
            if (ring_.nodes.size() < most_lock_nodes) {
                ring_.node(lock);
            }
        }
        const std::vector<std::string> named = ring_.nodes;
        for (const Timeline::Order& order : subject_.timeline.orders) {
            const bool is_near = has(named, order.held) || has(named, order.wanted);
            const bool is_new = !has(ring_.nodes, order.held) || !has(ring_.nodes, order.wanted);
            if (is_near && (!is_new || ring_.nodes.size() < most_lock_nodes)) {
                add(order, false);
            } else {
                ++left_out_;
            }
        }
        if (ring_.edges.empty()) {
            return {};
        }
        return ring_.draw("order", subject_.sources) + "<table>" + rows_ + "</table>" +
               (left_out_ == 0
                    ? ""
                    : fmt::format(R"(<p class="legend">{} other orders of this run are left out.</p>)", left_out_));
    }

private:
    static bool has(const std::vector<std::string>& names, const std::string& name) {
        return std::find(names.begin(), names.end(), name) != names.end();
    }

    void add(const Timeline::Order& order, bool bad) {
        const std::size_t from = ring_.node(order.held);
        const std::size_t to = ring_.node(order.wanted);
        if (std::any_of(ring_.edges.begin(), ring_.edges.end(),
                        [&](const Ring::Edge& edge) { return edge.from == from && edge.to == to; })) {
            return;
        }
        const std::string label = fmt::format("e{}", ring_.edges.size() + 1);
        const std::vector<Frame> frames = subject_.places.stack(order.origin);
        ring_.edges.push_back({from, to, bad, label, frames});
        rows_ += fmt::format("<tr{}><td>{}</td><td>{} &rarr; {}</td><td>{}</td><td>{}</td></tr>\n",
                             bad ? R"( class="bad")" : "", label, html_text(order.held), html_text(order.wanted),
                             frames.empty() ? "" : subject_.sources.link(frames.front()), bad ? "at fault" : "");
    }

    const Subject& subject_;
    Ring ring_;
    std::string rows_;
    std::size_t left_out_ = 0;
};

}  // namespace

std::string wait_for_cycle(const Subject& subject) {
    Ring ring;
    const std::vector<Moment>& moments = subject.moments;
    for (std::size_t index = 0; index < moments.size(); ++index) {
        const Moment& moment = moments[index];
        const std::string object =
            moment.object_name.empty() ? subject.places.object(moment.object) : moment.object_name;
        const std::vector<Frame> frames = subject.places.stack(moment.origin);
        if (moment.waits_for) {
            const std::size_t from = ring.node(column_name(subject, moment));
            const std::string label = fmt::format("[{}] waits {} [{}]{}", index + 1, moment.behind ? "behind" : "for",
                                                  *moment.waits_for + 1, object.empty() ? "" : ": " + object);
            ring.edges.push_back(
                {from, ring.node(column_name(subject, moments[*moment.waits_for])), true, label, frames});
        } else if (is_hang(subject.finding.kind) && !moment.remark.empty()) {
            // Nobody in particular owes it a wake-up, as with a completion.
            const std::size_t from = ring.node(column_name(subject, moment));
            const std::string awaited = action_of(moment, subject.places);
            ring.edges.push_back(
                {from, ring.node(awaited), true, fmt::format("[{}] {}", index + 1, moment.remark), frames});
        }
    }
    return ring.edges.empty() ? "" : ring.draw("cycle", subject.sources);
}

std::string lock_order(const Subject& subject) {
    return OrderGraph(subject).draw();
}

}  // namespace verbsim::sim::html
