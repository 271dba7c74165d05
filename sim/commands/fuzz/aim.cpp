// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/fuzz/aim.hpp"

#include <algorithm>

#include "sim/module/coverage.hpp"
#include "sim/module/debug_info.hpp"
#include "sim/module/loaded_objects.hpp"
#include "sim/support/files.hpp"

namespace verbsim::sim {

Aim::Aim(const Change& change) : change_(change) {
    for (const auto& [name, file] : change.files) {
        changed_files_.insert(name);
        changed_functions_.insert(file.changed_functions().begin(), file.changed_functions().end());
        changed_names_.insert(file.changed_definitions().begin(), file.changed_definitions().end());
    }
    changed_functions_.erase("");
    changed_names_.insert(changed_functions_.begin(), changed_functions_.end());
}

const std::set<std::string>& Aim::callers_in(const std::string& file) {
    const auto [callers, is_new] = callers_by_file_.try_emplace(file);
    if (std::error_code error; is_new && std::filesystem::is_regular_file(source_path(file), error)) {
        const std::string source = read_file(source_path(file), SIZE_MAX);
        for (const FunctionText& function : functions_in(source)) {
            if (std::any_of(changed_names_.begin(), changed_names_.end(),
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

bool Aim::has_uncounted_code(const Core& core, const std::string& file, FileChange::Lines function) {
    if (!uncounted_lines_) {
        uncounted_lines_.emplace();
        for (const auto& [address, frame] : DebugInfo(ElfFile(core.module_named("vmlinux")->binary)).statements()) {
            for (const std::string& name : changed_files_) {
                if (frame.file.ends_with(name)) {
                    uncounted_lines_->emplace(name, frame.line);
                }
            }
        }
    }
    return uncounted_lines_->lower_bound({file, function.first}) !=
           uncounted_lines_->lower_bound({file, function.first + function.count});
}

void Aim::note_coverage(const Core& core) {
    std::map<std::string, FileCoverage> coverage = coverage_so_far(changed_files_);
    for (const auto& [name, file] : change_.files) {
        const std::map<int, std::uint64_t>& runs = coverage[source_path(name)].runs_by_line;
        const bool may_be_in_vmlinux = runs.empty() || name.ends_with(".h");
        for (const int line : file.changes_code() ? file.changed_lines() : std::set<int>{}) {
            const std::optional<FileChange::Lines> function = file.changed_function_at(line, true);
            Reach reach = function ? reach_of(line, *function, runs) : Reach::unknown;
            if (reach == Reach::never && may_be_in_vmlinux && has_uncounted_code(core, name, *function)) {
                reach = Reach::unknown;
            }
            lines_[{name, line}] = std::max(lines_[{name, line}], reach);
        }
    }
}

void Aim::note_old_coverage() {
    std::map<std::string, FileCoverage> coverage = coverage_so_far(changed_files_);
    for (const auto& [name, file] : change_.files) {
        for (const auto& [line, runs] : coverage[source_path(name)].runs_by_line) {
            if (file.removed_lines().contains(line)) {
                runs_of_removed_[{name, line}] += runs;
            }
        }
    }
}

std::vector<std::pair<std::string, int>> Aim::unreached_removed_lines() const {
    std::vector<Line> lines;
    for (const auto& [line, runs] : runs_of_removed_) {
        if (runs == 0) {
            lines.push_back(line);
        }
    }
    return lines;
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
