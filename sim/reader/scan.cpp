// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/scan.hpp"

#include <charconv>

#include "sim/reader/characters.hpp"
#include "sim/reader/phrases.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr std::size_t longest_name = 240;
constexpr std::size_t longest_function = 100;
constexpr std::size_t none = std::string_view::npos;

/// With white space as single spaces, and none where a console or a mail program split the name.
std::string tidy_name(std::string_view text) {
    std::string name;
    text = trimmed(text);
    for (std::size_t index = 0; index < text.size(); ++index) {
        if (!is_space(text[index])) {
            name += text[index];
        } else if (const char next = text[index + 1];
                   !is_space(next) && !((next == '#' || next == '/') && is_digit(at(text, index + 2)))) {
            name += ' ';
        }
    }
    return name;
}

int number_at(std::string_view text, std::size_t position) {
    constexpr std::size_t most_digits = 6;
    int number = 0;
    for (std::size_t index = position; index < position + most_digits && is_digit(at(text, index)); ++index) {
        number = number * 10 + (text[index] - '0');
    }
    return number;
}

/// "in-softirq-w", "hardirq-on-r", "softirq-read-irq-unsafe", and Linux 2.6's "hard-safe".
std::optional<State> state_named(std::string_view word) {
    State state{.inside = word.starts_with("in-")};
    word.remove_prefix(state.inside ? 3 : 0);
    if (starts_with_any(word, "hardirq- hard-")) {
        state.interrupt = Interrupt::hardirq;
    } else if (starts_with_any(word, "softirq- soft-")) {
        state.interrupt = Interrupt::softirq;
    } else if (word.starts_with("reclaim_fs-")) {
        state.interrupt = Interrupt::reclaim;
    } else {
        return std::nullopt;
    }
    if (word.ends_with("safe")) {
        state.inside = word.ends_with("-safe");
        state.mode = contains(word, "-read") ? Mode::read : Mode::write;
    } else if (word.ends_with("-w") || word.ends_with("-r")) {
        state.mode = word.back() == 'r' ? Mode::read : Mode::write;
    } else {
        return std::nullopt;
    }
    return state;
}

class Scanner {
public:
    Scanner(std::string_view text, const std::function<void(Token&&)>& take) : text_(text), take_(take) {}

    void run() {
        while (position_ < text_.size()) {
            const char c = text_[position_];
            if (is_word(c)) {
                if (!scan_phrase() && !scan_state() && !scan_picture_row()) {
                    scan_symbol();
                }
            } else if (!(c == '{' && scan_lock()) && !(c == ')' && scan_bare_lock()) && !(c == '#' && scan_number())) {
                ++position_;
            }
        }
    }

private:
    [[nodiscard]] char peek(std::size_t position) const { return at(text_, position); }

    [[nodiscard]] std::string_view ahead(std::size_t position, std::size_t length = longest_name) const {
        return text_.substr(std::min(position, text_.size()), length);
    }

    [[nodiscard]] std::size_t after_space(std::size_t position) const {
        return position + skip(ahead(position), 0, is_space);
    }

    /// Like `word_before`, it looks back no further than the last token.
    [[nodiscard]] std::size_t before_space(std::size_t position) const {
        const std::size_t limit = std::max(floor_, position - std::min(position, longest_name));
        while (position > limit && is_space(text_[position - 1])) {
            --position;
        }
        return position;
    }

    [[nodiscard]] std::string_view word_before(std::size_t position) const {
        const std::size_t end = before_space(position);
        std::size_t start = end;
        while (start > floor_ && end - start < longest_name && !is_space(text_[start - 1])) {
            --start;
        }
        return text_.substr(start, end - start);
    }

    [[nodiscard]] std::size_t offset_of(std::string_view part) const {
        return static_cast<std::size_t>(part.data() - text_.data());
    }

    bool give(Token&& token, std::size_t end) {
        token.offset = position_;
        last_ = token.piece;
        floor_ = position_ = end;
        take_(std::move(token));
        return true;
    }

    /// The end of the phrase, if it is here.
    [[nodiscard]] std::size_t match(std::string_view words) const {
        std::size_t position = position_;
        for (const char c : words) {
            if (c == ' ' ? !is_space(peek(position)) : to_lower(peek(position)) != c) {
                return none;
            }
            position = c == ' ' ? after_space(position) : position + 1;
        }
        return position;
    }

