// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/net/fabric_faults.hpp"

#include <cerrno>
#include <charconv>
#include <cmath>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"

namespace verbsim::kernel::fabric {
namespace {

constexpr double longest_ns = 3600e9;

struct Unit {
    std::string_view suffix;
    double scale;
};

std::string_view trimmed(std::string_view text) {
    while (text.starts_with(' ')) {
        text.remove_prefix(1);
    }
    while (text.ends_with(' ')) {
        text.remove_suffix(1);
    }
    return text;
}

/// Takes what comes before `separator` off the front of `text`, and the separator too.
std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view front = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), front.size() + 1));
    return trimmed(front);
}

/// A number and its unit, which only 0 may lack. Refuses an amount so small that it would round to none.
template <class Number>
bool read_amount(std::string_view text, std::initializer_list<Unit> units, double most, Number& amount) {
    text = trimmed(text);
    double number = 0;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, number, std::chars_format::fixed);
    const std::string_view suffix = trimmed({end, last});
    for (const Unit& unit : units) {
        const double scaled = std::round(number * unit.scale);
        const bool in_range = number == 0 || (scaled >= 1 && scaled <= most);
        if (error == std::errc{} && in_range && (suffix == unit.suffix || (suffix.empty() && number == 0))) {
            amount = static_cast<Number>(scaled);
            return true;
        }
    }
    return false;
}

bool read_chance(std::string_view text, std::uint32_t& chance) {
    return read_amount(text, {{"%", Faults::certain / 100.0}}, Faults::certain, chance);
}

bool read_time(std::string_view text, std::uint64_t& time_ns) {
    return read_amount(text, {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}}, longest_ns, time_ns);
}

bool read_count(std::string_view text, std::uint64_t& count) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    return error == std::errc{} && end == text.data() + text.size();
}

bool read_delay(std::string_view text, Faults& faults) {
    const std::size_t dash = text.find('-');
    return read_time(text.substr(0, dash), faults.least_delay_ns) &&
           read_time(dash == std::string_view::npos ? text : text.substr(dash + 1), faults.most_delay_ns) &&
           faults.least_delay_ns <= faults.most_delay_ns;
}

bool read_outage(std::string_view text, Faults& faults) {
    if (text == "always") {
        faults.down = Faults::certain;
        faults.outage_ns = UINT64_MAX;
        return true;
    }
    return read_chance(take_until(text, ':'), faults.down) && read_time(text, faults.outage_ns);
}

std::optional<FaultError> apply(std::string_view name, std::string_view value, Faults& faults) {
    const auto unless = [&](bool understood, const char* expected) {
        return understood ? std::nullopt : std::optional(FaultError{name, value, expected});
    };
    if (name == "drop" || name == "duplicate" || name == "reorder") {
        std::uint32_t& chance = name == "drop" ? faults.drop : name == "duplicate" ? faults.duplicate : faults.reorder;
        return unless(read_chance(value, chance), "a chance from 0.0001% to 100%, such as 10%");
    }
    if (name == "delay") {
        return unless(read_delay(value, faults), "a time up to 3600s or a range, such as 50us or 1us-2ms");
    }
    if (name == "down") {
        return unless(read_outage(value, faults), "a chance and a time, such as 1%:5ms, or the word always");
    }
    if (name == "after" || name == "limit") {
        return unless(read_count(value, name == "after" ? faults.after : faults.limit), "a whole number");
    }
    return unless(false, nullptr);
}

}  // namespace

std::optional<FaultError> parse_faults(std::string_view text, Faults& faults) {
    do {
        std::string_view item = take_until(text, ',');
        if (item == "none") {
            faults = {};
            continue;
        }
        const std::string_view name = take_until(item, '=');
        if (const auto error = apply(name, trimmed(item), faults)) {
            return error;
        }
    } while (!text.empty());
    return std::nullopt;
}

extern "C" int verbsim_fabric_set(const char* faults) {
    const Call call = caller();
    Faults parsed;
    if (faults == nullptr) {
        restore_faults(call);
    } else if (parse_faults(faults, parsed)) {
        return -EINVAL;
    } else {
        set_faults(parsed, call);
    }
    return 0;
}

extern "C" void verbsim_fabric_count(verbsim_fabric_counts* result) {
    const Call call = caller();
    const verbsim_fabric_counts now = counts(call);
    check::module_access(result, sizeof(*result), check::Access::write, call);
    *result = now;
}

VERBSIM_EXPORT(verbsim_fabric_set);
VERBSIM_EXPORT(verbsim_fabric_count);

}  // namespace verbsim::kernel::fabric
