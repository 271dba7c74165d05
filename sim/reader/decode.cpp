// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/decode.hpp"

#include <array>
#include <optional>

#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

/// A mail that is forwarded whole is encoded twice.
constexpr int most_layers = 3;

bool is_quoting(char c) {
    return c == '>' || c == ' ' || c == '\t' || c == '|';
}

int hex_value(char c) {
    return is_digit(c) ? c - '0' : to_lower(c) - 'a' + 10;
}

std::string from_utf16(std::string_view raw, bool big_endian) {
    std::string text;
    for (std::size_t index = 0; index + 1 < raw.size(); index += 2) {
        const char low = raw[index + (big_endian ? 1 : 0)];
        const char high = raw[index + (big_endian ? 0 : 1)];
        text += high == 0 && static_cast<unsigned char>(low) < 0x80 ? low : ' ';
    }
    return text;
}

std::string with_newlines(std::string_view raw) {
    std::string text;
    text.reserve(raw.size());
    while (!raw.empty()) {
        const std::size_t end = std::min(raw.find('\r'), raw.size());
        text += raw.substr(0, end);
        const std::size_t next = skip(raw, end, [](char c) { return c == '\r'; });
        if (next != end && at(raw, next) != '\n') {
            text += '\n';
        }
        raw.remove_prefix(next);
    }
    return text;
}

int base64_value(char c) {
    if (is_letter(c)) {
        return c >= 'a' ? c - 'a' + 26 : c - 'A';
    }
    if (is_digit(c)) {
        return c - '0' + 52;
    }
    return c == '+' ? 62 : c == '/' ? 63 : -1;
}

/// The line without quoting and padding, if that is all base64.
std::string_view base64_payload(std::string_view line) {
    line = trimmed(line.substr(skip(line, 0, is_quoting)));
    const std::size_t end = skip(line, 0, [](char c) { return base64_value(c) >= 0; });
    return line.substr(end) == std::string_view("==").substr(0, line.size() - end) ? line.substr(0, end) : "";
}

/// Null unless it gives text.
std::optional<std::string> from_base64(std::string_view digits) {
    std::string text;
    unsigned bits = 0;
    unsigned count = 0;
    for (const char digit : digits) {
        bits = bits << 6 | static_cast<unsigned>(base64_value(digit));
        if ((count += 6) >= 8) {
            count -= 8;
            text += static_cast<char>(bits >> count);
        }
    }
    const auto plain =
        std::count_if(text.begin(), text.end(), [](char c) { return is_printable(c) || is_space(c) || c == '\r'; });
    // Mail programs turn indentation into no-break spaces, which are not ASCII.
    const auto no_break = 2 * std::count(text.begin(), text.end(), '\xa0');
    return static_cast<std::size_t>(plain + no_break) * 10 >= text.size() * 9 ? std::optional(text) : std::nullopt;
}

bool decode_base64_blocks(std::string& text) {
    constexpr std::size_t narrowest = 40;
    std::string result;
    std::size_t copied = 0;
    for (std::string_view rest = text; !rest.empty();) {
        const std::size_t start = text.size() - rest.size();
        const std::string_view first = base64_payload(take_line(rest));
        if (first.size() < narrowest) {
            continue;
        }
        std::string digits(first);
        for (std::size_t width = first.size(); width == first.size() && !rest.empty();) {
            std::string_view after = rest;
            const std::string_view next = base64_payload(take_line(after));
            width = next.size();
            if (width != 0) {
                digits += next;
                rest = after;
            }
        }
        if (const auto block = from_base64(digits)) {
            result.append(text, copied, start - copied);
            result += with_newlines(*block) + '\n';
            copied = text.size() - rest.size();
        }
    }
    if (copied != 0) {
        text = result.append(text, copied);
    }
    return copied != 0;
}

bool ends_softly(std::string_view line) {
    return line.ends_with('=') && !line.ends_with("==");
}

