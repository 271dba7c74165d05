// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "sim/output/html/sources.hpp"

namespace verbsim::sim::html {

/// A small directed graph, drawn with its nodes on a ring so that a cycle looks like one.
struct Ring {
    struct Edge {
        std::size_t from;
        std::size_t to;
        bool bad;
        /// Short; it stands beside the arrow.
        std::string label;
        /// Where the arrow links to.
        std::vector<Frame> frames;
    };

    std::vector<std::string> nodes;
    std::vector<Edge> edges;

    /// Adds it if it is new.
    std::size_t node(const std::string& name);
    [[nodiscard]] std::string draw(const char* css_class, Sources& sources) const;
};

}  // namespace verbsim::sim::html
