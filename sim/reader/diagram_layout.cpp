// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/diagram_layout.hpp"

#include <set>

#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr std::size_t widest_line = 240;
constexpr std::size_t most_rows = 100;
constexpr std::size_t deepest_added_indent = 16;
/// Cells of one column are indented by less than this from each other.
constexpr std::size_t narrowest_gutter = 12;

std::string expanded(std::string_view line) {
    std::string text;
    for (const char c : line.substr(0, widest_line)) {
        text.append(c == '\t' ? 8 - text.size() % 8 : 1, c == '\t' || c == '|' ? ' ' : c);
    }
    return text;
}

/// Where the titles begin, if the line is a row of them.
std::vector<std::size_t> title_positions(std::string_view raw) {
    constexpr std::string_view titles = "cpu thread task process core proc context";
    const std::size_t first = skip(raw, 0, [](char c) { return !is_word(c); });
    if (raw.size() > widest_line || !contains("ctp", lowered(raw.substr(first, 1))) || first == raw.size()) {
        return {};
    }
    const std::string line = lowered(expanded(raw));
    std::vector<std::size_t> positions;
    for (std::size_t start = skip(line, 0, [](char c) { return !is_word(c); }); start < line.size();) {
        const std::string_view rest = std::string_view(line).substr(start);
        const std::size_t letters = skip(rest, 0, is_letter);
        const std::size_t label =
            skip(rest, letters, [](char c) { return c == ' ' || c == '#' || c == '-' || c == '_'; });
        const bool labelled = label <= letters + 2 && is_word(at(rest, label)) &&
                              (is_digit(rest[label]) || !is_word(at(rest, label + 1)));
        const bool is_title =
            any_word(titles,
                     [&](std::string_view title) {
                         return rest.starts_with(title) &&
                                (letters == title.size() ? labelled
                                                         : letters == title.size() + 1 && rest[title.size()] != 's');
                     }) ||
            (letters == 1 && contains("tp", rest.substr(0, 1)) && is_digit(at(rest, 1)));
        if (is_title) {
            positions.push_back(start);
        } else if (positions.empty()) {
            return {};
        }
        start = skip(line, skip(line, start, is_word), [](char c) { return !is_word(c); });
    }
    constexpr std::size_t longest_lone_title = 10;
    return positions.size() > 1 || trimmed(line).size() <= longest_lone_title ? positions : std::vector<std::size_t>{};
}

bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/// Indentation that was added later moves what is set with spaces and not what is set with tabs, so it has to come off
/// before tabs are expanded. These are the lengths that it may have.
std::vector<std::size_t> added_indents(const std::vector<std::string_view>& lines) {
    if (std::ranges::none_of(lines, [](std::string_view line) { return contains(line, "\t"); })) {
        return {0};
    }
    std::string_view common = lines.front().substr(0, std::min(skip(lines.front(), 0, is_blank), deepest_added_indent));
    for (const std::string_view line : lines) {
        // Nobody types a space before a tab.
        if (const std::size_t space = line.find(" \t");
            space < common.size() && line.starts_with(common.substr(0, space + 1))) {
            return {space + 1};
        }
    }
    for (const std::string_view line : lines) {
        if (trimmed(line).ends_with(')') || trimmed(line).ends_with(");")) {
            common = {common.begin(), std::ranges::mismatch(common, line).in1};
        }
    }
    std::vector<std::size_t> lengths;
    for (std::size_t length = 0; length <= common.size(); ++length) {
        lengths.push_back(length);
    }
    return lengths;
}

std::string_view without_indent(std::string_view line, std::size_t length) {
    return line.substr(std::min(length, skip(line, 0, is_blank)));
}

/// Where each run of text begins that has two spaces, or nothing, before it.
std::vector<std::size_t> cell_starts(std::string_view row) {
    std::vector<std::size_t> starts;
    for (std::size_t start = skip(row, 0, is_blank); start < row.size();
         start = skip(row, std::min(row.find("  ", start), row.size()), is_blank)) {
        starts.push_back(start);
    }
    return starts;
}

std::string_view cell_at(std::string_view row, std::size_t start) {
    return trimmed(row.substr(start, row.find("  ", start) - start));
}

std::ptrdiff_t open_brackets(std::string_view text) {
    return std::ranges::count(text, '(') - std::ranges::count(text, ')');
}

