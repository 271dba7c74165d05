// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/normalise.hpp"

#include <array>
#include <numeric>

#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr std::size_t longest_timestamp = 48;
constexpr std::size_t longest_syslog_prefix = 120;

/// The length of the marks with which mail, commit messages and comments quote a line.
std::size_t quoting_of(std::string_view line) {
    constexpr std::size_t deepest_indent = 8;
    std::size_t end = 0;
    for (;;) {
        const std::size_t mark = skip(line, end, is_space);
        const char c = at(line, mark);
        const bool alone = mark + 1 >= line.size() || is_space(line[mark + 1]);
        const bool quotes = c == '>' || (mark <= end + 1 && (c == '|' || (alone && contains("*#+:", {&c, 1}))));
        if (!quotes || mark - end > deepest_indent) {
            return end + (end != 0 && at(line, end) == ' ' ? 1 : 0);
        }
        end = mark + 1;
    }
}

/// Some mail programs wrap after a hyphen, even that of `->`.
bool ends_inside_name(std::string_view line) {
    const std::string_view word = line.substr(line.find_last_of(" \t") + 1);
    return word.size() > 2 && word.ends_with('-') && word[word.size() - 2] != '-' && !contains(word, "{") &&
           std::count(word.begin(), word.end(), '(') > std::count(word.begin(), word.end(), ')');
}

std::string without_quoting(std::string_view text) {
    std::string result;
    result.reserve(text.size() + 1);
    std::size_t depth = 0;
    bool inside_name = false;
    while (!text.empty()) {
        std::string_view line = take_line(text);
        const std::size_t quoting = quoting_of(line);
        const auto marks = static_cast<std::size_t>(std::count(line.begin(), line.begin() + quoting, '>'));
        line.remove_prefix(quoting);
        if (inside_name) {
            result += marks > depth ? ">" : "";
            line = trimmed(line);
        }
        depth = marks;
        inside_name = ends_inside_name(line);
        result += line;
        if (!inside_name) {
            result += '\n';
        }
    }
    return result;
}

/// Where "12:34" is in `text`.
std::size_t find_clock(std::string_view text) {
    for (std::size_t colon = text.find(':'); colon != std::string_view::npos; colon = text.find(':', colon + 1)) {
        if (is_digit(at(text, colon - 2)) && is_digit(at(text, colon - 1)) && is_digit(at(text, colon + 1)) &&
            is_digit(at(text, colon + 2))) {
            return colon - 2;
        }
    }
    return std::string_view::npos;
}

bool is_time(std::string_view inside) {
    const bool numeric = inside.find_first_not_of("0123456789 \n+.,<>") == std::string_view::npos;
    return numeric ? inside.find_first_of(".,") != std::string_view::npos
                   : find_clock(inside) != std::string_view::npos && !contains(inside, "[");
}

/// "T123" is a task and "C1" a CPU; 0 for anything else.
std::uint64_t caller_id(std::string_view inside) {
    inside = trimmed(inside);
    if (inside.size() < 2 || (inside[0] != 'T' && inside[0] != 'C') || skip(inside, 1, is_digit) != inside.size()) {
        return 0;
    }
    std::uint64_t id = inside[0] == 'T' ? 1 : 2;
    for (const char digit : inside.substr(1)) {
        id = id * 10 + static_cast<std::uint64_t>(digit - '0');
    }
    return id;
}

/// Finds prefixes anywhere, not only at the start of a line, since lines may have been joined.
class PrefixRemover {
public:
    explicit PrefixRemover(std::string_view text) : text_(text) { log_.text.reserve(text.size()); }

    Log run() && {
        bool at_boundary = true;
        while (!text_.empty()) {
            const char c = text_.front();
            if ((at_boundary || c == '[') && remove_prefix()) {
                text_.remove_prefix(text_.starts_with(' ') ? 1 : 0);
                at_boundary = true;
                continue;
            }
            const std::size_t length = is_word(c) ? skip(text_, 0, is_word) : 1;
            log_.text.append(text_.data(), length);
            text_.remove_prefix(length);
            at_boundary = is_space(c);
            if (c == '\n') {
                line_start_ = log_.text.size();
            }
        }
        return std::move(log_);
    }

private:
    bool remove_prefix() {
        const char c = text_.front();
        if (c == '[') {
            return remove_bracket();
        }
        if (c == '<') {
            const std::size_t end = skip(text_, 1, is_digit);
            return end > 1 && at(text_, end) == '>' && start_line(end + 1);
        }
        if (c == 'k' && remove_logger_tag()) {
            return true;
        }
        return is_digit(c) && remove_bare_time();
    }

    bool remove_bracket() {
        const std::size_t end = text_.substr(0, longest_timestamp).find(']');
        if (end == std::string_view::npos || log_.text.ends_with('_')) {
            return false;
        }
        const std::string_view inside = text_.substr(1, end - 1);
        const std::uint64_t id = caller_id(inside);
        if (id == 0 && !is_time(inside)) {
            return false;
        }
        start_line(end + 1);
        note_caller(id);
        return true;
    }

