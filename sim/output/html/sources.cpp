// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/html/sources.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "sim/module/loaded_objects.hpp"
#include "sim/module/recipe.hpp"
#include "sim/support/escape.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim::html {
namespace {

constexpr int lines_around = 7;
constexpr std::size_t most_columns = 200;

std::string frame_text(const Frame& frame) {
    return html_text(fmt::format("{} {}:{}", frame.function, frame.file, frame.line));
}

}  // namespace

const std::vector<std::string>& Sources::lines_of(const std::string& file) {
    const auto [entry, is_new] = files_.try_emplace(file);
    if (is_new && !file.empty()) {
        try {
            const std::string text = with_plain_line_ends(read_source(source_path(file)));
            for (const std::string_view line : split(text, '\n')) {
                entry->second.emplace_back(line.substr(0, most_columns));
            }
        } catch (const InputError&) {
            // The place is still named.
        }
    }
    return entry->second;
}

std::string Sources::link(const std::vector<Frame>& frames, const std::string& content) {
    if (frames.empty()) {
        return content;
    }
    const Frame& frame = frames.front();
    const std::vector<std::string>& lines = lines_of(frame.file);
    const int count = static_cast<int>(lines.size());
    if (frame.line < 1 || frame.line > count) {
        return content;
    }
    const auto [entry, is_new] = numbers_.try_emplace({frame.file, frame.line}, numbers_.size());
    if (is_new) {
        panels_ += fmt::format(R"(<aside id="source{}"><header>{}<a href="#closed">close</a></header><pre>)",
                               entry->second, frame_text(frame));
        for (int line = std::max(frame.line - lines_around, 1); line <= std::min(frame.line + lines_around, count);
             ++line) {
            panels_ += fmt::format("<{0}><i>{1}</i>{2}</{0}>", line == frame.line ? "mark" : "span", line,
                                   html_text(lines[static_cast<std::size_t>(line - 1)]));
        }
        panels_ += "</pre></aside>\n";
    }
    return fmt::format(R"(<a href="#source{}">{}</a>)", entry->second, content);
}

std::string Sources::link(const Frame& frame) {
    return link({frame}, frame_text(frame));
}

}  // namespace verbsim::sim::html
