// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The kernel's sscanf, which is not the C library's: it takes no '+', "%*" skips a whole word, and "%[" needs a width
// and knows no ranges.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <climits>
#include <cstdarg>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"

namespace verbsim::kernel {
namespace {

constexpr std::string_view blanks = " \t\n\v\f\r";

/// Takes the first `count` characters off `text`, or all that it has.
std::string_view take_front(std::string_view& text, std::size_t count) {
    const std::string_view front = text.substr(0, count);
    text.remove_prefix(front.size());
    return front;
}

void skip_blanks(std::string_view& text) {
    take_front(text, text.find_first_not_of(blanks));
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
    return text.starts_with(prefix) && !take_front(text, prefix.size()).empty();
}

class Scanner {
public:
    Scanner(const char* text, const char* pattern, va_list arguments, Call call)
        : start_(text), text_(text), pattern_(pattern), call_(call) {
        va_copy(arguments_, arguments);
        check::module_access(text, text_.size() + 1, check::Access::read, call);
    }
    Scanner(const Scanner&) = delete;
    Scanner& operator=(const Scanner&) = delete;
    ~Scanner() { va_end(arguments_); }

    int run() {
        while (!pattern_.empty() && match_next()) {
        }
        return stored_;
    }

private:
    bool match_next() {
        if (blanks.find(pattern_.front()) != std::string_view::npos) {
            skip_blanks(pattern_);
            skip_blanks(text_);
            return true;
        }
        if (take_prefix(pattern_, "%*")) {
            const std::string_view skipped = take_front(pattern_, pattern_.find_first_of(" \t\n\v\f\r%"));
            const bool possible = !text_.empty() && skipped.find('[') == std::string_view::npos;
            take_front(text_, text_.find_first_of(blanks));
            return possible;
        }
        return take_prefix(pattern_, "%") ? convert() : take_prefix(text_, take_front(pattern_, 1));
    }

    bool convert() {
        std::size_t width = 0;
        const char* const rest = std::from_chars(pattern_.begin(), pattern_.end(), width).ptr;
        take_front(pattern_, static_cast<std::size_t>(rest - pattern_.data()));
        const std::string_view size = take_front(pattern_, pattern_.find_first_not_of("hlLz"));
        const std::size_t bytes = size.empty() ? 4 : size == "hh" ? 1 : size == "h" ? 2 : 8;
        const char kind = pattern_.empty() ? '\0' : take_front(pattern_, 1).front();
        if (kind == 'n') {
            const auto used = static_cast<int>(text_.data() - start_);
            store(&used, sizeof(used), false);
            return true;
        }
        if (text_.empty()) {
            return false;
        }
        switch (kind) {
            case '%':
                return take_prefix(text_, "%");
            case 'c':
                return store_text(take_front(text_, std::max<std::size_t>(width, 1)), false);
            case 's':
                skip_blanks(text_);
                return store_text(
                    take_front(text_, std::min(text_.find_first_of(blanks), width != 0 ? width : SHRT_MAX)), true);
            case '[':
                return width != 0 && convert_set(width);
            default:
                return std::string_view("diouxX").find(kind) != std::string_view::npos &&
                       convert_number(kind, width != 0 ? width : SIZE_MAX, bytes);
        }
    }

    bool convert_set(std::size_t width) {
        const bool negated = take_prefix(pattern_, "^");
        const std::string_view set = take_front(pattern_, pattern_.find(']'));
        const std::size_t length = negated ? text_.find_first_of(set) : text_.find_first_not_of(set);
        return !set.empty() && take_prefix(pattern_, "]") && length != 0 &&
               store_text(take_front(text_, std::min(length, width)), true);
    }

    bool convert_number(char kind, std::size_t width, std::size_t bytes) {
        skip_blanks(text_);
        std::string_view field = text_.substr(0, width);
        const bool negative = (kind == 'd' || kind == 'i') && take_prefix(field, "-");
        unsigned base = kind == 'o' ? 8 : kind == 'x' || kind == 'X' ? 16 : 10;
        const bool marked = field.starts_with("0x") || field.starts_with("0X");
        if (kind == 'i' && field.starts_with('0')) {
            base = marked && field.size() > 2 && std::isxdigit(static_cast<unsigned char>(field[2])) != 0 ? 16 : 8;
        }
        const bool prefixed = base == 16 && marked;
        take_front(field, prefixed ? 2 : 0);
        std::uint64_t value = 0;
        const char* end = field.data();
        for (unsigned digit = 0;
             end != field.end() && std::from_chars(end, end + 1, digit, static_cast<int>(base)).ec == std::errc{};
             ++end) {
            value = value * base + digit;
        }
        if (end == field.data() && !prefixed) {
            return false;
        }
        take_front(text_, static_cast<std::size_t>(end - text_.data()));
        value = negative ? 0 - value : value;
        store(&value, bytes, false);
        ++stored_;
        return true;
    }

    bool store_text(std::string_view text, bool terminated) {
        store(text.data(), text.size(), terminated);
        ++stored_;
        return true;
    }

    void store(const void* value, std::size_t bytes, bool terminated) {
        auto* place = va_arg(arguments_, char*);
        if (check::module_access(place, bytes + (terminated ? 1 : 0), check::Access::write, call_)) {
            std::memcpy(place, value, bytes);
            std::fill_n(place + bytes, terminated ? 1 : 0, '\0');
        }
    }

    const char* start_;
    std::string_view text_;
    std::string_view pattern_;
    va_list arguments_;
    Call call_;
    int stored_ = 0;
};

[[gnu::noinline]] int module_vsscanf(const char* text, const char* pattern, va_list arguments) {
    return Scanner(text, pattern, arguments, caller("vsscanf")).run();
}

int module_sscanf(const char* text, const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const int stored = Scanner(text, pattern, arguments, caller("sscanf")).run();
    va_end(arguments);
    return stored;
}

}  // namespace

VERBSIM_EXPORT_AS(vsscanf, module_vsscanf);
VERBSIM_EXPORT_AS(sscanf, module_sscanf);

}  // namespace verbsim::kernel
