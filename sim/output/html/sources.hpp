// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sim/module/symbols.hpp"

namespace verbsim::sim::html {

/// The excerpts of source that a page carries. Each is a panel that shows while its link is followed.
class Sources {
public:
    /// `content`, which is markup, as a link to the innermost frame's lines. Unchanged if those cannot be read.
    std::string link(const std::vector<Frame>& frames, const std::string& content);
    /// "function file:line" as such a link.
    std::string link(const Frame& frame);
    [[nodiscard]] const std::string& panels() const { return panels_; }

private:
    const std::vector<std::string>& lines_of(const std::string& file);

    std::map<std::string, std::vector<std::string>> files_;
    std::map<std::pair<std::string, int>, std::size_t> numbers_;
    std::string panels_;
};

}  // namespace verbsim::sim::html
