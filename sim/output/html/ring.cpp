// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/html/ring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim/output/html/figures.hpp"
#include "sim/support/escape.hpp"

namespace verbsim::sim::html {
namespace {

constexpr double box_height = 28;

struct Point {
    double x;
    double y;
};

struct Box {
    Point centre;
    double width;

    /// Where the line from the centre to `target` leaves the box, and a little further.
    [[nodiscard]] Point edge_towards(Point target) const {
        constexpr double gap = 4;
        const double dx = target.x - centre.x;
        const double dy = target.y - centre.y;
        const double scale = 1 / std::max(std::abs(dx) / (width / 2 + gap), std::abs(dy) / (box_height / 2 + gap));
        return {centre.x + dx * scale, centre.y + dy * scale};
    }
};

/// Each arrow bends to its left, so that two opposite ones stay apart.
std::string arrow(const Box& from, const Box& to, const Ring::Edge& edge) {
    Point start{from.centre.x - 24, from.centre.y - box_height / 2};
    Point end{from.centre.x + 24, start.y - 3};
    Point control{from.centre.x, start.y - 70};
    if (edge.from != edge.to) {
        constexpr double bend = 48;
        const double dx = to.centre.x - from.centre.x;
        const double dy = to.centre.y - from.centre.y;
        const double scale = bend / std::hypot(dx, dy);
        control = {from.centre.x + dx / 2 + dy * scale, from.centre.y + dy / 2 - dx * scale};
        start = from.edge_towards(control);
        end = to.edge_towards(control);
    }
    // A label stands short of the middle, where arrows cross, or above a loop.
    const Point middle = edge.from == edge.to ? Point{control.x, start.y - 46}
                                              : Point{0.36 * start.x + 0.48 * control.x + 0.16 * end.x,
                                                      0.36 * start.y + 0.48 * control.y + 0.16 * end.y};
    const double degrees = std::atan2(end.y - control.y, end.x - control.x) * 180 / std::numbers::pi;
    return fmt::format(
        R"svg(<g class="edge{}"><path d="M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}"/>)svg"
        R"svg(<polygon points="1,0 -10,-5 -10,5" transform="translate({:.0f} {:.0f}) rotate({:.0f})"/>)svg"
        R"svg(<text x="{:.0f}" y="{:.0f}" dy="4">{}</text></g>)svg",
        edge.bad ? " bad" : "", start.x, start.y, control.x, control.y, end.x, end.y, end.x, end.y, degrees, middle.x,
        middle.y, html_text(edge.label));
}

}  // namespace

std::size_t Ring::node(const std::string& name) {
    const auto position = static_cast<std::size_t>(std::find(nodes.begin(), nodes.end(), name) - nodes.begin());
    if (position == nodes.size()) {
        nodes.push_back(name);
    }
    return position;
}

std::string Ring::draw(const char* css_class, Sources& sources) const {
    constexpr double width = 1080;
    constexpr double margin = 76;
    const auto count = static_cast<double>(nodes.size());
    const Point radius{nodes.size() == 1 ? 0.0 : 330, nodes.size() <= 2 ? 0 : 50 + 16 * count};
    std::vector<Box> boxes;
    std::string body;
    for (const std::string& name : nodes) {
        const double angle = std::numbers::pi * (1 + 2 * static_cast<double>(boxes.size()) / count);
        const Box& box =
            boxes.emplace_back(Box{{width / 2 + radius.x * std::cos(angle), margin + radius.y * (1 + std::sin(angle))},
                                   letter_width * static_cast<double>(name.size()) + 20});
        body += fmt::format(R"(<g class="node"><rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{}" rx="6"/>)"
                            R"(<text x="{:.0f}" y="{:.0f}" dy="4">{}</text></g>)",
                            box.centre.x - box.width / 2, box.centre.y - box_height / 2, box.width, box_height,
                            box.centre.x, box.centre.y, html_text(name));
    }
    std::string arrows;
    for (const Edge& edge : edges) {
        arrows += sources.link(edge.frames, arrow(boxes[edge.from], boxes[edge.to], edge));
    }
    return fmt::format(R"(<div class="figure"><svg class="{}" width="{}" height="{:.0f}" role="img">{}{}</svg></div>)",
                       css_class, width, 2 * (margin + radius.y), arrows, body);
}

}  // namespace verbsim::sim::html
