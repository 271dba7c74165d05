// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/new_driver/rename.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

constexpr std::size_t tab_columns = 8;

std::string in_capitals(std::string_view word) {
    std::string capitals(word);
    std::transform(word.begin(), word.end(), capitals.begin(),
                   [](unsigned char letter) { return std::toupper(letter); });
    return capitals;
}

std::size_t columns_of(std::string_view text) {
    std::size_t columns = 0;
    for (const char letter : text) {
        columns += letter == '\t' ? tab_columns - columns % tab_columns : 1;
    }
    return columns;
}

/// The column after an open parenthesis, before and after the renaming.
struct Opening {
    std::size_t before;
    std::size_t after;
};

}  // namespace

std::string renamed(std::string_view text, std::string_view name) {
    const std::string old_capitals = in_capitals(skeleton_name);
    std::string result;
    while (!text.empty()) {
        if (text.starts_with(skeleton_name) || text.starts_with(old_capitals)) {
            result += text.starts_with(skeleton_name) ? std::string(name) : in_capitals(name);
            text.remove_prefix(skeleton_name.size());
        } else {
            result += text.front();
            text.remove_prefix(1);
        }
    }
    return result;
}

std::string renamed_source(std::string_view text, std::string_view name) {
    const bool uses_tabs = text.find('\t') != std::string_view::npos;
    std::vector<Opening> open;
    std::vector<std::string> lines;
    for (const std::string_view line : split(text, '\n')) {
        const std::size_t start = std::min(line.find_first_not_of(" \t"), line.size());
        std::string indent(line.substr(0, start));
        if (const std::size_t columns = columns_of(indent); !open.empty() && columns >= open.back().before) {
            const std::size_t moved = columns - open.back().before + open.back().after;
            const std::size_t tabs = uses_tabs ? moved / tab_columns : 0;
            indent = std::string(tabs, '\t') + std::string(moved - tabs * tab_columns, ' ');
        }
        const auto new_line_up_to = [&](std::size_t end) {
            return indent + renamed(line.substr(start, end - start), name);
        };
        for (std::size_t index = start; index < line.size(); ++index) {
            if (line[index] == '(') {
                open.push_back({columns_of(line.substr(0, index + 1)), columns_of(new_line_up_to(index + 1))});
            } else if (line[index] == ')' && !open.empty()) {
                open.pop_back();
            }
        }
        lines.push_back(new_line_up_to(line.size()));
    }
    return join(lines, "\n");
}

}  // namespace verbsim::sim
