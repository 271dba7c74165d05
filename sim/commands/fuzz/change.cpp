// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/fuzz/change.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <regex>

#include "core/base/text.hpp"
#include "sim/module/cache.hpp"
#include "sim/module/tool.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

constexpr std::size_t most_source_bytes = std::size_t{64} << 20U;
constexpr std::size_t most_change_bytes = std::size_t{16} << 20U;

/// The lines of a source with no comments and no white space at their ends. gcc takes the comments out, expands
/// nothing, and marks where it has skipped lines.
std::vector<std::string> code_lines(const ScratchFolder& folder, const std::string& source) {
    write_file_atomically(folder.path() / "source", source);
    const std::string code =
        Tool({"gcc", "-x", "c", "-w", "-fpreprocessed", "-dD", "-E", "source"}, folder.path()).wait().output;
    const auto count = static_cast<std::size_t>(std::count(source.begin(), source.end(), '\n')) + 1;
    std::vector<std::string> lines(count);
    std::size_t index = 0;
    for (const std::string_view line : split(code, '\n')) {
        if (line.starts_with("# ") && line.ends_with(" \"source\"")) {
            index = std::max(std::strtoul(line.data() + 2, nullptr, 10), 1UL) - 1;
        } else {
            lines[std::min(index++, count - 1)] += trimmed(line);
        }
    }
    return lines;
}

std::vector<std::string> without_blanks(std::vector<std::string> lines) {
    std::erase(lines, "");
    return lines;
}

Tool::Result git(const std::filesystem::path& tree, std::vector<std::string> words) {
    words.insert(words.begin(),
                 {"git", "--no-optional-locks", "-c", "safe.directory=*", "-c", "diff.autoRefreshIndex=false"});
    return Tool(words, tree).wait();
}

std::string commit_named(const std::filesystem::path& tree, const std::string& base) {
    if (!git(tree, {"rev-parse", "--verify", "--quiet", "--end-of-options", "HEAD"}).succeeded) {
        throw InputError("{} is no git checkout, so check cannot tell what has changed; name the patches",
                         tree.string());
    }
    const Tool::Result commit = git(tree, {"rev-parse", "--verify", "--quiet", "--end-of-options", base + "^{commit}"});
    if (!commit.succeeded) {
        throw InputError("--base {} names no commit of {}", base, tree.string());
    }
    // What the base has gained since the two parted is not the user's doing.
    const Tool::Result fork = git(tree, {"merge-base", std::string(trimmed(commit.output)), "HEAD"});
    return std::string(trimmed(fork.succeeded ? fork.output : commit.output));
}

/// Those of git's files that a build may read.
std::vector<std::string> with_sources(std::vector<std::string> words) {
    words.insert(words.end(), {"--", "*.[chS]", "*.rs", "*Makefile*", "*Kbuild*", "*Kconfig*", ":!Documentation/",
                               ":!scripts/", ":!tools/"});
    return words;
}

/// New sources of the RDMA subsystem that have not been added yet.
std::vector<std::string> untracked_sources(const std::filesystem::path& tree) {
    const std::string list = git(tree, {"ls-files", "-z", "--others", "--exclude-standard", "--",
                                        "drivers/infiniband/*.[ch]", "include/rdma/*.h", "include/uapi/rdma/*.h"})
                                 .output;
    std::vector<std::string> names;
    for (const std::string_view name : split(list, '\0')) {
        names.emplace_back(name);
    }
    return without_blanks(std::move(names));
}

/// None if the tree is as that commit left it.
std::vector<Diff> undoing_since(const std::filesystem::path& tree, const std::string& commit) {
    const Cache cache;
    const ScratchFolder folder = cache.scratch();
    // Reversed, a diff has its prefixes the other way round.
    const Tool::Result diff =
        git(tree, with_sources({"diff", "-R", "--relative", "--no-color", "--no-ext-diff", "--no-renames",
                                "--src-prefix=b/", "--dst-prefix=a/", "--output", folder.path() / "diff", commit}));
    if (!diff.succeeded) {
        throw InputError("git cannot compare {} with {}: {}", tree.string(), commit, diff.output);
    }
    if (std::filesystem::file_size(folder.path() / "diff") > most_change_bytes) {
        throw InputError("the changes since {:.12} have over {} MiB; give --base a later commit", commit,
                         most_change_bytes >> 20U);
    }
    std::string text = read_file(folder.path() / "diff", most_change_bytes);
    for (const std::string& name : untracked_sources(tree)) {
        text += git(tree, {"diff", "--no-index", "--no-color", "--no-ext-diff", "--src-prefix=a/", "--dst-prefix=b/",
                           "--", name, "/dev/null"})
                    .output;
    }
    return text.empty() ? std::vector<Diff>{}
                        : std::vector{Diff{fmt::format("that goes back to {:.12}", commit), text}};
}

