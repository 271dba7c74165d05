// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/lib/format.hpp"

#include <array>
#include <cctype>
#include <cstring>
#include <utility>

#include "core/abi/printk.h"
#include "core/check/memory.hpp"
#include "core/kernel/lib/text_writer.hpp"

namespace verbsim::kernel {
namespace {

constexpr int widest_field = 1 << 23;

struct Field {
    bool left = false;
    bool zeroes = false;
    bool alternate = false;
    char positive_sign = '\0';
    int width = -1;
    int precision = -1;
    unsigned bits = 32;
};

int count_digits(std::uint64_t value, unsigned base) {
    int digits = 1;
    for (; value >= base; value /= base) {
        ++digits;
    }
    return digits;
}

class Formatter {
public:
    Formatter(TextWriter& out, const char* pattern, va_list arguments, Call call)
        : out_(out), next_(pattern), call_(call) {
        va_copy(arguments_, arguments);
    }
    Formatter(const Formatter&) = delete;
    Formatter& operator=(const Formatter&) = delete;
    ~Formatter() { va_end(arguments_); }

    /// Like the kernel, it stops at a conversion that it does not know.
    void run() {
        if (call_.site != 0) {
            check::use(next_, 1, check::Access::read, call_);
        }
        while (*next_ != '\0') {
            if (!accept('%')) {
                const char* start = std::exchange(next_, strchrnul(next_, '%'));
                out_.put({start, next_});
            } else if (!convert(read_field())) {
                return;
            }
        }
    }

private:
    bool accept(char character) {
        const bool found = *next_ == character;
        next_ += found ? 1 : 0;
        return found;
    }

    int read_count() {
        if (accept('*')) {
            return std::clamp(va_arg(arguments_, int), -widest_field, widest_field);
        }
        int count = 0;
        while (*next_ >= '0' && *next_ <= '9') {
            count = std::min(count * 10 + (*next_++ - '0'), widest_field);
        }
        return count;
    }

    Field read_field() {
        Field field;
        if (*next_ == 'd' || *next_ == 's' || *next_ == 'u') {
            return field;
        }
        while (true) {
            if (accept('-')) {
                field.left = true;
            } else if (accept('0')) {
                field.zeroes = true;
            } else if (accept('#')) {
                field.alternate = true;
            } else if (accept('+')) {
                field.positive_sign = '+';
            } else if (accept(' ')) {
                field.positive_sign = field.positive_sign == '+' ? '+' : ' ';
            } else {
                break;
            }
        }
        if (*next_ == '*' || (*next_ >= '1' && *next_ <= '9')) {
            const int width = read_count();
            field.left = field.left || width < 0;
            field.width = std::abs(width);
        }
        if (accept('.')) {
            field.precision = std::max(read_count(), 0);
        }
        if (accept('h')) {
            field.bits = accept('h') ? 8 : 16;
        } else if (accept('l') || accept('L') || accept('z') || accept('t')) {
            accept('l');
            field.bits = 64;
        }
        return field;
    }

    bool convert(const Field& field) {
        switch (const char conversion = *next_++) {
            case '%':
                out_.put('%');
                return true;
            case 'c': {
                const char character = static_cast<char>(va_arg(arguments_, int));
                write_padded({&character, 1}, field);
                return true;
            }
            case 's':
                write_string(va_arg(arguments_, const char*), field);
                return true;
            case 'p':
                convert_pointer(va_arg(arguments_, const void*), field);
                return true;
            case 'd':
            case 'i':
            case 'u':
            case 'o':
            case 'x':
            case 'X':
                write_integer(field.bits == 64 ? va_arg(arguments_, std::uint64_t) : va_arg(arguments_, unsigned),
                              conversion, field);
                return true;
            default:
                return false;
        }
    }

    void write_padded(std::string_view text, const Field& field) {
        if (out_.discards()) {
            return;
        }
        const long padding = field.width - static_cast<long>(text.size());
        out_.repeat(' ', field.left ? 0 : padding);
        out_.put(text);
        out_.repeat(' ', field.left ? padding : 0);
    }

