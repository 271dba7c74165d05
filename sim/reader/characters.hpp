// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

/// ASCII tests that ignore the locale and are safe on any byte.
namespace verbsim::sim::reader {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr char to_lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

constexpr bool is_letter(char c) {
    return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

constexpr bool is_hex(char c) {
    return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'f');
}

constexpr bool is_word(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

constexpr bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\t';
}

constexpr bool is_printable(char c) {
    return c >= ' ' && c <= '~';
}

/// NUL past either end.
constexpr char at(std::string_view text, std::size_t position) {
    return position < text.size() ? text[position] : '\0';
}

/// The first position from `position` on whose character fails the test.
template <class Test>
constexpr std::size_t skip(std::string_view text, std::size_t position, Test test) {
    while (position < text.size() && test(text[position])) {
        ++position;
    }
    return position;
}

constexpr bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

constexpr std::string_view trimmed(std::string_view text) {
    text.remove_prefix(skip(text, 0, is_space));
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

inline std::string lowered(std::string_view text) {
    std::string result(text);
    std::transform(result.begin(), result.end(), result.begin(), to_lower);
    return result;
}

/// Removes the first line from `text`, and returns it without its newline.
constexpr std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    return line;
}

/// Whether `test` accepts one of the words of a list that is separated by spaces.
template <class Test>
constexpr bool any_word(std::string_view list, Test test) {
    while (!list.empty()) {
        const std::string_view word = list.substr(0, list.find(' '));
        if (test(word)) {
            return true;
        }
        list.remove_prefix(std::min(list.size(), word.size() + 1));
    }
    return false;
}

constexpr bool starts_with_any(std::string_view text, std::string_view list) {
    return any_word(list, [text](std::string_view word) { return text.starts_with(word); });
}

constexpr bool contains_any(std::string_view text, std::string_view list) {
    return any_word(list, [text](std::string_view word) { return contains(text, word); });
}

}  // namespace verbsim::sim::reader