void list_commits(const std::filesystem::path& tree, const std::string& base, Change& change) {
    const std::string log = git(tree, {"log", "--first-parent", "--reverse", "--no-show-signature", "--abbrev=12",
                                       "--format=%h (\"%s\")", base + "..HEAD", "--"})
                                .output;
    for (const std::string_view line : split(log, '\n')) {
        if (!line.empty()) {
            change.series.emplace_back(line, [tree, commit = std::string(line.substr(0, line.find(' ')))] {
                return undoing_since(tree, commit);
            });
        }
    }
    if (!change.series.empty() && !undoing_since(tree, "HEAD").empty()) {
        change.series.emplace_back("the changes that are not committed", [] { return std::vector<Diff>{}; });
    }
}

}  // namespace

std::set<int> FileChange::code_in(const std::vector<std::string>& lines, Lines hunk) {
    std::set<int> numbers;
    for (int number = hunk.first; number < hunk.first + hunk.count; ++number) {
        if (!lines.at(static_cast<std::size_t>(number - 1)).empty()) {
            numbers.insert(number);
        }
    }
    return numbers;
}

FileChange::FileChange(const std::string& before, const std::string& after) {
    const Cache cache;
    const ScratchFolder folder = cache.scratch();
    const std::vector<std::string> old_lines = code_lines(folder, before);
    const std::vector<std::string> new_lines = code_lines(folder, after);
    changes_code_ = without_blanks(old_lines) != without_blanks(new_lines);
    write_file_atomically(folder.path() / "before", join(old_lines, "\n") + "\n");
    write_file_atomically(folder.path() / "after", join(new_lines, "\n") + "\n");
    const std::string diff = Tool({"diff", "--text", "-U0", "before", "after"}, folder.path()).wait().output;
    const std::regex heading(R"(^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)");
    for (const std::string_view line : split(diff, '\n')) {
        if (std::cmatch numbers;
            line.starts_with("@@") && std::regex_search(line.begin(), line.end(), numbers, heading)) {
            before_.hunks.push_back({std::stoi(numbers[1]), numbers[2].matched ? std::stoi(numbers[2]) : 1});
            after_.hunks.push_back({std::stoi(numbers[3]), numbers[4].matched ? std::stoi(numbers[4]) : 1});
            const std::set<int> added = code_in(new_lines, after_.hunks.back());
            const std::set<int> removed = code_in(old_lines, before_.hunks.back());
            if (removed.size() > added.size()) {
                removed_lines_.insert(removed.begin(), removed.end());
            }
            const bool is_code = !added.empty() || !removed.empty();
            before_.hunks.back().is_code = after_.hunks.back().is_code = is_code;
            changed_lines_.insert(added.begin(), added.end());
            if (is_code && added.empty()) {
                changed_lines_.insert(std::max(after_.hunks.back().first, 1));
            }
        }
    }
    find_definitions(before, old_lines, before_);
    find_definitions(after, new_lines, after_);
}

void FileChange::find_definitions(const std::string& text, const std::vector<std::string>& lines, Side& side) {
    std::vector<std::string> names = names_defined_by(lines);
    for (const FunctionText& function : functions_in(text)) {
        std::fill(names.begin() + function.first_line, names.begin() + function.last_line, "");
        if (std::any_of(side.hunks.begin(), side.hunks.end(), [&](Lines hunk) {
                return hunk.is_code && hunk.first < function.last_line &&
                       hunk.first + std::max(hunk.count - 1, 0) > function.first_line;
            })) {
            side.changed_functions.push_back({function.first_line, function.last_line - function.first_line + 1});
            changed_names_.insert(function.name);
        }
    }
    for (const Lines hunk : side.hunks) {
        for (const int line : code_in(lines, hunk)) {
            changed_definitions_.insert(names[static_cast<std::size_t>(line - 1)]);
        }
    }
    changed_definitions_.erase("");
}

