// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/setup/profile_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <bit>
#include <sstream>

#include "core/base/text.hpp"
#include "sim/setup/profile_keys.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"
#include "sim/support/suggest.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;
using drivers::Profile;

constexpr std::int64_t format_version = 1;
constexpr std::size_t largest_file_bytes = std::size_t{64} << 10;
constexpr std::size_t most_bases = 8;
/// toml++ bounds the nesting of brackets, but not that of dotted keys.
constexpr std::ptrdiff_t most_dots = 4096;
constexpr std::size_t longest_excerpt = 60;

constexpr std::array<std::string_view, 3> table_names{"capabilities", "limits", "quirks"};
constexpr std::array<std::string_view, 4> heading_keys{"version", "base", "summary", "known_failures"};

fs::path builtin_folder() {
    return data_root() / "drivers/profiles";
}

template <class List>
bool contains(const List& list, std::string_view name) {
    return std::find(list.begin(), list.end(), name) != list.end();
}

/// Short and on one line, whatever the file holds.
std::string excerpt(std::string_view text) {
    std::string shown(text.substr(0, longest_excerpt));
    std::replace_if(
        shown.begin(), shown.end(), [](unsigned char letter) { return letter < ' '; }, '?');
    return text.size() > longest_excerpt ? shown + "..." : shown;
}

std::string describe(const toml::node& node) {
    if (!node.is_value()) {
        return node.is_table() ? "a table" : "a list";
    }
    if (node.is_string()) {
        return fmt::format("\"{}\"", excerpt(node.as_string()->get()));
    }
    std::ostringstream text;
    text << toml::node_view(&node);
    return text.str();
}

/// The file of a profile that is named in `folder`; empty if there is none.
fs::path locate(const std::string& name, const fs::path& folder) {
    if (contains(builtin_profile_names(), name)) {
        return builtin_folder() / (name + ".toml");
    }
    std::error_code error;
    return !name.empty() && fs::exists(folder / name, error) ? folder / name : fs::path();
}

std::string no_such_profile(const std::string& name) {
    const std::vector<std::string> names = builtin_profile_names();
    return fmt::format("'{}' is neither a file nor a built-in profile ({}){}", name, join(names, ", "),
                       did_you_mean(name, names));
}

/// Reads one file, and through it those that it starts from.
class Reader {
public:
    Reader(fs::path path, const Reader* derived) : path_(std::move(path)), derived_(derived) {}

    Profile read() {
        document_ = parse();
        check_version();
        profile_ = read_base();
        profile_.name = path_.stem();
        profile_.summary = "the profile in " + path_.filename().string();
        read_table("", document_);
        check_consistency();
        return profile_;
    }

private:
    [[noreturn]] void refuse(const toml::source_region& where, const std::string& reason) const {
        throw InputError("{}:{}: {}", path_.string(), std::max(where.begin.line, 1U), reason);
    }

    [[noreturn]] void refuse_value(std::string_view name, const toml::node& value, const std::string& expected,
                                   const std::string& hint = "") const {
        refuse(value.source(), fmt::format("{} takes {}, not {}{}", name, expected, describe(value), hint));
    }

    [[nodiscard]] toml::table parse() const {
        const std::string text = with_plain_line_ends(read_file(path_, largest_file_bytes));
        if (std::count(text.begin(), text.end(), '.') > most_dots) {
            refuse({}, fmt::format("it may nest too deeply: a profile has at most {} dots", most_dots));
        }
        try {
            return toml::parse(text);
        } catch (const toml::parse_error& error) {
            refuse(error.source(), fmt::format("this is not valid TOML: {}", error.description()));
        }
    }

    void check_version() const {
        const toml::node* version = document_.get("version");
        if (version == nullptr) {
            refuse({}, fmt::format("a profile needs `version = {}`, above its first table", format_version));
        }
        const std::int64_t number = version->value_exact<std::int64_t>().value_or(0);
        if (number > format_version) {
            refuse(version->source(), fmt::format("this profile is of version {}, which is later than this verbsim: it "
                                                  "reads version {}",
                                                  number, format_version));
        }
        if (number != format_version) {
            refuse_value("version", *version, fmt::format("the number {}", format_version));
        }
    }

