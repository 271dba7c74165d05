// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/decode.hpp"

#include <gmime/gmime.h>

#include <array>
#include <memory>
#include <optional>

#include "sim/reader/characters.hpp"
#include "sim/support/files.hpp"

namespace verbsim::sim::reader {
namespace {

/// A mail that is forwarded whole is encoded twice.
constexpr int most_layers = 3;

bool is_quoting(char c) {
    return c == '>' || c == ' ' || c == '\t' || c == '|';
}

std::string decoded_from(GMimeContentEncoding encoding, std::string_view text) {
    GMimeEncoding decoder;
    g_mime_encoding_init_decode(&decoder, encoding);
    std::string result(g_mime_encoding_outlen(&decoder, text.size()), '\0');
    result.resize(g_mime_encoding_flush(&decoder, text.data(), text.size(), result.data()));
    return with_plain_line_ends(result);
}

/// The line without its quoting, if that is all base64.
std::string_view base64_payload(std::string_view line) {
    line = trimmed(line.substr(skip(line, 0, is_quoting)));
    const std::size_t end = skip(line, 0, [](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '/'; });
    return end != 0 && std::string_view("==").starts_with(line.substr(end)) ? line : "";
}

/// A paste seldom has the mail's headers, so here and below the text itself has to show how it is encoded.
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
        // A commit's id or a signature gives no text.
        if (const std::string block = decoded_from(GMIME_CONTENT_ENCODING_BASE64, digits); std::ranges::none_of(
                block, [](char c) { return g_ascii_iscntrl(c) && !g_ascii_isspace(c) && c != '\x1b'; })) {
            result.append(text, copied, start - copied);
            result += block + '\n';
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
        // The space keeps a rule of equals signs from ending in a soft break.
        result.append(line).append(line.ends_with("==") ? " \n" : "\n");
    }
    text = decoded_from(GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE, result);
    return true;
}

struct Spelling {
    std::string_view written;
    std::string_view meant;
};

constexpr auto spellings = std::to_array<Spelling>({
    {"#012", "\n"},   {"#011", "\t"},  {"#015", ""},    {"^M", ""},     {"\\n", "\n"},    {"\\r", ""},
    {"\\t", "\t"},    {"\\x0a", "\n"}, {"\\\"", "\""},  {"\\/", "/"},   {"\\_", "_"},     {"\\*", "*"},
    {"\\#", "#"},     {"\\[", "["},    {"\\]", "]"},    {"\\>", ">"},   {"\\u003e", ">"}, {"\\u003c", "<"},
    {"\\u0026", "&"}, {"&gt;", ">"},   {"&lt;", "<"},   {"&amp;", "&"}, {"&quot;", "\""}, {"&#34;", "\""},
    {"&#39;", "'"},   {"&#43;", "+"},  {"&nbsp;", " "},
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

/// GitHub turns "#3" into a link. Gives the length of such a link up to its number, if `text` starts with one.
std::size_t link_to_number(std::string_view text) {
    constexpr std::size_t longest = 200;
    if (!text.starts_with("://github.com/")) {
        return 0;
    }
    const auto is_in_path = [](char c) { return is_word(c) || c == '/' || c == '.' || c == '-'; };
    const std::string_view link = text.substr(0, skip(text.substr(0, longest), 1, is_in_path));
    const std::string_view folder = link.substr(0, link.rfind('/') + 1);
    return folder.ends_with("/pull/") || folder.ends_with("/issues/") ? folder.size() : 0;
}

using GlibText = std::unique_ptr<char, decltype(&g_free)>;

/// A character that ASCII has no spelling for becomes one space, which keeps a diagram's columns.
std::string in_ascii(std::string_view character) {
    const GlibText spelt(g_str_to_ascii(std::string(character).c_str(), "C"), g_free);
    return g_unichar_iszerowidth(g_utf8_get_char(character.data())) != 0 ? ""
           : contains(spelt.get(), "?")                                  ? " "
                                                                         : spelt.get();
}

std::string with_plain_characters(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    const auto is_plain = [](char c) {
        return (is_printable(c) || is_space(c)) && c != '#' && c != '\\' && c != '&' && c != '^' && c != ':';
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
        } else if (const std::size_t link = result.ends_with("https") ? link_to_number(text) : 0; link != 0) {
            result.replace(result.rfind("https"), std::string::npos, "#");
            text.remove_prefix(link);
        } else if (spelling != spellings.end()) {
            result += spelling->meant;
            text.remove_prefix(spelling->written.size());
        } else {
            const std::string_view character = text.substr(0, g_utf8_skip[static_cast<unsigned char>(text.front())]);
            result +=
                character.size() > 1 ? in_ascii(character) : std::string(is_printable(text.front()) ? character : "");
            text.remove_prefix(character.size());
        }
    }
    return result;
}

}  // namespace

std::string decode(std::string_view raw) {
    std::string text = with_plain_line_ends(raw);
    for (int layer = 0; layer < most_layers; ++layer) {
        if (!decode_base64_blocks(text) && !decode_quoted_printable(text)) {
            break;
        }
    }
    return with_plain_characters(GlibText(g_utf8_make_valid(text.data(), std::ssize(text)), g_free).get());
}

}  // namespace verbsim::sim::reader