    /// The "name/pid" among the last few words.
    [[nodiscard]] std::string task_before() const {
        std::size_t position = position_;
        for (int count = 0; count < 3; ++count) {
            const std::string_view word = word_before(position);
            if (contains(word, "/") && is_digit(word.back())) {
                return std::string(word);
            }
            position = offset_of(word);
        }
        return "";
    }

    [[nodiscard]] int version_after(std::size_t position) const {
        const std::string_view text = ahead(position);
        for (std::size_t index = 1; index < text.size(); ++index) {
            const std::size_t minor_end = skip(text, index + 2, is_digit);
            if (is_space(text[index - 1]) && is_digit(text[index]) && at(text, index + 1) == '.' &&
                at(text, minor_end) == '.' && minor_end - index <= 4) {
                return (text[index] - '0') * 100 + number_at(text, index + 2);
            }
        }
        return 0;
    }

    bool scan_phrase() {
        for (const Phrase& phrase : phrases_starting(peek(position_), peek(position_ + 1))) {
            if (const std::size_t end = match(phrase.words); end != none) {
                return give_phrase(phrase, end);
            }
        }
        return false;
    }

    bool give_phrase(const Phrase& phrase, std::size_t end) {
        Token token{.piece = phrase.piece, .kind = phrase.kind};
        const std::string_view rest = ahead(end);
        switch (phrase.piece) {
            case Piece::title:
                token.number = version_after(end);
                break;
            case Piece::other_title:
                token.text = phrase.meaning;
                break;
            case Piece::rcu_message:
                token.text = tidy_name(
                    ahead(position_,
                          end - position_ +
                              (phrase.words.ends_with('_') || rest.starts_with('_') ? skip(rest, 0, is_word) : 0)));
                break;
            case Piece::interrupts_off:
            case Piece::context:
                token.number = number_at(text_, after_space(end));
                break;
            case Piece::pid:
                token.text = ahead(after_space(end), skip(ahead(after_space(end)), 0, is_digit));
                break;
            case Piece::holding_heading:
                token.text = ahead(after_space(end)).substr(0, ahead(after_space(end)).find_first_of(" \t\n"));
                token.text.resize(token.text.find_last_of("0123456789") + 1);
                break;
            case Piece::releasing:
                token.text = task_before();
                if (const std::size_t open = rest.find('('), close = rest.rfind(')', rest.find("at:"));
                    open < close && close != none) {
                    token.lock.name = tidy_name(rest.substr(open + 1, close - open - 1));
                    end += close + 1;
                }
                break;
            case Piece::asserted:
                if (const std::size_t close = rest.find(")->dep_map"); close != none) {
                    token.lock.name = tidy_name(rest.substr(0, close));
                }
                break;
            case Piece::acquiring:
            case Piece::acquiring_in_context:
            case Piece::takes:
            case Piece::locking:
            case Piece::freeing:
            case Piece::changed_state:
                token.text = task_before();
                break;
            default:
                break;
        }
        return give(std::move(token), end);
    }

    bool scan_state() {
        constexpr std::size_t longest = 32;
        const std::string_view word = ahead(position_, longest);
        if (at(word, skip(word, 0, is_word)) != '-') {
            return false;
        }
        const std::size_t length = skip(word, 0, [](char c) { return is_word(c) || c == '-'; });
        const std::optional<State> state = state_named(lowered(word.substr(0, length)));
        return state && give({.piece = Piece::state, .state = *state}, position_ + length);
    }

    bool scan_picture_row() {
        const std::string_view rest = ahead(position_);
        if (!(rest.starts_with("lock(") || rest.starts_with("rlock(") || rest.starts_with("sync(")) ||
            !is_space(peek(position_ - 1))) {
            return false;
        }
        const std::size_t open = rest.find('(');
        const std::size_t close = rest.find(");");
        if (close == none) {
            return false;
        }
        return give({.piece = Piece::picture_row,
                     .text = tidy_name(rest.substr(open + 1, close - open - 1)),
                     .number = rest.front() == 's' ? 1 : 0,
                     .state = {.mode = rest.front() == 'r' ? Mode::read : Mode::unknown}},
                    position_ + close + 2);
    }

    bool scan_number() {
        const std::size_t end = position_ + 1 + skip(ahead(position_ + 1, 3), 0, is_digit);
        if (end == position_ + 1) {
            return false;
        }
        const int number = number_at(text_, position_ + 1);
        // An arrow that was wrapped in two has lost its head to the removal of quoting.
        const std::string_view before = word_before(position_);
        // GitHub may have put the name of a repository before the number.
        const bool is_linked = is_word(peek(position_ - 1)) && word_before(offset_of(before)) == "->";
        if (before.ends_with("->") || (before == "-" && peek(end) != ':') || is_linked) {
            return give({.piece = Piece::chain_entry, .number = number}, end);
        }
        return peek(end) == ':' && !is_word(peek(position_ - 1)) &&
               give({.piece = Piece::holding_entry, .number = number}, end + 1);
    }