    [[nodiscard]] std::string text_of(std::string_view name, const toml::node& value) const {
        if (!value.is_string()) {
            refuse_value(name, value, "text in quotes");
        }
        const std::string& text = value.as_string()->get();
        if (std::any_of(text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; })) {
            refuse_value(name, value, "one line of plain text");
        }
        return text;
    }

    [[nodiscard]] Profile read_base() const {
        const toml::node* base = document_.get("base");
        if (base == nullptr) {
            return {};
        }
        const std::string name = text_of("base", *base);
        const fs::path file = locate(name, path_.parent_path());
        if (file.empty()) {
            refuse(base->source(), "the base " + no_such_profile(name));
        }
        std::size_t depth = 0;
        for (const Reader* reader = this; reader != nullptr; reader = reader->derived_) {
            if (std::error_code error; fs::equivalent(reader->path_, file, error)) {
                refuse(base->source(), fmt::format("with the base '{}', a profile would start from itself", name));
            }
            if (++depth > most_bases) {
                refuse(base->source(), fmt::format("bases nest deeper than {} levels", most_bases));
            }
        }
        return Reader(file, this).read();
    }

    void read_table(std::string_view table, const toml::table& entries) {
        // The first error should be the first in the file, and toml++ sorts by name.
        std::vector<const toml::key*> keys;
        for (const auto& [key, value] : entries) {
            keys.push_back(&key);
        }
        std::sort(keys.begin(), keys.end(), [](const toml::key* one, const toml::key* other) {
            return one->source().begin < other->source().begin;
        });
        for (const toml::key* key : keys) {
            read_entry(table, *key, *entries.get(key->str()));
        }
    }

    void read_entry(std::string_view table, const toml::key& key, const toml::node& value) {
        const std::string_view name = key.str();
        const auto setting = std::find_if(settings_.begin(), settings_.end(), [&](const ProfileKey& known) {
            return known.table == table && known.name == name;
        });
        if (setting != settings_.end()) {
            std::visit([&](const auto& place) { assign(name, value, place); }, setting->place);
        } else if (!table.empty() || !(contains(table_names, name) || contains(heading_keys, name))) {
            refuse_key(table, key);
        } else if (contains(table_names, name)) {
            if (!value.is_table()) {
                refuse_value(name, value, fmt::format("a table, written [{}]", name));
            }
            read_table(name, *value.as_table());
        } else if (name == "summary") {
            profile_.summary = text_of(name, value);
        } else if (name == "known_failures") {
            read_known_failures(value);
        }
    }

    [[noreturn]] void refuse_key(std::string_view table, const toml::key& key) const {
        const auto where = [](std::string_view name) {
            return name.empty() ? "above the first table" : fmt::format("in [{}]", name);
        };
        std::vector<std::string> names;
        std::optional<std::string_view> home;
        if (table.empty()) {
            names.assign(heading_keys.begin(), heading_keys.end());
            names.insert(names.end(), table_names.begin(), table_names.end());
        } else if (contains(heading_keys, key.str())) {
            home = "";
        }
        for (const ProfileKey& setting : settings_) {
            if (setting.table == table) {
                names.emplace_back(setting.name);
            } else if (setting.name == key.str()) {
                home = setting.table;
            }
        }
        refuse(key.source(), fmt::format("there is no key '{}' {}{}", excerpt(key.str()), where(table),
                                         home ? "; it belongs " + where(*home) : did_you_mean(key.str(), names)));
    }

    void read_known_failures(const toml::node& value) {
        if (!value.is_array()) {
            refuse_value("known_failures", value, "a list of conformance cases' names");
        }
        profile_.known_failures.clear();
        for (const toml::node& name : *value.as_array()) {
            profile_.known_failures.push_back(text_of("an entry of known_failures", name));
        }
    }

    void assign(std::string_view name, const toml::node& value, bool* flag) const {
        if (!value.is_boolean()) {
            refuse_value(name, value, "true or false");
        }
        *flag = value.as_boolean()->get();
    }

    void assign(std::string_view name, const toml::node& value, const ProfileKey::Number& place) const {
        const std::int64_t number = value.value_exact<std::int64_t>().value_or(-1);
        if (number < place.least || number > place.most ||
            (place.power_of_two && !std::has_single_bit(static_cast<std::uint64_t>(number)))) {
            refuse_value(name, value,
                         fmt::format("a {} from {} to {}", place.power_of_two ? "power of two" : "whole number",
                                     place.least, place.most));
        }
        *place.value = static_cast<std::uint32_t>(number);
    }

    void assign(std::string_view name, const toml::node& value, const ProfileKey::Choice& place) const {
        const std::string word = value.value_exact<std::string>().value_or("");
        const auto found = std::find(place.words.begin(), place.words.end(), word);
        if (found == place.words.end()) {
            refuse_value(name, value, fmt::format("one of \"{}\"", join(place.words, "\", \"")),
                         did_you_mean(word, place.words));
        }
        *place.value = static_cast<unsigned char>(found - place.words.begin());
    }

    /// Blames the first of `keys` that this file sets. Its base was consistent, so it sets one.
    void require(bool holds, std::initializer_list<std::string_view> keys, const char* reason) const {
        for (const std::string_view key : keys) {
            if (const toml::node* value = document_.at_path(key).node(); !holds && value != nullptr) {
                refuse(value->source(), reason);
            }
        }
    }

    void check_consistency() const {
        const drivers::Capabilities& can = profile_.capabilities;
        const bool iwarp = profile_.transport == drivers::Transport::iwarp;
        require(can.rc || can.uc || can.ud, {"capabilities.rc", "capabilities.uc", "capabilities.ud"},
                "a device needs at least one of rc, uc and ud");
        require(!iwarp || !(can.uc || can.ud), {"transport", "capabilities.uc", "capabilities.ud"},
                "an iWARP device has no uc or ud; start from `base = \"iwarp\"`");
        require(iwarp || !profile_.port_mapping, {"port_mapping", "transport"},
                "only an iWARP device has port_mapping");
        require(iwarp || profile_.limits.gid_tbl_len >= 2, {"limits.gid_tbl_len", "transport"},
                "a RoCE device needs a gid_tbl_len of at least 2, for its link-local and its IPv4 address");
    }

    fs::path path_;
    /// The reader of the file that starts from this one.
    const Reader* derived_;
    toml::table document_;
    Profile profile_;
    std::vector<ProfileKey> settings_ = profile_keys(profile_);
};