    void write_string(const char* text, const Field& field) {
        const char* stand_in = describe_bad_pointer(text);
        text = stand_in != nullptr ? stand_in : text;
        const auto limit = static_cast<std::size_t>(field.precision < 0 ? widest_field : field.precision);
        const std::size_t length = strnlen(text, limit);
        if (call_.site != 0 && limit != 0) {
            check::module_access(text, std::min(length + 1, limit), check::Access::read, call_);
        }
        write_padded({text, length}, field);
    }

    void write_integer(std::uint64_t value, char conversion, const Field& field) {
        if (out_.discards()) {
            return;
        }
        const unsigned spare_bits = 64 - field.bits;
        const std::int64_t as_signed = static_cast<std::int64_t>(value << spare_bits) >> spare_bits;
        value = value << spare_bits >> spare_bits;
        unsigned base = 10;
        std::string_view prefix;
        if (conversion == 'd' || conversion == 'i') {
            if (as_signed < 0) {
                prefix = "-";
                value = 0 - static_cast<std::uint64_t>(as_signed);
            } else if (field.positive_sign != '\0') {
                prefix = {&field.positive_sign, 1};
            }
        } else if (conversion == 'o') {
            base = 8;
            prefix = field.alternate && value != 0 ? "0" : "";
        } else if (conversion != 'u') {
            base = 16;
            const char* marker = conversion == 'X' ? "0X" : "0x";
            prefix = field.alternate ? marker : "";
        }
        const long room = field.width - static_cast<long>(prefix.size());
        long digits = std::max(count_digits(value, base), field.precision);
        if (field.zeroes && !field.left) {
            digits = std::max(digits, room);
        }
        out_.repeat(' ', field.left ? 0 : room - digits);
        out_.put(prefix);
        out_.number(value, base, digits, conversion == 'X');
        out_.repeat(' ', field.left ? room - digits : 0);
    }

    void convert_pointer(const void* pointer, Field field) {
        const char* start = next_;
        while (std::isalnum(static_cast<unsigned char>(*next_)) != 0) {
            ++next_;
        }
        const std::string_view extension(start, next_);
        if (extension.starts_with('V') && describe_bad_pointer(pointer) == nullptr) {
            const auto* nested = static_cast<const va_format*>(pointer);
            Formatter(out_, nested->fmt, *nested->va, call_).run();
        } else if (extension.starts_with('x')) {
            field.bits = 64;
            field.precision = field.width < 0 ? 16 : field.precision;
            write_integer(reinterpret_cast<std::uintptr_t>(pointer), 'x', field);
        } else if (extension.starts_with('h') || extension.starts_with('b')) {
            write_pointer(out_, pointer, extension, field.width, call_);
        } else {
            std::array<char, 96> buffer{};
            TextWriter text(buffer);
            write_pointer(text, pointer, extension, -1, call_);
            write_padded(text.text(), field);
        }
    }

    TextWriter& out_;
    const char* next_;
    va_list arguments_{};
    Call call_;
};

}  // namespace

void TextWriter::number(std::uint64_t value, unsigned base, long least_digits, bool upper_case) {
    const char* alphabet = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
    std::array<char, 22> digits{};
    std::size_t first = digits.size();
    do {
        digits[--first] = alphabet[value % base];
        value /= base;
    } while (value != 0);
    repeat('0', least_digits - static_cast<long>(digits.size() - first));
    put({digits.data() + first, digits.size() - first});
}

int format(std::span<char> buffer, const char* pattern, va_list arguments, Call call) {
    TextWriter out(buffer);
    Formatter(out, pattern, arguments, call).run();
    return out.finish();
}

void read_format_arguments(const char* pattern, va_list arguments, Call call) {
    TextWriter nowhere;
    Formatter(nowhere, pattern, arguments, call).run();
}

}  // namespace verbsim::kernel
