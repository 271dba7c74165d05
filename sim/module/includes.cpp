// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/includes.hpp"

#include <algorithm>
#include <cctype>

#include "sim/module/digest.hpp"

namespace verbsim::sim {
namespace {

constexpr std::string_view blanks = " \t";

std::string_view after_blanks(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

/// What is between the quotes or angle brackets at the start of `text`; empty if there are none.
std::string header_named_at(std::string_view text) {
    if (!text.starts_with('"') && !text.starts_with('<')) {
        return {};
    }
    return std::string(text.substr(1, text.find_first_of("\">\n", 1) - 1));
}

std::string folder_above(const std::string& name) {
    return name.substr(0, name.rfind('/'));
}

/// As in kbuild, a file depends on the options that it names, and not on the header that defines them all.
std::uint64_t digest_of_options(std::string_view text, const Variables& options) {
    Digest digest;
    for (std::size_t at = text.find("CONFIG_"); at != std::string_view::npos; at = text.find("CONFIG_", at)) {
        const std::size_t start = at;
        while (at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_')) {
            ++at;
        }
        std::string_view name = text.substr(start, at - start);
        for (int form = 0; form < 2; ++form) {
            const auto option = options.find(name);
            digest.add(option != options.end() ? std::string_view(option->second) : "");
            name.remove_suffix(name.ends_with("_MODULE") ? std::string_view("_MODULE").size() : 0);
        }
    }
    return digest.low_word();
}

/// The names by which the compiler may have found a file, each with the number of folders that it tried first.
std::vector<std::pair<std::string, std::size_t>> names_for(const std::string& file,
                                                           const std::vector<std::string>& search_path) {
    std::vector<std::pair<std::string, std::size_t>> names;
    for (std::size_t index = 1; index < search_path.size(); ++index) {
        if (file.size() > search_path[index].size() && is_within(file, search_path[index])) {
            names.emplace_back(file.substr(search_path[index].size()), index);
        }
    }
    // The compiler's own folders are not on the list, so it may be any ending of the path.
    constexpr std::size_t most_parts = 4;
    if (names.empty() && !is_within(file, search_path.front())) {
        for (std::size_t slash = file.rfind('/'); slash != 0 && names.size() < most_parts;
             slash = file.rfind('/', slash - 1)) {
            names.emplace_back(file.substr(slash), search_path.size());
        }
    }
    return names;
}

}  // namespace

std::vector<std::string> search_path_of(std::span<const std::string> command, const std::string& folder) {
    std::vector<std::string> path{folder};
    for (const std::string_view flag : {"-iquote", "-I", "-isystem", "-idirafter"}) {
        for (std::size_t at = 0; at < command.size(); ++at) {
            if (command[at] == flag && at + 1 < command.size()) {
                path.push_back(name_from(folder, command[at + 1]));
            } else if (command[at].starts_with(flag)) {
                path.push_back(name_from(folder, std::string_view(command[at]).substr(flag.size())));
            }
        }
    }
    return path;
}

const Includes::Scan& Includes::scan_of(const SeenFile& file) {
    const auto [entry, is_new] = scans_.try_emplace(&file);
    Scan& scan = entry->second;
    if (!is_new) {
        return scan;
    }
    const std::string contents = files_.text_of(file);
    const std::string_view text = contents;
    constexpr std::string_view word = "include";
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        const std::string_view before = text.substr(0, at);
        std::string_view rest = text.substr(at + word.size());
        rest = after_blanks(rest.substr(rest.starts_with("_next") ? std::string_view("_next").size() : 0));
        if (before.ends_with("__has_")) {
            const std::string name = rest.starts_with('(') ? header_named_at(after_blanks(rest.substr(1))) : "";
            const bool is_in_macro = before.substr(before.rfind('\n') + 1).find("define ") != std::string_view::npos;
            if (!name.empty()) {
                scan.probed.push_back(name);
            } else {
                scan.probes_a_macro |= is_in_macro || rest.starts_with('(') || rest.starts_with('\\');
            }
        } else if (before.substr(0, before.find_last_not_of(blanks) + 1).ends_with('#')) {
            if (rest.starts_with('"')) {
                scan.quoted.push_back(header_named_at(rest));
            } else {
                scan.includes_a_macro |= !rest.starts_with('<');
            }
        }
    }
    if (!headers_.options_header.empty()) {
        scan.options = digest_of_options(text, headers_.options);
    }
    return scan;
}

Inclusion Includes::work_out(const std::vector<std::string>& search_path, const std::string& spelled) {
    const SeenFile& file = files_.at(name_from(search_path.front(), spelled));
    const Scan& scan = scan_of(file);
    Inclusion inclusion{&file, {}, 0, scan.probes_a_macro};
    for (const auto& [name, earlier] : names_for(file.name, search_path)) {
        for (std::size_t index = 0; index < earlier; ++index) {
            inclusion.tried.push_back(&files_.at(search_path[index] + name));
        }
    }
    for (const std::string& name : scan.quoted) {
        inclusion.tried.push_back(&files_.at(name_from(folder_above(file.name), name)));
    }
    for (const std::string& name : scan.probed) {
        inclusion.tried.push_back(&files_.at(name_from(folder_above(file.name), name)));
        for (const std::string& folder : search_path) {
            inclusion.tried.push_back(&files_.at(name_from(folder, name)));
        }
    }
    Digest digest;
    digest.add(spelled);
    if (file.name != headers_.options_header) {
        digest.add(files_.digest_of(file)).add_word(scan.options);
    }
    for (const SeenFile* other : inclusion.tried) {
        digest.add_word(other->is_regular ? 1 : 0);
    }
    inclusion.fingerprint = digest.low_word();
    return inclusion;
}

std::vector<const Inclusion*> Includes::along(const std::vector<std::string>& search_path,
                                              std::span<const std::string> read) {
    auto& known = inclusions_[search_path];
    std::vector<const Inclusion*> result;
    result.reserve(read.size());
    for (const std::string& spelled : read) {
        auto found = known.find(spelled);
        if (found == known.end()) {
            found = known.emplace(spelled, work_out(search_path, spelled)).first;
        }
        result.push_back(&found->second);
    }
    return result;
}

std::vector<const Inclusion*> Includes::of(std::span<const std::string> command, const std::string& folder,
                                           std::span<const std::string> read) {
    std::vector<std::string> search_path = search_path_of(command, folder);
    std::vector<const Inclusion*> result = along(search_path, read);
    // A macro may give a quoted name, which is first sought beside the file that includes it.
    const std::size_t plain_length = search_path.size();
    for (const Inclusion* inclusion : result) {
        if (scan_of(*inclusion->file).includes_a_macro) {
            search_path.insert(search_path.begin() + 1, folder_above(inclusion->file->name));
        }
    }
    return search_path.size() == plain_length ? result : along(search_path, read);
}

}  // namespace verbsim::sim