std::string value_text(const ProfileKey& setting) {
    if (const auto* number = std::get_if<ProfileKey::Number>(&setting.place)) {
        return std::to_string(*number->value);
    }
    if (const auto* choice = std::get_if<ProfileKey::Choice>(&setting.place)) {
        return fmt::format("\"{}\"", choice->words[*choice->value]);
    }
    return *std::get<bool*>(setting.place) ? "true" : "false";
}

}  // namespace

std::vector<std::string> builtin_profile_names() {
    std::vector<std::string> names{"roce", "iwarp"};
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(builtin_folder(), error)) {
        const fs::path& file = entry.path();
        if (file.extension() == ".toml" && !contains(names, file.stem().string())) {
            names.push_back(file.stem());
        }
    }
    std::sort(names.begin() + 2, names.end());
    return names;
}

std::vector<Profile> builtin_profiles() {
    std::vector<Profile> profiles;
    for (const std::string& name : builtin_profile_names()) {
        profiles.push_back(load_profile(name));
    }
    return profiles;
}

Profile load_profile(const std::string& name_or_path) {
    const fs::path file = locate(name_or_path, "");
    if (file.empty()) {
        throw InputError("the device {}", no_such_profile(name_or_path));
    }
    return Reader(file, nullptr).read();
}

std::string profile_text(const drivers::Traits& traits) {
    drivers::Traits copy = traits;
    std::string text = fmt::format("version = {}\n", format_version);
    std::string_view table;
    for (const ProfileKey& setting : profile_keys(copy)) {
        if (setting.table != table) {
            table = setting.table;
            text += fmt::format("\n[{}]\n", table);
        }
        text += fmt::format("{} = {}\n", setting.name, value_text(setting));
    }
    return text;
}

}  // namespace verbsim::sim
