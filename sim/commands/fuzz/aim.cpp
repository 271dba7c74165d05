// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/fuzz/aim.hpp"

#include <algorithm>

#include "sim/module/coverage.hpp"
#include "sim/module/debug_info.hpp"
#include "sim/module/loaded_objects.hpp"
#include "sim/support/files.hpp"

namespace verbsim::sim {
namespace {

bool mentions(std::string_view text, std::string_view name) {
    const auto is_in_a_name = [&](std::size_t at) {
        return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
    };
    for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
        if (!is_in_a_name(at - 1) && !is_in_a_name(at + name.size())) {
            return true;
        }
    }
    return false;
}

}  // namespace

Aim::Aim(const Change& change) : change_(change) {
    for (const auto& [name, file] : change.files) {
        changed_functions_.insert(file.changed_functions().begin(), file.changed_functions().end());
    }
    changed_functions_.erase("");
}

const std::set<std::string>& Aim::callers_in(const std::string& file) {
    const auto [callers, is_new] = callers_by_file_.try_emplace(file);
    if (std::error_code error; is_new && std::filesystem::is_regular_file(source_path(file), error)) {
        const std::string source = read_file(source_path(file), SIZE_MAX);
        for (const FunctionText& function : functions_in(source)) {
            if (std::any_of(changed_functions_.begin(), changed_functions_.end(),
                            [&](const std::string& name) { return mentions(function.body, name); })) {
                callers->second.insert(function.name);
            }
        }
    }
    return callers->second;
}

Nearness Aim::nearness(Site site, Symbols& symbols, bool after) {
    Nearness nearest = Nearness::far;
    for (const Frame& frame : symbols.frames(site)) {
        const auto file = change_.files.find(frame.file);
        if (file != change_.files.end() && file->second.changed_function_at(frame.line, after)) {
            nearest = std::max(
                nearest, file->second.is_at_change(frame.line, after) ? Nearness::same_lines : Nearness::same_function);
        } else if (frame.is_shown() && callers_in(frame.file).contains(frame.function)) {
            nearest = std::max(nearest, Nearness::caller);
        }
    }
    return nearest;
}

void Aim::note_coverage(const Core& core) {
    const std::map<std::string, FileCoverage> coverage = coverage_so_far();
    const DebugInfo vmlinux(ElfFile(core.module_named("vmlinux")->binary));
    for (const auto& [name, file] : change_.files) {
        const auto counters = coverage.find(source_path(name));
        const auto is_it = [&name = name](std::string_view source) { return source.ends_with(name); };
        const bool lacks_counters =
            counters == coverage.end() && (name.ends_with(".h") || !vmlinux.code_of(is_it).empty());
        for (const int line : file.changes_code() ? file.changed_lines() : std::set<int>{}) {
            const std::optional<FileChange::Lines> function = file.changed_function_at(line, true);
            Reach reach = lacks_counters || !function ? Reach::unknown : Reach::never;
            if (function && counters != coverage.end()) {
                reach = reach_of(line, *function, counters->second.runs_by_line);
            }
            lines_[{name, line}] = std::max(lines_[{name, line}], reach);
        }
    }
}

// A line with no code of its own, such as a declaration, goes with the next that has some, or else with the last.
Aim::Reach Aim::reach_of(int line, FileChange::Lines function, const std::map<int, std::uint64_t>& runs) {
    const auto end = runs.lower_bound(function.first + function.count);
    if (runs.lower_bound(function.first) == end) {
        return Reach::never;
    }
    const auto next = runs.lower_bound(line);
    return (next != end ? next : std::prev(end))->second != 0 ? Reach::ran : Reach::never;
}

std::vector<std::pair<std::string, int>> Aim::lines_with(Reach wanted) const {
    std::vector<Line> lines;
    for (const auto& [name, file] : change_.files) {
        for (const int line : file.changes_code() ? file.changed_lines() : std::set<int>{}) {
            if (const auto known = lines_.find({name, line});
                (known != lines_.end() ? known->second : Reach::never) == wanted) {
                lines.emplace_back(name, line);
            }
        }
    }
    return lines;
}

}  // namespace verbsim::sim