bool FileChange::is_at_change(int line, bool after) const {
    const std::vector<Lines>& hunks = (after ? after_ : before_).hunks;
    return std::any_of(hunks.begin(), hunks.end(), [line](Lines hunk) {
        return hunk.is_code && line >= hunk.first - 1 && line <= hunk.first + hunk.count + 1;
    });
}

std::optional<FileChange::Lines> FileChange::changed_function_at(int line, bool after) const {
    const std::vector<Lines>& functions = (after ? after_ : before_).changed_functions;
    const auto found = std::find_if(functions.begin(), functions.end(), [line](Lines function) {
        return line >= function.first && line < function.first + function.count;
    });
    return found != functions.end() ? std::optional(*found) : std::nullopt;
}

int FileChange::moved(int line, bool to_after) const {
    const std::vector<Lines>& from = (to_after ? before_ : after_).hunks;
    const std::vector<Lines>& to = (to_after ? after_ : before_).hunks;
    int shift = 0;
    for (std::size_t index = 0; index < from.size() && line >= from[index].first + (from[index].count == 0 ? 1 : 0);
         ++index) {
        if (line < from[index].first + from[index].count) {
            return to[index].first + std::min(line - from[index].first, std::max(to[index].count - 1, 0));
        }
        shift += to[index].count - from[index].count;
    }
    return line + shift;
}

std::string Change::first_where(const std::function<bool(const std::vector<Diff>&)>& shows) const {
    if (series.size() < 2) {
        return "";
    }
    std::vector<std::size_t> states(series.size());
    std::iota(states.begin(), states.end(), 0);
    std::size_t low = 0;
    for (std::size_t high = states.size() - 1; low < high;) {
        const std::size_t middle = (low + high) / 2;
        try {
            shows(series[states[middle]].second()) ? high = middle : low = middle + 1;
        } catch (const InputError&) {
            states.erase(states.begin() + static_cast<std::ptrdiff_t>(middle));
            --high;
        }
    }
    std::string titles = series[states[low]].first;
    for (std::size_t broken = low == 0 ? 0 : states[low - 1] + 1; broken < states[low]; ++broken) {
        titles += fmt::format(", or {}, after which the tree does not build", series[broken].first);
    }
    return titles;
}

Change change_between(const std::filesystem::path& tree, std::vector<Diff> before, std::vector<Diff> after) {
    const Cache cache;
    const std::array states{apply_diffs(tree, before, cache), apply_diffs(tree, after, cache)};
    PatchedFiles touched = states[0];
    touched.insert(states[1].begin(), states[1].end());
    Change change{std::move(before), std::move(after)};
    for (const auto& [name, unused] : touched) {
        const auto text_in = [&, &name = name](const PatchedFiles& state) {
            std::error_code error;
            return state.contains(name)                                   ? state.at(name).value_or("")
                   : std::filesystem::is_regular_file(tree / name, error) ? read_file(tree / name, most_source_bytes)
                                                                          : "";
        };
        const std::string old_text = text_in(states[0]);
        const std::string new_text = text_in(states[1]);
        const std::string file = std::filesystem::path(name).filename();
        if (old_text == new_text) {
            continue;
        }
        if (name.ends_with(".c") || name.ends_with(".h")) {
            change.files.emplace(name, FileChange(old_text, new_text));
        } else if (!name.starts_with("Documentation/") &&
                   (file.starts_with("Makefile") || file.starts_with("Kbuild") || file.starts_with("Kconfig") ||
                    file.ends_with(".S") || file.ends_with(".rs"))) {
            change.build_files.push_back(name);
        }
    }
    return change;
}

Change change_of(const std::filesystem::path& tree, std::span<const std::string> patches, const std::string& base) {
    if (patches.empty()) {
        const std::string commit = commit_named(tree, base);
        Change change = change_between(tree, undoing_since(tree, commit), {});
        change.is_none = change.before.empty() && git(tree, {"diff", "--quiet", "--relative", commit, "--"}).succeeded;
        list_commits(tree, commit, change);
        return change;
    }
    Change change = change_between(tree, {}, read_diffs(patches));
    for (auto end = change.after.begin(); end != change.after.end(); ++end) {
        change.series.emplace_back(end->title, [diffs = std::vector(change.after.begin(), end + 1)] { return diffs; });
    }
    return change;
}

}  // namespace verbsim::sim
