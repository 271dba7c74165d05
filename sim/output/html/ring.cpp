// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/html/ring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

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
    double height = box_height;

    [[nodiscard]] bool meets(const Box& other) const {
        return 2 * std::abs(centre.x - other.centre.x) < width + other.width &&
               2 * std::abs(centre.y - other.centre.y) < height + other.height;
    }

    /// Where the line from the centre to `target` leaves the box, and a little further.
    [[nodiscard]] Point edge_towards(Point target) const {
        constexpr double gap = 4;
        const double dx = target.x - centre.x;
        const double dy = target.y - centre.y;
        const double scale = 1 / std::max(std::abs(dx) / (width / 2 + gap), std::abs(dy) / (height / 2 + gap));
        return {centre.x + dx * scale, centre.y + dy * scale};
    }
};

/// A quadratic Bezier curve.
struct Curve {
    Point start;
    Point control;
    Point end;

    /// `share` runs from 0 at the start to 1 at the end.
    [[nodiscard]] Point at(double share) const {
        return between(between(start, control, share), between(control, end, share), share);
    }

    /// The unit vector that points to the left of the way.
    [[nodiscard]] Point left_at(double share) const {
        const Point behind = between(start, control, share);
        const Point ahead = between(control, end, share);
        const double length = std::hypot(ahead.x - behind.x, ahead.y - behind.y);
        return {(ahead.y - behind.y) / length, (behind.x - ahead.x) / length};
    }

    static Point between(Point from, Point to, double share) {
        return {std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)};
    }
};

/// Each arrow bends to its left, so that two opposite ones stay apart. A loop stands on top of its box.
Curve curve_between(const Box& from, const Box& to) {
    if (&from == &to) {
        const double top = from.centre.y - box_height / 2;
        return {{from.centre.x - 24, top}, {from.centre.x, top - 70}, {from.centre.x + 24, top - 3}};
    }
    constexpr double bend = 48;
    const double dx = to.centre.x - from.centre.x;
    const double dy = to.centre.y - from.centre.y;
    const double scale = bend / std::hypot(dx, dy);
    const Point control{from.centre.x + dx / 2 + dy * scale, from.centre.y + dy / 2 - dx * scale};
    return {from.edge_towards(control), control, to.edge_towards(control)};
}

/// Finds each label a place beside its arrow, clear of the arrows, the nodes and the labels before it.
class LabelPlacer {
public:
    LabelPlacer(Point size, std::vector<Box> nodes, const std::vector<Curve>& curves)
        : size_(size), taken_(std::move(nodes)) {
        constexpr int dots_per_curve = 100;
        constexpr double dot_size = 6;
        for (const Curve& curve : curves) {
            for (int dot = 0; dot <= dots_per_curve; ++dot) {
                taken_.push_back({curve.at(static_cast<double>(dot) / dots_per_curve), dot_size, dot_size});
            }
        }
    }

    /// The label's centre. If no place is clear, it is the one that meets least.
    Point place(const Curve& curve, const std::string& label) {
        constexpr double label_height = 14;
        constexpr double gap = 6;
        const double width = letter_width * static_cast<double>(label.size());
        std::vector<Box> places;
        for (const double side : {1, -1}) {
            for (const double share : {0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.12, 0.88}) {
                const Point on = curve.at(share);
                const Point left = curve.left_at(share);
                const double away = side * (gap + (std::abs(left.x) * width + std::abs(left.y) * label_height) / 2);
                places.push_back({{on.x + left.x * away, on.y + left.y * away}, width, label_height});
            }
        }
        const Box best = *std::ranges::min_element(places, {}, [&](const Box& box) { return clashes(box); });
        return taken_.emplace_back(best).centre;
    }

private:
    [[nodiscard]] std::ptrdiff_t clashes(const Box& label) const {
        if (std::abs(2 * label.centre.x - size_.x) + label.width > size_.x ||
            std::abs(2 * label.centre.y - size_.y) + label.height > size_.y) {
            return std::ssize(taken_) + 1;
        }
        return std::ranges::count_if(taken_, [&](const Box& box) { return box.meets(label); });
    }

    Point size_;
    std::vector<Box> taken_;
};

std::string arrow(const Curve& curve, Point label, const Ring::Edge& edge) {
    const auto& [start, control, end] = curve;
    const double degrees = std::atan2(end.y - control.y, end.x - control.x) * 180 / std::numbers::pi;
    return fmt::format(
        R"svg(<g class="edge{}"><path d="M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}"/>)svg"
        R"svg(<polygon points="1,0 -10,-5 -10,5" transform="translate({:.0f} {:.0f}) rotate({:.0f})"/>)svg"
        R"svg(<text x="{:.0f}" y="{:.0f}" dy="4">{}</text></g>)svg",
        edge.bad ? " bad" : "", start.x, start.y, control.x, control.y, end.x, end.y, end.x, end.y, degrees, label.x,
        label.y, html_text(edge.label));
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
    std::vector<Curve> curves;
    curves.reserve(edges.size());
    for (const Edge& edge : edges) {
        curves.push_back(curve_between(boxes[edge.from], boxes[edge.to]));
    }
    const double height = 2 * (margin + radius.y);
    LabelPlacer labels({width, height}, boxes, curves);
    std::string arrows;
    for (std::size_t index = 0; index < edges.size(); ++index) {
        const Edge& edge = edges[index];
        arrows += sources.link(edge.frames, arrow(curves[index], labels.place(curves[index], edge.label), edge));
    }
    return fmt::format(R"(<div class="figure"><svg class="{}" width="{}" height="{:.0f}" role="img">{}{}</svg></div>)",
                       css_class, width, height, arrows, body);
}

}  // namespace verbsim::sim::html
