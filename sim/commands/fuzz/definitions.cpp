// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/fuzz/definitions.hpp"

#include <algorithm>
#include <utility>

#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/// The last name before the declarator goes on or ends.
std::string declared_name(std::string_view line) {
    const std::size_t pointer = line.find("(*");
    line = line.substr(0, pointer != std::string_view::npos ? line.find(')', pointer) : line.find_first_of("=[(;,:{"));
    line = line.substr(0, line.find_last_of(name_letters) + 1);
    return std::string(line.substr(line.find_last_not_of(name_letters) + 1));
}

/// Empty for another directive.
std::string macro_name(std::string_view directive) {
    constexpr std::string_view keyword = "define";
    directive = trimmed(directive.substr(1));
    directive = directive.starts_with(keyword) ? trimmed(directive.substr(keyword.size())) : "";
    return std::string(directive.substr(0, directive.find_first_not_of(name_letters)));
}

}  // namespace

std::vector<FunctionText> functions_in(std::string_view source) {
    std::vector<FunctionText> functions;
    FunctionText next;
    const char* head = source.data();
    const char* body = nullptr;
    int number = 0;
    for (const std::string_view line : split(source, '\n')) {
        ++number;
        if (body == nullptr && (line.empty() || line.ends_with("*/"))) {
            next.first_line = line.empty() ? number : next.first_line;
            head = line.data() + line.size();
        } else if (body == nullptr && line.starts_with('{')) {
            body = line.data();
        } else if (body != nullptr && line.starts_with('}')) {
            const std::string_view before_bracket(head, std::find(head, body, '('));
            next.name = before_bracket.substr(before_bracket.find_last_of(" *\n\t") + 1);
            next.last_line = number;
            next.body = {std::exchange(body, nullptr), line.data()};
            functions.push_back(next);
            next.first_line = number + 1;
            head = line.data();
        }
    }
    return functions;
}

std::vector<std::string> names_defined_by(std::span<const std::string> lines) {
    std::vector<std::string> names;
    std::string table;
    std::ptrdiff_t depth = 0;
    bool continues = false;
    for (const std::string& line : lines) {
        if (std::exchange(continues, line.ends_with('\\'))) {
            names.push_back(names.back());
        } else if (line.starts_with('#')) {
            names.push_back(macro_name(line));
        } else {
            if (depth == 0) {
                table = line.find('=') != std::string::npos ? declared_name(line) : "";
            }
            names.push_back(table.empty() ? declared_name(line) : table);
            depth = std::max(depth + std::ranges::count(line, '{') - std::ranges::count(line, '}'), std::ptrdiff_t{0});
        }
    }
    return names;
}

bool mentions(std::string_view text, std::string_view name) {
    const auto is_in_a_name = [&](std::size_t at) {
        return at < text.size() && name_letters.find(text[at]) != std::string_view::npos;
    };
    for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
        if (!is_in_a_name(at - 1) && !is_in_a_name(at + name.size())) {
            return true;
        }
    }
    return false;
}

}  // namespace verbsim::sim
