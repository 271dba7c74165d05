// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "sim/support/files.hpp"
#include "sim/support/suggest.hpp"

namespace verbsim::sim {
namespace {

constexpr std::size_t largest_file_bytes = std::size_t{1} << 20;

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r";
    const std::size_t first = text.find_first_not_of(blanks);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

/// Brackets are part of many lock names, so they are not the wildcard that fnmatch takes them for.
std::string escape_brackets(std::string_view pattern) {
    std::string escaped;
    for (const char character : pattern) {
        escaped += character == '[' || character == '\\' ? "\\" : "";
        escaped += character;
    }
    return escaped;
}

std::vector<std::string> patterns_in(std::string_view text) {
    constexpr std::string_view called_by = " < ";
    std::vector<std::string> patterns;
    for (std::size_t end = text.find(called_by); end != std::string_view::npos; end = text.find(called_by)) {
        patterns.push_back(escape_brackets(trim(text.substr(0, end))));
        text.remove_prefix(end + called_by.size());
    }
    patterns.push_back(escape_brackets(trim(text)));
    return patterns;
}

/// Takes `keyword` and what follows it off the end of `text`, and gives that pattern. Empty if it is not there.
std::string take_clause(std::string_view& text, std::string_view keyword) {
    const std::size_t start = text.find(keyword);
    if (start == std::string_view::npos) {
        return {};
    }
    const std::string_view pattern = trim(text.substr(start + keyword.size()));
    text = text.substr(0, start);
    return escape_brackets(pattern);
}

std::vector<std::string> names_of(const Frame& frame) {
    const std::string base = std::filesystem::path(frame.file).filename();
    const std::string line = ':' + std::to_string(frame.line);
    return {frame.function, frame.file, base, frame.file + line, base + line};
}

bool fits_any(const std::string& pattern, const std::vector<std::string>& names) {
    return pattern == "*" || std::any_of(names.begin(), names.end(), [&](const std::string& name) {
               return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
           });
}

/// The calls in progress at a finding, innermost first.
class CallStack {
public:
    CallStack(const Finding& finding, Symbols& symbols) {
        if (finding.origin.call.site == 0) {
            return;
        }
        frames_ = symbols.frames(finding.origin.call.site);
        starts_ = frames_.size();
        for (const Site site : finding.callers) {
            const std::vector<Frame>& frames = symbols.frames(site);
            frames_.insert(frames_.end(), frames.begin(), frames.end());
            // What vmlinux has allocated for a module is leaked by that module's call.
            if (finding.kind == Kind::leak && finding.other_sites == std::vector{site}) {
                starts_ = frames_.size();
            }
        }
    }

    /// A chain may start at any of the functions that are inlined at the origin, or at the first that a report shows.
    [[nodiscard]] bool fits(std::span<const std::string> patterns) const {
        for (std::size_t start = 0; start < starts_; ++start) {
            if (fits_from(start, patterns)) {
                return true;
            }
        }
        return false;
    }

private:
    /// A chain may name a frame that reports hide, and need not.
    [[nodiscard]] bool fits_from(std::size_t index, std::span<const std::string> patterns) const {
        if (patterns.empty() || index == frames_.size()) {
            return patterns.empty();
        }
        const Frame& frame = frames_[index];
        const bool is_hidden = !frame.is_shown() || (index != 0 && frame.function == frames_[index - 1].function);
        return (fits_any(patterns.front(), names_of(frame)) && fits_from(index + 1, patterns.subspan(1))) ||
               (is_hidden && fits_from(index + 1, patterns));
    }

    std::vector<Frame> frames_;
    std::size_t starts_ = 0;
};

bool is_in_progress(const std::string& pattern, const Finding& finding, Symbols& symbols) {
    return std::ranges::any_of(finding.concurrent_calls, [&](Site site) {
        return std::ranges::any_of(symbols.frames(site),
                                   [&](const Frame& frame) { return fits_any(pattern, names_of(frame)); });
    });
}

std::vector<std::string> names_in(const Finding& finding, Symbols& symbols) {
    std::vector<std::string> names = finding.locks;
    std::vector<Site> sites{finding.origin.call.site};
    for (const Evidence& evidence : finding.evidence) {
        sites.push_back(evidence.origin.call.site);
    }
    std::erase(sites, 0);
    for (const Site site : sites) {
        for (const Frame& frame : symbols.frames(site)) {
            const std::vector<std::string> more = names_of(frame);
            names.insert(names.end(), more.begin(), more.end());
        }
    }
    return names;
}

}  // namespace

void Suppressions::add_file(const std::filesystem::path& path) {
    add_text(with_plain_line_ends(read_file(path, largest_file_bytes)), path);
}

void Suppressions::add_text(std::string_view text, const std::filesystem::path& path) {
    std::string_view rest = text;
    for (int number = 1; !rest.empty(); ++number) {
        const std::size_t end = std::min(rest.find('\n'), rest.size());
        std::string_view line = trim(rest.substr(0, end));
        rest.remove_prefix(std::min(end + 1, rest.size()));
        // A '#' inside a word belongs to a class name, as in "&lock#2".
        line = trim(line.substr(0, line.starts_with('#') ? 0 : std::min(line.find(" #"), line.find("\t#"))));
        if (line.empty()) {
            continue;
        }
        const std::size_t colon = line.find(':');
        if (colon == std::string_view::npos || trim(line.substr(colon + 1)).empty()) {
            throw InputError("{}:{}: expected KIND:PATTERN, such as circular-locking:rtnl_mutex", path.string(),
                             number);
        }
        const std::string_view kind = trim(line.substr(0, colon));
        if (kind != "*" && !kind_named(kind)) {
            throw InputError("{}:{}: there is no kind of finding '{}'{}", path.string(), number, kind,
                             did_you_mean(kind, {kind_names().begin(), kind_names().end()}));
        }
        std::string_view where = trim(line.substr(colon + 1));
        std::string meanwhile = take_clause(where, " while ");
        std::string also = take_clause(where, " with ");
        rules_.push_back({kind_named(kind), patterns_in(where), std::move(also), std::move(meanwhile)});
    }
}

bool Suppressions::match(const Finding& finding, Symbols& symbols) const {
    std::vector<std::string> names;
    std::optional<CallStack> stack;
    for (const Rule& rule : rules_) {
        // In Linux the misuse of a reference count is a WARN().
        if (rule.kind && rule.kind != finding.kind && (rule.kind != Kind::warning || finding.kind != Kind::refcount)) {
            continue;
        }
        if (!stack) {
            names = names_in(finding, symbols);
            stack.emplace(finding, symbols);
        }
        if (((rule.patterns.size() == 1 && fits_any(rule.patterns[0], names)) || stack->fits(rule.patterns)) &&
            (rule.also.empty() || fits_any(rule.also, names)) &&
            (rule.meanwhile.empty() || is_in_progress(rule.meanwhile, finding, symbols))) {
            return true;
        }
    }
    return false;
}

}  // namespace verbsim::sim