    /// An ISO time, or a record of /dev/kmsg: "4,512,1294730,-,caller=T12;".
    bool remove_bare_time() {
        const std::string_view head = text_.substr(0, 2 * longest_timestamp);
        const std::string_view word = head.substr(0, skip(head, 0, [](char c) { return !is_space(c) && c != ';'; }));
        if (at(head, word.size()) == ';' && std::count(word.begin(), word.end(), ',') >= 3) {
            start_line(word.size() + 1);
            note_caller(caller_id(word.substr(word.find('=') + 1)));
            return true;
        }
        const bool is_iso = at(word, 4) == '-' && at(word, 10) == 'T';
        return (is_iso || log_.text.size() == line_start_) && find_clock(word) != std::string_view::npos &&
               start_line(word.size());
    }

    /// At "kernel:", takes back the date and host that went before it.
    bool remove_logger_tag() {
        if (text_.starts_with("kern  :") && at(text_, 13) == ':') {
            return start_line(14);
        }
        const std::string_view tag = text_.starts_with("kernel[0]:") ? "kernel[0]:" : "kernel:";
        if (!text_.starts_with(tag)) {
            return false;
        }
        std::string& out = log_.text;
        const std::size_t from = std::max(floor_, out.size() - std::min(out.size(), longest_syslog_prefix));
        std::size_t start = std::max(line_start_, from);
        // The last clock on this line or, if the prefix itself was wrapped, on the one before.
        std::size_t clock = std::string::npos;
        for (std::size_t next = from, found = 0;
             (found = find_clock(std::string_view(out).substr(next))) != std::string::npos; next = clock + 8) {
            clock = next + found;
            if (clock + 8 >= out.size()) {
                break;
            }
        }
        if (clock != std::string::npos) {
            start = word_before(clock + 1, from);
            const std::size_t day = word_before(start, from);
            if (day < start && skip(out, day, is_digit) - day - 1 < 2 && is_space(at(out, skip(out, day, is_digit)))) {
                start = word_before(day, from);
            }
        } else if (word_before(out.size(), from) > skip(out, start, is_space)) {
            return false;
        }
        out.resize(start);
        line_start_ = std::min(line_start_, start);
        return start_line(tag.size());
    }

    [[nodiscard]] std::size_t word_before(std::size_t position, std::size_t limit) const {
        while (position > limit && is_space(log_.text[position - 1])) {
            --position;
        }
        while (position > limit && !is_space(log_.text[position - 1])) {
            --position;
        }
        return position;
    }

    bool start_line(std::size_t prefix_length) {
        text_.remove_prefix(prefix_length);
        std::string& out = log_.text;
        if (skip(out, line_start_, is_space) == out.size()) {
            out.resize(line_start_);
        }
        if (!out.empty() && out.back() != '\n') {
            out += '\n';
        }
        floor_ = line_start_ = out.size();
        return true;
    }

    void note_caller(std::uint64_t id) {
        if (id != 0 && (log_.callers.empty() || log_.callers.back().id != id)) {
            log_.callers.push_back({log_.text.size(), id});
        }
    }

    std::string_view text_;
    Log log_;
    /// Offsets in the log: of its last line, and of the end of the last prefix.
    std::size_t line_start_ = 0;
    std::size_t floor_ = 0;
};

}  // namespace

Log normalise(std::string_view decoded) {
    const std::string unquoted = without_quoting(decoded);
    return PrefixRemover(unquoted).run();
}

std::optional<Unfolded> unfold(std::string_view decoded) {
    constexpr std::size_t narrowest = 40;
    constexpr std::size_t widest = 200;
    constexpr std::size_t ragged_margin = 5;
    std::size_t width = 0;
    std::array<std::size_t, widest + 1> lines_of_width{};
    for (std::string_view rest = decoded; !rest.empty();) {
        const std::size_t length = take_line(rest).size();
        width = std::max(width, length);
        ++lines_of_width[std::min(length, widest)];
    }
    if (width < narrowest || width > widest) {
        return std::nullopt;
    }
    std::string result;
    std::string_view quoting;
    while (!decoded.empty()) {
        const std::string_view line = take_line(decoded);
        result += line.substr(line.starts_with(quoting) ? quoting.size() : 0);
        // A line may also have been exactly that wide.
        const bool cut = line.size() == width && !decoded.starts_with("[ ");
        quoting = cut ? line.substr(0, quoting_of(line)) : "";
        result += cut ? "" : "\n";
    }
    const std::size_t* full = &lines_of_width[width];
    return Unfolded{std::move(result),
                    *full > std::max<std::size_t>(1, std::accumulate(full - ragged_margin, full, std::size_t{0}))};
}

}  // namespace verbsim::sim::reader