    /// At the brace of "ffff8881 (name){+.+.}-{3:3}".
    bool scan_lock() {
        constexpr std::size_t longest_usage = 8;
        const std::size_t length = ahead(position_ + 1, longest_usage + 1).find_first_not_of(".+-?");
        const std::size_t close = before_space(position_) - 1;
        if (length == none || length < 3 || peek(position_ + 1 + length) != '}' || peek(close) != ')' ||
            close < floor_) {
            return false;
        }
        Mention lock{.usage = std::string(ahead(position_ + 1, length))};
        const std::size_t end = position_ + length + 2;
        if (const std::size_t brace = after_space(end + 1); peek(end) == '-' && peek(brace) == '{') {
            lock.wait_type = number_at(text_, brace + 3);
        }
        return give_lock(std::move(lock), close, end);
    }

    /// At the parenthesis of a lock whose braces someone has trimmed away.
    bool scan_bare_lock() {
        const std::string_view rest = ahead(position_);
        return (rest.starts_with("), at:") || (rest.starts_with("):") && last_ == Piece::chain_entry)) &&
               give_lock({}, position_, position_ + 1);
    }

    /// Finds the name that ends at `close`, and the address before it.
    bool give_lock(Mention&& lock, std::size_t close, std::size_t end) {
        std::size_t open = close;
        int depth = 1;
        while (depth != 0 && open > floor_ && close - open < longest_name) {
            --open;
            depth += text_[open] == ')' ? 1 : text_[open] == '(' ? -1 : 0;
        }
        if (depth != 0) {
            lock.name = word_before(close);
        } else {
            lock.name = tidy_name(text_.substr(open + 1, close - open - 1));
            const std::string_view address = word_before(open);
            if (address.size() >= 8 && skip(address, 0, is_hex) == address.size() &&
                address.find_first_not_of('0') != none) {
                lock.address = address;
            }
        }
        return !lock.name.empty() && give({.piece = Piece::lock, .lock = std::move(lock)}, end);
    }

    /// "mm/slab.c:12" or, as decode_stacktrace.sh has it, "(mm/slab.c:12".
    [[nodiscard]] bool is_source_line(std::size_t position) const {
        const std::string_view text = ahead(position + (peek(position) == '(' ? 1 : 0));
        const std::size_t colon = skip(text, 0, [](char c) { return is_word(c) || c == '/' || c == '.' || c == '-'; });
        return text.starts_with("??:") || (at(text, colon) == ':' && at(text, colon - 2) == '.' &&
                                           (is_digit(at(text, colon + 1)) || at(text, colon + 1) == '?'));
    }

    /// Commit messages often keep only the name of each frame.
    [[nodiscard]] bool is_alone_on_line(std::size_t end) const {
        const std::string_view rest = ahead(end);
        const std::string_view tail = trimmed(rest.substr(0, rest.find('\n')));
        if (!tail.empty() && tail != "()" && !(tail.starts_with('[') && tail.ends_with(']'))) {
            return false;
        }
        const std::size_t start = before_space(position_);
        return contains(text_.substr(start, position_ - start), "\n");
    }

    /// "#4 [ffff880336113c48] cma_remove_one at ffffffffa03ada3e". drgn's tools have "[rdma_cm] at 0xffff".
    [[nodiscard]] bool is_from_crash(std::size_t end) const {
        std::size_t word = after_space(end);
        if (peek(word) == '[') {
            word = after_space(word + skip(ahead(word), 1, is_word) + 1);
        }
        const std::string_view address = ahead(after_space(word + 2));
        return word != end && ahead(word).starts_with("at") && is_space(peek(word + 2)) &&
               skip(address, address.starts_with("0x") ? 2 : 0, is_hex) >= 6 &&
               word_before(position_ - (peek(position_ - 1) == '.' && position_ > floor_ ? 1 : 0)).ends_with(']');
    }

    /// "#3 [<c013c570>] (wait_rcu_gp) from [<c014407c>]"
    [[nodiscard]] bool is_from_crash_on_arm(std::size_t end) const {
        if (peek(end) != ')' || peek(position_ - 1) != '(' || position_ <= floor_) {
            return false;
        }
        const std::string_view address = word_before(position_ - 1);
        return address.ends_with(">]") && word_before(offset_of(address)).starts_with('#');
    }

