// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/parameters.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <limits>

#include "core/base/arena.hpp"
#include "core/base/text.hpp"
#include "sim/support/strings.hpp"
#include "sim/support/suggest.hpp"

namespace verbsim::sim {
namespace {

constexpr std::size_t longest_pointed_text = 1024;

/// Decimal, 0x hexadecimal or 0 octal, with at most one sign before and one newline after.
template <class Integer>
Integer parse_integer(std::string_view text) {
    using Limits = std::numeric_limits<Integer>;
    const bool negative = Limits::is_signed && text.starts_with('-');
    if (negative || text.starts_with('+')) {
        text.remove_prefix(1);
    }
    if (text.ends_with('\n')) {
        text.remove_suffix(1);
    }
    int base = text.starts_with('0') ? 8 : 10;
    if (text.starts_with("0x") || text.starts_with("0X")) {
        base = 16;
        text.remove_prefix(2);
    }
    std::uint64_t magnitude = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), magnitude, base);
    const std::uint64_t most = static_cast<std::uint64_t>(Limits::max()) + (negative ? 1 : 0);
    if (error != std::errc() || end != text.data() + text.size() || magnitude > most) {
        throw InputError("a whole number from {} to {}", +Limits::min(), +Limits::max());
    }
    return static_cast<Integer>(negative ? 0 - magnitude : magnitude);
}

/// Only the first letter counts, or the first two of "on" and "off".
bool parse_bool(std::string_view text) {
    const auto is_one_of = [&](std::size_t position, std::string_view letters) {
        return position < text.size() && letters.find(text[position]) != std::string_view::npos;
    };
    if (is_one_of(0, "yYtT1") || (is_one_of(0, "oO") && is_one_of(1, "nN"))) {
        return true;
    }
    if (is_one_of(0, "nNfF0") || (is_one_of(0, "oO") && is_one_of(1, "fF"))) {
        return false;
    }
    throw InputError("one of y, n, 1, 0, on and off");
}

void require_length(std::string_view text, std::size_t longest) {
    if (text.size() > longest) {
        throw InputError("at most {}", counted(longest, "character"));
    }
}

char* copy_terminated(void* buffer, std::string_view text) {
    auto* letters = static_cast<char*>(buffer);
    letters[text.copy(letters, text.size())] = '\0';
    return letters;
}

/// This and the parsers throw InputError with what the parameter takes.
void store_element(const verbsim_parameter& parameter, std::size_t index, std::string_view text) {
    const auto store = [&](auto value) { static_cast<decltype(value)*>(parameter.value)[index] = value; };
    switch (parameter.type) {
        case verbsim_parameter_byte:
            return store(parse_integer<std::uint8_t>(text));
        case verbsim_parameter_short:
            return store(parse_integer<std::int16_t>(text));
        case verbsim_parameter_ushort:
            return store(parse_integer<std::uint16_t>(text));
        case verbsim_parameter_int:
            return store(parse_integer<std::int32_t>(text));
        case verbsim_parameter_uint:
        case verbsim_parameter_hexint:
            return store(parse_integer<std::uint32_t>(text));
        case verbsim_parameter_long:
            return store(parse_integer<std::int64_t>(text));
        case verbsim_parameter_ulong:
        case verbsim_parameter_ullong:
            return store(parse_integer<std::uint64_t>(text));
        case verbsim_parameter_bool:
            return store(parse_bool(text));
        case verbsim_parameter_invbool:
            return store(!parse_bool(text));
        case verbsim_parameter_bint:
            return store(parse_bool(text) ? 1 : 0);
        case verbsim_parameter_charp:
            require_length(text, longest_pointed_text);
            return store(copy_terminated(arena::allocate(text.size() + 1), text));
        case verbsim_parameter_string:
            require_length(text, std::max(parameter.capacity, 1U) - 1);
            copy_terminated(parameter.value, text);
            return;
    }
}

void store_value(const verbsim_parameter& parameter, std::string_view text) {
    if (parameter.capacity == 0 || parameter.type == verbsim_parameter_string) {
        store_element(parameter, 0, text);
        return;
    }
    const std::vector<std::string_view> elements = split(text, ',');
    if (elements.size() > parameter.capacity) {
        throw InputError("at most {}", counted(parameter.capacity, "value"));
    }
    for (std::size_t index = 0; index < elements.size(); ++index) {
        store_element(parameter, index, elements[index]);
    }
    if (parameter.count != nullptr) {
        *parameter.count = static_cast<unsigned>(elements.size());
    }
}

std::string full_name(const DeclaredParameter& parameter) {
    return parameter.module + "." + parameter.declaration->name;
}

[[noreturn]] void refuse_name(const std::string& typed, std::vector<DeclaredParameter> declared) {
    std::erase_if(declared,
                  [&](const auto& each) { return each.needs_module && !typed.starts_with(each.module + "."); });
    if (declared.empty()) {
        throw InputError("unknown parameter {}: the target has no module_param", typed);
    }
    const bool qualify = typed.find('.') != std::string::npos || declared.front().module != declared.back().module;
    std::vector<std::string> listed;
    std::vector<std::string> spellings;
    for (const DeclaredParameter& each : declared) {
        listed.push_back(qualify ? full_name(each) : each.declaration->name);
        spellings.insert(spellings.end(), {each.declaration->name, full_name(each)});
    }
    throw InputError("unknown parameter {} (known: {}){}", typed, join(listed, ", "), did_you_mean(typed, spellings));
}

}  // namespace

std::vector<DeclaredParameter> declared_parameters(std::span<const Module> core, std::span<const Module> modules) {
    std::vector<DeclaredParameter> declared;
    for (const std::span<const Module> some : {core, modules}) {
        for (const Module& module : some) {
            for (const verbsim_parameter* parameter : module.parameters) {
                declared.push_back({module.name, parameter, module.image.owner == Owner::core});
            }
        }
    }
    return declared;
}

void set_parameters(const std::vector<DeclaredParameter>& declared, const std::vector<Parameter>& settings) {
    for (const Parameter& setting : settings) {
        std::string name = setting.name;
        std::replace(name.begin(), name.end(), '-', '_');
        bool matched = false;
        for (const DeclaredParameter& each : declared) {
            if ((each.needs_module || name != each.declaration->name) && name != full_name(each)) {
                continue;
            }
            matched = true;
            try {
                store_value(*each.declaration, setting.value);
            } catch (const InputError& wanted) {
                throw InputError("bad value '{:.80}' for the parameter {}, which takes {}", setting.value,
                                 full_name(each), wanted.what());
            }
        }
        if (!matched) {
            refuse_name(setting.name, declared);
        }
    }
}

}  // namespace verbsim::sim
