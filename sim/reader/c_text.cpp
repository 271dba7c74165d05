// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/c_text.hpp"

#include <vector>

#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {

std::string c_string(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?')) {
            literal += '\\';
        }
        literal += is_printable(c) ? c : ' ';
    }
    return literal + '"';
}

std::string c_comment(std::string_view text) {
    constexpr std::size_t width = 74;
    std::vector<std::string> lines;
    while (!text.empty()) {
        std::string safe;
        for (const char c : take_line(text)) {
            const char last = at(safe, safe.size() - 1);
            if ((last == '*' && c == '/') || (last == '/' && c == '*') || (last == '?' && c == '?')) {
                safe += ' ';
            }
            safe += is_printable(c) && c != '\\' ? c : ' ';
        }
        lines.resize(lines.size() + (lines.empty() ? 1 : 2));
        any_word(safe, [&](std::string_view word) {
            if (!lines.back().empty() && lines.back().size() + word.size() >= width) {
                lines.emplace_back();
            }
            lines.back() += ' ' + std::string(word);
            return false;
        });
    }
    if (lines.size() == 1) {
        return "/*" + lines[0] + " */\n";
    }
    std::string comment = "/*\n";
    for (const std::string& line : lines) {
        comment += " *" + line + '\n';
    }
    return comment + " */\n";
}

std::string Identifiers::make(std::string_view wish) {
    constexpr std::size_t longest = 100;
    std::string stem;
    for (const char c : wish.substr(0, longest)) {
        if (is_word(c) || (!stem.empty() && stem.back() != '_')) {
            stem += is_word(c) ? to_lower(c) : '_';
        }
    }
    stem.resize(stem.find_last_not_of('_') + 1);
    if (stem.empty() || is_digit(stem.front())) {
        stem.insert(0, "lock");
    }
    std::string name = stem + '_';
    for (int number = 2; !taken_.insert(name).second; ++number) {
        name = stem + std::to_string(number) + '_';
    }
    return name;
}

}  // namespace verbsim::sim::reader