    void scan_symbol() {
        const std::string_view name = text_.substr(position_, skip(text_, position_, is_word) - position_);
        const std::size_t end = skip(text_, position_, [](char c) { return is_word(c) || c == '.' || c == '$'; });
        // A mail program may have wrapped the line before the offset.
        const std::size_t plus = ahead(after_space(end)).starts_with("+0x") ? after_space(end) : end;
        const bool with_offset = peek(plus) == '+' && is_digit(peek(plus + 1));
        if (is_digit(name.front()) || name.size() > longest_function ||
            (!with_offset && contains(":/=-", ahead(end, 1)) && end < text_.size())) {
            position_ = end;
            return;
        }
        const bool may_be_site = last_ == Piece::lock || last_ == Piece::releasing;
        const bool is_frame = with_offset || is_from_crash(end) || is_from_crash_on_arm(end) ||
                              (is_space(peek(end)) && is_source_line(after_space(end)) && name != "at") ||
                              (contains(name, "_") && is_alone_on_line(end));
        if (!is_frame && !may_be_site) {
            position_ = end;
            return;
        }
        std::string_view before =
            word_before(position_ - (contains(".(", ahead(position_ - 1, 1)) && position_ > floor_ ? 1 : 0));
        if (before.ends_with(">]") || before == "[]") {
            before = word_before(offset_of(before));
        }
        const std::size_t word_end = plus + skip(ahead(plus), 0, [](char c) { return !is_space(c); });
        const std::string_view after = ahead(after_space(word_end));
        const bool is_site = may_be_site && before.ends_with("at:") && (is_frame || contains(name, "_"));
        // 32-bit Arm prints "callee from caller", and so each function twice.
        const bool counts =
            (is_from_crash_on_arm(end) || (!after.starts_with("from ") && !after.starts_with("from\n"))) &&
            !after.starts_with("(unreliable)");
        if (is_site || (is_frame && counts)) {
            give({.piece = is_site         ? Piece::site
                           : before == "?" ? Piece::stale_frame
                                           : Piece::frame,
                  .text = std::string(name),
                  .number = with_offset ? 1 : 0},
                 with_offset ? skip(text_, plus + 1, [](char c) { return is_hex(c) || c == 'x' || c == '/'; }) : end);
        } else {
            position_ = end;
        }
    }

    std::string_view text_;
    const std::function<void(Token&&)>& take_;
    std::size_t position_ = 0;
    /// The end of the last token.
    std::size_t floor_ = 0;
    Piece last_ = Piece::aside;
};

}  // namespace

TraceFrame frame_at(std::string_view text, std::size_t offset) {
    text = text.substr(offset, longest_name);
    const auto is_symbol = [](char c) { return is_word(c) || c == '.' || c == '$'; };
    const auto next_word = [&](std::size_t position) {
        return skip(text, skip(text, position, [](char c) { return !is_space(c); }), is_space);
    };
    std::size_t position = skip(text, 0, is_symbol);
    TraceFrame frame{std::string(text.substr(0, skip(text, 0, is_word))), std::string(text.substr(0, position))};
    if (const std::size_t plus = skip(text, position, is_space); text.substr(plus).starts_with("+0x")) {
        const char* const end = text.data() + text.size();
        const char* slash = std::from_chars(text.data() + plus + 3, end, frame.offset, 16).ptr;
        if (std::string_view(slash, end).starts_with("/0x")) {
            std::from_chars(slash + 3, end, frame.size, 16);
        }
        position = plus;
    }
    position = next_word(position - (is_space(at(text, position)) ? 1 : 0));
    if (text.substr(position).starts_with("at") && is_space(at(text, position + 2))) {
        position = next_word(next_word(position));
    }
    if (const std::string_view word = text.substr(position, next_word(position) - position);
        contains_any(word, ".c: .h:")) {
        frame.line = number_at(word, word.find(':') + 1);
        position = next_word(position);
    }
    if (at(text, position) == '[' && is_word(at(text, position + 1))) {
        frame.module = text.substr(position + 1, skip(text, position + 1, is_word) - position - 1);
        frame.module = frame.module == "inline" ? "" : frame.module;
    }
    return frame;
}

void scan(std::string_view text, const std::function<void(Token&&)>& take) {
    Scanner(text, take).run();
}

}  // namespace verbsim::sim::reader