bool decode_quoted_printable(std::string& text) {
    constexpr std::size_t narrowest = 60;
    bool encoded = contains_any(text, "=3D =20\n =C2=A0 =0A\n =0A=\n =0D\n =09 =1B[ quoted-printable");
    // Quoting that was added after the encoding is on both sides of every soft break.
    std::optional<std::string_view> quoting;
    std::size_t breaks = 0;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view line = take_line(rest);
        if (!ends_softly(line) || line.size() < narrowest || rest.empty()) {
            continue;
        }
        encoded = true;
        ++breaks;
        quoting = quoting.value_or(line.substr(0, skip(line, 0, is_quoting)));
        for (const std::string_view side : {line, rest}) {
            const auto differs = std::mismatch(quoting->begin(), quoting->end(), side.begin(), side.end()).first;
            quoting = std::string_view(quoting->begin(), differs);
        }
    }
    if (!encoded) {
        return false;
    }
    // One or two breaks may happen to fall inside an arrow.
    if (quoting && quoting->ends_with('>') && breaks < 3) {
        quoting.reset();
    }
    std::string result;
    result.reserve(text.size());
    bool continued = false;
    for (std::string_view rest = text; !rest.empty();) {
        std::string_view line = take_line(rest);
        if (continued && quoting && line.starts_with(*quoting)) {
            line.remove_prefix(quoting->size());
        }
        continued = ends_softly(line);
        line.remove_suffix(continued ? 1 : 0);
        for (std::size_t index = 0; index < line.size(); ++index) {
            if (line[index] == '=' && is_hex(at(line, index + 1)) && is_hex(at(line, index + 2))) {
                result += static_cast<char>(hex_value(line[index + 1]) * 16 + hex_value(line[index + 2]));
                index += 2;
            } else {
                result += line[index];
            }
        }
        result += continued ? "" : "\n";
    }
    text = with_newlines(result);
    return true;
}

struct Spelling {
    std::string_view written;
    std::string_view meant;
};

constexpr auto spellings = std::to_array<Spelling>({
    {"#012", "\n"},
    {"#011", "\t"},
    {"#015", ""},
    {"^M", ""},
    {"\\n", "\n"},
    {"\\r", ""},
    {"\\t", "\t"},
    {"\\x0a", "\n"},
    {"\\\"", "\""},
    {"\\/", "/"},
    {"\\_", "_"},
    {"\\*", "*"},
    {"\\#", "#"},
    {"\\[", "["},
    {"\\]", "]"},
    {"\\>", ">"},
    {"\\u003e", ">"},
    {"\\u003c", "<"},
    {"\\u0026", "&"},
    {"&gt;", ">"},
    {"&lt;", "<"},
    {"&amp;", "&"},
    {"&quot;", "\""},
    {"&#34;", "\""},
    {"&#39;", "'"},
    {"&#43;", "+"},
    {"&nbsp;", " "},
    {"\xe2\x80\x8b", ""},
    {"\xe2\x80\x9c", "\""},
    {"\xe2\x80\x9d", "\""},
    {"\xe2\x80\x91", "-"},
    {"\xe2\x80\x93", "-"},
    {"\xe2\x86\x92", "->"},
    {"\xef\xbb\xbf", ""},
    {"\xe2\x80\xa6", "..."},
});

/// The length of the terminal control sequence that `text` starts with, or 0.
std::size_t control_sequence(std::string_view text) {
    constexpr std::size_t longest = 32;
    for (const std::string_view start : {"\x1b[", "#033[", "^[[", "\\033[", "\\x1b[", "\\u001b[", "\x1b("}) {
        if (text.starts_with(start)) {
            const std::size_t end =
                skip(text.substr(0, longest), start.size(), [](char c) { return is_digit(c) || c == ';' || c == '?'; });
            return is_letter(at(text, end)) ? end + 1 : 0;
        }
    }
    return 0;
}

std::string with_plain_characters(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    const auto is_plain = [](char c) {
        return (is_printable(c) || is_space(c)) && c != '#' && c != '\\' && c != '&' && c != '^';
    };
    while (!text.empty()) {
        const std::size_t plain = skip(text, 0, is_plain);
        result += text.substr(0, plain);
        text.remove_prefix(plain);
        if (text.empty()) {
            break;
        }
        const auto* spelling = std::find_if(spellings.begin(), spellings.end(), [text](const Spelling& entry) {
            return text.front() == entry.written.front() && text.starts_with(entry.written);
        });
        if (const std::size_t length = control_sequence(text); length != 0) {
            text.remove_prefix(length);
        } else if (spelling != spellings.end()) {
            result += spelling->meant;
            text.remove_prefix(spelling->written.size());
        } else {
            // Any other character beyond ASCII becomes one space, which keeps a diagram's columns.
            const auto byte = static_cast<unsigned char>(text.front());
            if (is_printable(text.front()) || byte >= 0xc0 || (byte == 0xa0 && !result.ends_with(' '))) {
                result += is_printable(text.front()) ? text.front() : ' ';
            }
            text.remove_prefix(1);
        }
    }
    return result;
}

}  // namespace

std::string decode(std::string_view raw) {
    const bool big_endian = raw.starts_with("\xfe\xff");
    std::string text = big_endian || raw.starts_with("\xff\xfe") ? with_newlines(from_utf16(raw.substr(2), big_endian))
                                                                 : with_newlines(raw);
    for (int layer = 0; layer < most_layers; ++layer) {
        if (!decode_base64_blocks(text) && !decode_quoted_printable(text)) {
            break;
        }
    }
    return with_plain_characters(text);
}

}  // namespace verbsim::sim::reader
