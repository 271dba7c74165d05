// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <string_view>
#include <vector>

/// How a drawn diagram lies on the page.
namespace verbsim::sim::reader {

/// Where its columns are, and its rows with only spaces between their cells. A mended row has several lines.
struct Layout {
    /// Where each column's title or, with no titles, its leftmost cell begins.
    std::vector<std::size_t> columns;
    bool has_titles = true;
    std::vector<std::string> rows = {};

    [[nodiscard]] std::size_t column_at(std::size_t position) const;
};

/// If `text` starts with a row of titles, such as "CPU0" or "Thread A (reader)", takes that diagram off it and gives
/// each way in which it may have been laid out. There are several if it has tabs and may have been indented since.
/// Otherwise takes one line off.
std::vector<Layout> take_titled_diagram(std::string_view& text);

/// Takes a paragraph off `text`, and gives its layout if its lines begin in two or more places that are far apart.
std::vector<Layout> take_untitled_diagram(std::string_view& text);

/// Joins the cells in which a mail program or the author wrapped a call's name or first argument. Gives the start of
/// a call whose rest is not to be found, if there is one.
std::string mend_wrapped_calls(Layout& layout);

}  // namespace verbsim::sim::reader
