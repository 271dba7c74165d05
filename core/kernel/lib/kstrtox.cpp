// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <cctype>
#include <cerrno>
#include <charconv>
#include <climits>
#include <string_view>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"

namespace verbsim::kernel {
namespace {

std::string_view checked_text(const char* start, Call call) {
    const std::string_view text = start;
    check::module_access(start, text.size() + 1, check::Access::read, call);
    return text;
}

int parse_digits(std::string_view text, unsigned base, unsigned long long& value) {
    const bool marked = text.starts_with("0x") || text.starts_with("0X");
    if (base == 0 && text.starts_with('0')) {
        base = marked && text.size() > 2 && std::isxdigit(static_cast<unsigned char>(text[2])) != 0 ? 16 : 8;
    } else if (base == 0) {
        base = 10;
    }
    if (base < 2 || base > 16) {
        return -EINVAL;
    }
    text.remove_prefix(marked && base == 16 ? 2 : 0);
    text.remove_suffix(text.ends_with('\n') ? 1 : 0);
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, static_cast<int>(base));
    if (error == std::errc::result_out_of_range) {
        return -ERANGE;
    }
    return error == std::errc{} && end == text.end() ? 0 : -EINVAL;
}

}  // namespace

extern "C" int kstrtoull(const char* start, unsigned base, unsigned long long* result) {
    const Call call = caller();
    const std::string_view text = checked_text(start, call);
    unsigned long long value = 0;
    const int error = parse_digits(text.substr(text.starts_with('+') ? 1 : 0), base, value);
    if (error == 0 && check::module_access(result, check::Access::write, call)) {
        *result = value;
    }
    return error;
}

extern "C" int kstrtoll(const char* start, unsigned base, long long* result) {
    const std::string_view text = checked_text(start, caller());
    const bool negative = text.starts_with('-');
    unsigned long long value = 0;
    if (const int error = parse_digits(text.substr(negative || text.starts_with('+') ? 1 : 0), base, value)) {
        return error;
    }
    if (value > LLONG_MAX + (negative ? 1ULL : 0ULL)) {
        return -ERANGE;
    }
    check::module_access(result, check::Access::write, caller());
    *result = static_cast<long long>(negative ? 0 - value : value);
    return 0;
}

extern "C" int kstrtobool(const char* start, bool* result) {
    const std::string_view text = start != nullptr ? checked_text(start, caller()) : "";
    const bool on_or_off = text.starts_with('o') || text.starts_with('O');
    const std::string_view letter = text.substr(on_or_off ? 1 : 0, 1);
    const bool yes = letter.find_first_of(on_or_off ? "nN" : "yYtT1") == 0;
    if (!yes && letter.find_first_of(on_or_off ? "fF" : "nNfF0") != 0) {
        return -EINVAL;
    }
    check::module_access(result, check::Access::write, caller());
    *result = yes;
    return 0;
}

VERBSIM_EXPORT(kstrtoull);
VERBSIM_EXPORT(kstrtoll);
VERBSIM_EXPORT(kstrtobool);

}  // namespace verbsim::kernel