/// Takes the cell that continues a call out of a row: from the call's own column if it can, or from where a mail
/// program put it.
std::string take_rest_of_call(std::string_view call, std::size_t column, std::string& row, const Layout& layout) {
    for (const bool in_its_column : {true, false}) {
        for (const std::size_t start : cell_starts(row)) {
            std::string rest(cell_at(row, start));
            const bool continues = open_brackets(call) > 0
                                       ? open_brackets(rest) < 0 || (rest.ends_with(',') && !contains(rest, " "))
                                       : rest.starts_with('(') && contains_any(call, "lock down_ up_ flush complet") &&
                                             contains_any(rest, "& _ > .");
            if (continues && (layout.column_at(start) == column) == in_its_column) {
                row.replace(start, rest.size(), rest.size(), ' ');
                return rest;
            }
        }
    }
    return "";
}

}  // namespace

std::size_t Layout::column_at(std::size_t position) const {
    std::size_t column = 0;
    // A cell may begin to the left of its title, which is often centred, or be indented far to its right.
    while (column + 1 < columns.size() &&
           position + (has_titles ? (columns[column + 1] - columns[column]) / 2 : 1) > columns[column + 1]) {
        ++column;
    }
    return column;
}

std::vector<Layout> take_titled_diagram(std::string_view& text) {
    const std::string_view titles = take_line(text);
    if (title_positions(titles).empty()) {
        return {};
    }
    std::vector<std::string_view> lines{titles};
    for (std::string_view rest = text; lines.size() <= most_rows && !rest.empty(); text = rest) {
        const std::string_view line = take_line(rest);
        if (!title_positions(line).empty()) {
            break;
        }
        lines.push_back(line.substr(0, widest_line));
    }
    std::vector<Layout> layouts;
    for (const std::size_t indent : added_indents(lines)) {
        Layout layout{title_positions(without_indent(titles, indent))};
        for (std::size_t index = 1; index < lines.size(); ++index) {
            layout.rows.push_back(expanded(without_indent(lines[index], indent)));
        }
        if (!layout.columns.empty()) {
            layouts.push_back(std::move(layout));
        }
    }
    return layouts;
}

std::vector<Layout> take_untitled_diagram(std::string_view& text) {
    std::vector<std::string_view> lines;
    while (!text.empty() && lines.size() < most_rows) {
        const std::string_view line = take_line(text).substr(0, widest_line);
        // A diagram goes on after a blank line, and prose does not go on with a wide gap in it.
        std::string_view rest = text;
        const std::string_view next = take_line(rest);
        if (trimmed(line).empty() &&
            (lines.empty() || !contains(next, "(") || !(contains(next, "  ") || contains(next, "\t")))) {
            break;
        }
        lines.push_back(line);
    }
    // Source code has deep indentation too.
    const auto is_code = [](std::string_view line) {
        return trimmed(line).ends_with('{') || trimmed(line).starts_with('}') || line.starts_with("@@");
    };
    if (std::ranges::count_if(lines, [](std::string_view line) { return contains(line, "("); }) < 2 ||
        std::ranges::any_of(lines, is_code)) {
        return {};
    }
    std::vector<Layout> layouts;
    for (const std::size_t indent : added_indents(lines)) {
        Layout layout{.has_titles = false};
        std::set<std::size_t> starts;
        for (const std::string_view line : lines) {
            const std::string& row = layout.rows.emplace_back(expanded(without_indent(line, indent)));
            for (const std::size_t start : cell_starts(row)) {
                if (is_word(row[start])) {
                    starts.insert(start);
                }
            }
        }
        for (auto start = starts.begin(); start != starts.end(); ++start) {
            if (start == starts.begin() || *start - *std::prev(start) >= narrowest_gutter) {
                layout.columns.push_back(*start);
            }
        }
        if (layout.columns.size() > 1) {
            layouts.push_back(std::move(layout));
        }
    }
    return layouts;
}

std::string mend_wrapped_calls(Layout& layout) {
    std::vector<std::string>& rows = layout.rows;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        for (const std::size_t start : cell_starts(rows[index])) {
            const std::string cell(cell_at(rows[index], start));
            const bool is_open =
                open_brackets(cell) > 0 && !contains(cell, ",") && is_word(at(cell, cell.rfind('(') - 1));
            if (!is_open && (skip(cell, 0, is_word) != cell.size() || !contains(cell, "_"))) {
                continue;
            }
            std::string rest;
            // Lines of other kinds may have come between.
            for (std::size_t below = index + 1; below < std::min(index + 5, rows.size()) && rest.empty(); ++below) {
                rest = take_rest_of_call(cell, layout.column_at(start), rows[below], layout);
            }
            if (!rest.empty()) {
                // The whole call gets a line of its own, so that it pushes no other cell out of its column.
                rows[index].replace(start, cell.size(), cell.size(), ' ');
                rows[index].append("  \n").append(start, ' ').append(cell).append(rest);
            } else if (is_open && !is_word(cell.back())) {
                return cell;
            }
        }
    }
    return "";
}

}  // namespace verbsim::sim::reader
