// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/page.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace verbsim::sim {

void Page::line(std::size_t indent, std::string_view text, Ink ink) {
    constexpr std::array codes{"", "\033[1m", "\033[1;31m", "\033[1;33m", "\033[1;32m", "\033[2m"};
    const bool coloured = colour_ && ink != Ink::plain;
    text_.append(indent, ' ');
    text_ += coloured ? codes[static_cast<std::size_t>(ink)] : "";
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        if ((byte < ' ' && character != '\t') || character == '\177') {
            text_ += fmt::format("\\x{:02x}", byte);
        } else {
            text_ += character;
        }
    }
    text_ += coloured ? "\033[0m\n" : "\n";
}

void Page::fitted_line(std::size_t indent, std::string_view text, Ink ink) {
    line(text.size() <= page_columns ? std::min(indent, page_columns - text.size()) : indent, text, ink);
}

void Page::command(std::size_t indent, const std::vector<std::string>& words, Ink ink) {
    constexpr std::string_view continuation = " \\";
    std::string text = words.front();
    for (auto word = words.begin() + 1; word != words.end(); ++word) {
        const std::size_t after = word + 1 != words.end() ? continuation.size() : 0;
        if (indent + text.size() + 1 + word->size() + after <= page_columns) {
            text += " " + *word;
        } else {
            fitted_line(indent, std::exchange(text, "  " + *word) += continuation, ink);
        }
    }
    fitted_line(indent, text, ink);
}

void Page::paragraph(std::size_t indent, std::string_view text, Ink ink, std::size_t hang) {
    while (!text.empty()) {
        std::size_t end = text.size();
        if (const std::size_t room = page_columns - std::min(indent, page_columns / 2); end > room) {
            end = text.rfind(' ', room);
            end = std::min(end == std::string_view::npos ? text.find(' ') : end, text.size());
        }
        fitted_line(indent, text.substr(0, end), ink);
        text.remove_prefix(std::min(end + 1, text.size()));
        indent += std::exchange(hang, 0);
    }
}

void Page::gap() {
    if (!text_.empty() && !text_.ends_with("\n\n")) {
        text_ += '\n';
    }
}

bool wants_colour(int descriptor) {
    const char* refusal = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return isatty(descriptor) != 0 && (refusal == nullptr || *refusal == '\0') &&
           (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string shell_quoted(std::string_view word) {
    const auto is_plain = [](char character) {
        return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
               std::string_view("-_./+=:,@").find(character) != std::string_view::npos;
    };
    if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) {
        return std::string(word);
    }
    std::string quoted = "'";
    for (const char character : word) {
        quoted += character == '\'' ? std::string("'\\''") : std::string(1, character);
    }
    return quoted + "'";
}

}  // namespace verbsim::sim
